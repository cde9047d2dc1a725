#include "platform/sweep/file_digest.h"

#include <fmt/core.h>

#include <fstream>

#include "base/random.h"
#include "base/units.h"

namespace gpuvp::platform::sweep {

namespace fs = std::filesystem;

std::string content_digest(const fs::path& file) {
  std::error_code absent;
  if (!fs::is_regular_file(file, absent)) return fs::exists(file, absent) ? "no file" : "absent";
  std::ifstream stream(file, std::ios::binary);
  std::string chunk((64_KiB).count, '\0');
  std::uint64_t digest = 0;
  while (stream.read(chunk.data(), std::ssize(chunk)).gcount() > 0) {
    // A trace has up to gigabytes, which the library's hash takes eight bytes at a time.
    const std::string_view bytes(chunk.data(), stream.gcount());
    digest = stable_hash(std::to_string(std::hash<std::string_view>()(bytes)), digest);
  }
  return stream.eof() ? fmt::format("{:016x}", digest) : "unreadable";
}

std::string listing_digest(const fs::path& folder) {
  std::error_code absent;
  std::uint64_t digest = 0;
  // A sum does not depend on the order.
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, absent)) {
    digest += stable_hash(entry.path().filename().native());
  }
  return fmt::format("{:016x}", digest);
}

}  // namespace gpuvp::platform::sweep
