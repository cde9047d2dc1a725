#pragma once

#include <bit>
#include <memory>
#include <span>
#include <vector>

#include "gpu_bridge/backend.h"
#include "gpu_bridge/cpu/code.h"

/// All that the executor knows of counting. docs/kernel-time.md describes the method.
namespace gpuvp::bridge::cpu {

struct KernelCosts;
struct Mapping;

/// Works out what machine code the kernel's PTX stands for, and sets the `length` of each segment.
std::shared_ptr<const KernelCosts> cost_kernel(Kernel& kernel);

/// What some lanes of a warp ask of one ld, st, atom or red. Lanes that go to different allocations may come apart.
struct MemoryRequest {
  const ptx::Instruction* instruction = nullptr;
  ptx::Space space = ptx::Space::global;  ///< where the addresses turned out to lie: never generic
  LaneMask lanes = 0;
  u32 size = 0;                      ///< in bytes, of one lane's access
  const Mapping* mapping = nullptr;  ///< in global memory
  /// In global memory, device addresses. Elsewhere only their lower halves count, as offsets in the space.
  const u64* addresses = nullptr;
};

/// What one host thread has counted of one launch. Instructions are counted in all blocks. Memory requests are watched
/// in a sample of them, which depends on the launch alone.
class Tally {
 public:
  Tally(const KernelCosts& costs, const Launch& launch);
  Tally(const Tally&) = delete;
  ~Tally();

  void start_block(u64 number);
  /// `path` is the latest of its warps' clocks.
  void end_block(const PathLength& path);

  /// A warp runs the segment with that number in the kernel.
  void count(u32 segment, LaneMask lanes) {
    SegmentRuns& runs = runs_[segment];
    ++runs.warps;
    if (lanes != all_lanes) runs.idle_lanes += std::popcount(~lanes);
  }

  bool is_watching(unsigned warp) const { return (watched_warps_ >> warp & 1) != 0; }
  /// Only for a warp that it is watching.
  void watch(unsigned warp, const MemoryRequest& request);

  /// The counters of a launch whose blocks have all ended. It uses the tallies up.
  static KernelCounters add_up(std::span<Tally* const> tallies);

 private:
  struct SegmentRuns {
    u64 warps = 0;
    u64 idle_lanes = 0;
  };
  struct Blocks;

  std::vector<SegmentRuns> runs_;
  u32 watched_warps_ = 0;  ///< a bit for each
  std::unique_ptr<Blocks> blocks_;
};

}  // namespace gpuvp::bridge::cpu
