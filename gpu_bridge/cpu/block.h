#pragma once

#include <array>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "gpu_bridge/cpu/grid.h"
#include "gpu_bridge/cpu/memory/site.h"
#include "gpu_bridge/cpu/warp.h"

namespace gpuvp::bridge::cpu {

inline constexpr u32 barrier_count = 16;

/// The block that one host thread is running. The same object serves all of that thread's blocks in turn.
class Block {
 public:
  explicit Block(Grid& grid);
  Block(const Block&) = delete;

  /// Runs the blocks of `batch` until one faults.
  void run(Batch& batch);
  /// Adds what all blocks so far have executed, but for their memory traffic.
  void add_instructions_to(KernelCounters& counters) const;

  Grid& grid() const { return grid_; }
  Batch& batch() const { return *batch_; }
  u64 number() const { return number_; }
  Dim3 index() const { return index_; }
  std::span<std::byte> shared_memory() { return shared_; }
  Traffic& traffic() { return traffic_; }
  Site& site(u8 number) { return sites_[number]; }
  u8* marks_of(const Mapping& mapping);

  /// Called before each segment that a warp runs.
  void count(const Warp& warp, const Segment& segment, LaneMask lanes) {
    ++segment_runs_[segment.number];
    thread_instructions_ += u64{segment.instructions} * (lanes == all_lanes ? warp_size : std::popcount(lanes));
    instructions_ += segment.instructions;
    if (instructions_ > next_check_) check_progress(warp, segment, lanes);
  }

  /// Ends the block at once: "block (1,0), thread (2,3) WHAT (SOURCE_LINE)".
  [[noreturn]] void fail(Dim3 thread, KernelFault::Kind kind, std::string_view what,
                         std::string_view source_line) const;

 private:
  struct Barrier {
    u32 expected_warps = 0;  ///< 0 for all that have not exited
    u32 arrived_warps = 0;
    u32 waiting = 0;  ///< a bit for each warp
    u32 true_predicates = 0;
    PathLength clock;
  };

  void start(u64 number);
  void run_warps();
  void note_path_length();
  void arrive(Warp& warp, const BarrierRequest& request);
  void release_if_complete(Barrier& barrier);
  void check_progress(const Warp& warp, const Segment& segment, LaneMask lanes);
  void plan_next_check();

  Grid& grid_;
  Batch* batch_ = nullptr;
  u64 number_ = 0;
  Dim3 index_;
  std::vector<Warp> warps_;
  u32 live_warps_ = 0;
  std::vector<std::byte> shared_;
  std::array<Barrier, barrier_count> barriers_;
  u32 used_barriers_ = 0;  ///< a bit for each

  // Warp instructions of all blocks so far, and their count at certain moments.
  u64 instructions_ = 0;
  u64 block_start_ = 0;
  u64 next_supervision_;
  u64 next_check_ = 0;

  u64 thread_instructions_ = 0;
  std::vector<u64> segment_runs_;
  PathLength all_paths_, longest_path_;
  Traffic traffic_;
  std::vector<Site> sites_;
  std::unordered_map<const Mapping*, u8*> marks_;
};

}  // namespace gpuvp::bridge::cpu
