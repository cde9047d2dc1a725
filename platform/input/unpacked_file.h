#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/error.h"

struct gzFile_s;

namespace gpuvp::platform {

/// The bytes of a file or a pipe, unpacked if it is gzipped. Errors are InputErrors; the caller adds the file's name.
class UnpackedFile {
 public:
  explicit UnpackedFile(const std::filesystem::path& path);

  const std::filesystem::path& path() const { return path_; }
  bool is_gzipped() const;
  /// The first few bytes that `read` gives, which tell the format.
  std::string_view head() const { return head_; }
  /// Throws, with the command that helps, if the data is still packed.
  void refuse_archives() const;
  /// Fills `buffer`, unless the data ends first. Returns how much it holds.
  std::size_t read(std::span<char> buffer);

 private:
  std::size_t unpack(std::span<char> buffer);
  void check_size() const;

  std::filesystem::path path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::string head_;
  std::size_t head_given_ = 0;
};

/// Returns `read(file)`. An InputError gets the file's name as its place.
template <class Read>
auto with_unpacked_file(const std::filesystem::path& path, Read read) {
  try {
    UnpackedFile file(path);
    return read(file);
  } catch (const InputError& error) {
    throw InputError(path.string() + ": " + error.what());
  }
}

}  // namespace gpuvp::platform
