#pragma once

#include <cstdint>
#include <vector>

#include "models/cache/channel.h"
#include "models/cache/coherent_tags.h"

namespace gpuvp::models {

/// Gives accesses their time: the caches' latencies, and the queues for the bus, for memory and for a contended line.
class MemorySystem {
 public:
  /// A line is contended while it goes from core to core at least this often.
  static constexpr Time contention_window = 20us;

  struct Cost {
    CacheWay& way;
    Time stall{};
    bool transfer = false;       ///< a miss that another core caused
    bool was_contended = false;  ///< before this access
  };

  MemorySystem(const CacheConfig& config, unsigned cores);

  const CacheConfig& config() const { return config_; }
  CoherentTags& tags() { return tags_; }
  /// `time` is the core's own, and may be ahead of other cores'.
  Cost access(unsigned core, std::uint64_t line, bool write, Time time);
  /// Whether that access would be part of a fight over the line.
  bool is_contended(unsigned core, std::uint64_t line, bool write, Time time) {
    if (time >= any_contended_until_) return false;
    const MovingLine& moving = moving_lines_[slot_of(line)];
    if (moving.line != line || time >= moving.contended_until) return false;
    const CacheWay* way = tags_.l1(core).find(line);
    return way == nullptr || !way->is_plain_hit(write);
  }
  /// Keeps the tags coherent with a device's DMA. The device accounts for the time.
  void device_access(std::uint64_t address, Bytes size, bool write);

  CacheCounters counters(unsigned core);

 private:
  /// A line that has lately gone from one core to another.
  struct MovingLine {
    std::uint64_t line = CacheWay::no_line;
    Time contended_until{};
    // The latest unbroken run of transfers.
    Time busy_from{};
    Time busy_until{};
  };

  static constexpr unsigned slot_bits = 12;
  static std::size_t slot_of(std::uint64_t line) {
    constexpr std::uint64_t golden_ratio = 0x9e37'79b9'7f4a'7c15;
    return line * golden_ratio >> (64 - slot_bits);
  }

  Time time_of_miss(const CoherentTags::Outcome& outcome, Time time, CacheCounters& counters);
  Time wait_for_line(MovingLine& moving, Time time) const;

  const CacheConfig config_;
  CoherentTags tags_;
  Channel bus_;
  Channel memory_;
  Time any_contended_until_{};
  std::vector<MovingLine> moving_lines_;  // by a hash of the line; a collision forgets the older one
};

}  // namespace gpuvp::models
