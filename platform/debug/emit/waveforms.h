#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "base/event_sink.h"

namespace gpuvp::platform {

class OutputFile;

/// Collects the changes of signals, in any order, and writes them as a value change dump (IEEE 1364).
class Waveforms {
 public:
  using Signal = std::uint32_t;

  /// The width of a signal that has no value, and only happens.
  static constexpr unsigned event = 0;
  static constexpr std::size_t default_change_limit = 2'000'000;

  /// The file ends at the time at which the limit was reached.
  explicit Waveforms(std::size_t change_limit = default_change_limit) : change_limit_(change_limit) {}

  /// `path` has dots between its scopes: "gpu_0.interrupt". The same path gives the same signal. All start at 0.
  Signal signal(const std::string& path, unsigned width);
  void set(Signal signal, Time time, std::uint64_t value);
  /// The signal is high while any such span lasts.
  void hold(Signal signal, Time start, Time end);

  void write(const std::filesystem::path& path, Time end, EventSink& notices);

 private:
  struct Change {
    enum class Kind : std::uint8_t { set, rise, fall };

    Time time;
    std::uint64_t value;
    Signal signal;
    Kind kind;

    /// A held signal's level counts its spans.
    std::uint64_t applied_to(std::uint64_t level) const {
      return kind == Kind::set ? value : kind == Kind::rise ? level + 1 : level - 1;
    }
  };

  void add(const Change& change);
  void write_declarations(OutputFile& file) const;
  void write_changes(OutputFile& file, Time end) const;
  std::string value_line(Signal signal, std::uint64_t value) const;

  const std::size_t change_limit_;
  std::map<std::string, Signal> by_path_;
  std::vector<unsigned> widths_;
  std::vector<Change> changes_;
  Time cut_ = never;
};

}  // namespace gpuvp::platform
