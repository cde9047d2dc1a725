#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/cpu/page_table.h"
#include "platform/os/process/symbols.h"

namespace gpuvp::platform {

/// A static AArch64 Linux program, checked, with its addresses as they will be in memory.
class Executable {
 public:
  struct Segment {
    std::uint64_t address = 0;
    std::uint64_t size = 0;    ///< in memory: zeros follow the content
    std::string_view content;  ///< lasts as long as the Executable
    models::Permissions permissions;
  };

  /// Throws an InputError, with the command that builds it properly, for any other file.
  explicit Executable(const std::filesystem::path& path);
  Executable(const Executable&) = delete;
  Executable& operator=(const Executable&) = delete;

  const std::filesystem::path& path() const { return path_; }
  const std::string& image() const { return image_; }
  /// What is added to the file's addresses.
  std::uint64_t load_offset() const { return load_offset_; }
  const std::vector<Segment>& segments() const { return segments_; }
  std::uint64_t entry() const { return entry_; }
  std::uint64_t program_headers() const { return program_headers_; }
  std::uint64_t program_header_count() const { return program_header_count_; }
  /// How far a thread's own variables start from its thread pointer.
  std::uint64_t thread_local_offset() const { return thread_local_offset_; }

  /// Read at the first call.
  const Symbols& symbols() const;
  /// The demangled name of the function or variable that holds `address`, or nothing.
  std::string symbol_at(std::uint64_t address) const;

 private:
  std::filesystem::path path_;
  std::string image_;
  std::uint64_t load_offset_ = 0;
  std::vector<Segment> segments_;
  std::uint64_t entry_ = 0;
  std::uint64_t program_headers_ = 0;
  std::uint64_t program_header_count_ = 0;
  std::uint64_t thread_local_offset_ = 0;
  mutable std::optional<Symbols> symbols_;
};

}  // namespace gpuvp::platform
