#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

struct gzFile_s;

namespace gpuvp::platform {

/// The bytes of a file or a pipe, unpacked if it is gzipped. Errors are InputErrors; the caller adds the file's name.
class TraceFile {
 public:
  explicit TraceFile(const std::filesystem::path& path);

  bool is_gzipped() const;
  /// The first few bytes that `read` gives, which tell the format.
  std::string_view head() const { return head_; }
  /// Fills `buffer`, unless the data ends first. Returns how much it holds.
  std::size_t read(std::span<char> buffer);

 private:
  std::size_t unpack(std::span<char> buffer);

  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::string head_;
  std::size_t head_given_ = 0;
};

}  // namespace gpuvp::platform
