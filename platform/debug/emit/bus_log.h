#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "platform/debug/emit/output_file.h"

namespace gpuvp::platform {

/// A CSV file with a line for each bus transaction, in the order in which they were made.
class BusLog {
 public:
  static constexpr Bytes default_size_limit = 64_MiB;

  struct Entry {
    Time start{}, end{};
    std::string_view initiator, target, command;
    std::uint64_t address = 0;
    std::uint64_t size = 0;
    std::span<const unsigned char> data;  ///< empty if none moved
    std::string_view response;
  };

  /// Past the limit, entries are dropped, with a notice.
  BusLog(const std::filesystem::path& path, EventSink& notices, Bytes size_limit = default_size_limit);

  bool is_full() const { return file_.size() >= size_limit_; }
  void add(const Entry& entry);
  void finish() { file_.flush(); }

 private:
  OutputFile file_;
  EventSink& notices_;
  const Bytes size_limit_;
};

}  // namespace gpuvp::platform
