#pragma once

#include <map>
#include <vector>

#include "gpu_bridge/cpu/counting/request_shape.h"

namespace gpuvp::bridge::cpu::counting {

/// The blocks whose memory requests are watched: about those that one SM of a large card would get, so that they show
/// what its L1 cache can keep. The first and the last are among them.
class Sample {
 public:
  explicit Sample(u64 blocks);

  bool contains(u64 block) const;
  u64 size() const { return size_; }
  /// How many of its blocks would meet on one SM.
  u64 blocks_per_sm() const { return blocks_per_sm_; }

 private:
  u64 blocks_, blocks_per_sm_, size_;
};

/// Lines from `first` to `last`.
struct Extent {
  u64 first = ~u64{0}, last = 0;

  void include(const Extent& other) { *this = {std::min(first, other.first), std::max(last, other.last)}; }
  u64 lines() const { return first <= last ? last - first + 1 : 0; }
};

/// How far watched requests reached in one allocation.
struct Reach {
  Extent read, written;
  u64 written_bytes = 0;
};

/// A block's first requests to global memory, in the order of each warp.
struct BlockTrace {
  u64 block = 0;
  std::vector<std::vector<LineUse>> warps;
};

/// What one host thread has seen in the blocks of the sample. Every count is a whole number, so the order in which they
/// are added up does not matter.
class Watcher {
 public:
  /// Of one memory instruction.
  struct Seen {
    u64 requests = 0;
    KernelCounters counters;
  };

  Watcher(const KernelCosts& costs, u64 warps_per_block, u64 sampled_blocks);

  void start_block(u64 number);
  void watch(unsigned warp, const MemoryRequest& request);
  /// Takes over what another host thread has seen.
  void absorb(Watcher& other);

  std::vector<Seen> seen;
  std::vector<BlockTrace> traces;
  std::map<u64, Reach> reaches;  ///< by the allocation's first line

 private:
  u64 weight_of_next(u32 instruction);
  void note_reach(const MemoryRequest& request, const RequestShape& shape, MemoryInstruction::Kind kind, u64 weight);

  const KernelCosts& costs_;
  u64 warps_per_block_;
  u64 longest_trace_;               ///< of a warp, in lines
  std::vector<u32> untraced_runs_;  ///< of each instruction, in this block
};

/// `total += part * times`, for each counter.
void add_counters(KernelCounters& total, const KernelCounters& part, double times);

}  // namespace gpuvp::bridge::cpu::counting
