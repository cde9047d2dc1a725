#pragma once

#include <map>
#include <span>
#include <utility>
#include <vector>

#include "gpu_bridge/cpu/memory/site.h"

namespace gpuvp::bridge::cpu {

/// Stands for all the values that were added to it. It can be compared only within one process.
class StateDigest {
 public:
  void add_bytes(std::span<const std::byte> bytes);
  template <class... Values>
  void add(const Values&... values) {
    (add_bytes(std::as_bytes(std::span(&values, 1))), ...);
  }

  bool operator==(const StateDigest&) const = default;

 private:
  u64 value_ = 0;
};

/// A short look at a block that polls much. If its threads come back to a state that they were in, and so does all
/// memory that they wrote meanwhile, they will go round that way for ever.
class WaitProbe {
 public:
  /// It starts at the end of a turn of `warp`.
  WaitProbe(unsigned warp, StateDigest threads) : warp_(warp), threads_(threads) {}

  unsigned warp() const { return warp_; }

  // Each is false once the look has cost too much, or the block is plainly at work.
  bool note_turn();
  /// Comes before the bytes are moved.
  bool note_access(Intent intent, u32 size, const Accesses& accesses);

  bool is_back_at_start(StateDigest threads) const;

 private:
  unsigned warp_;
  StateDigest threads_;
  u32 turns_ = 0, accesses_ = 0;
  std::map<std::pair<const std::byte*, u32>, std::vector<std::byte>> overwritten_;  // by place and size
};

}  // namespace gpuvp::bridge::cpu
