#pragma once

#include <array>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "gpu_bridge/cpu/checks/checker.h"
#include "gpu_bridge/cpu/checks/wait_probe.h"
#include "gpu_bridge/cpu/counting/tally.h"
#include "gpu_bridge/cpu/grid.h"
#include "gpu_bridge/cpu/warp.h"

namespace gpuvp::bridge::cpu {

inline constexpr u32 barrier_count = ThreadOrder::barrier_count;

/// The index of the block or thread with that number, among `size` of them.
constexpr Dim3 index_at(u64 number, Dim3 size) {
  return {static_cast<u32>(number % size.x), static_cast<u32>(number / size.x % size.y),
          static_cast<u32>(number / size.x / size.y)};
}

/// Goes on to the next number, without dividing.
constexpr void advance(Dim3& index, Dim3 size) {
  if (++index.x < size.x) return;
  index = index.y + 1 < size.y ? Dim3{0, index.y + 1, index.z} : Dim3{0, 0, index.z + 1};
}

/// A running block. The same object serves all of one host thread's blocks in turn, unless the launch is cooperative.
class Block {
 public:
  explicit Block(Grid& grid);
  Block(const Block&) = delete;

  /// Runs the block with that number to its end, or to a fault. What it leaves goes to the batch's outcome.
  void run(u64 number, Batch& batch);
  /// For a cooperative launch: goes on from where it was, until it may be waiting for another block.
  void run_slice(u64 number, Batch& batch);
  bool has_ended() const { return has_started_ && live_warps_ == 0; }
  /// Says that the block waits for others which never get on.
  KernelFault describe_endless_wait() const;

  Grid& grid() const { return grid_; }
  Batch& batch() const { return *batch_; }
  Dim3 index() const { return index_; }
  std::span<std::byte> shared_memory() { return shared_; }
  std::byte* uniform_bank() { return reinterpret_cast<std::byte*>(uniform_bank_.data()); }
  std::span<Site> sites() { return sites_; }
  Tally& tally() { return tally_; }
  /// Null unless the launch asks for checks.
  Checker* checker() const { return checker_.get(); }
  /// Null but for the moments in which it looks whether it waits for ever.
  WaitProbe* probe() const { return probe_.get(); }
  /// Also for a step that depends on something which the probe does not see, such as a clock.
  void end_probe();

  /// Called before each segment that a warp runs.
  void count(const Warp& warp, const Segment& segment, LaneMask lanes) {
    tally_.count(segment.number, lanes);
    instructions_ += segment.instructions;
    if (instructions_ > next_check_) [[unlikely]] {
      check_progress(warp, segment, lanes);
    }
  }

  /// Room for `count` updates of global memory that can wait for the batch's turn, or null if it has the turn.
  Update* put_off(const Mapping& mapping, ApplyUpdates apply, unsigned count);

  /// "(2,3)"
  std::string name_of_thread(u32 number) const;
  /// Ends the block at once: "block (1,0), thread (2,3) WHAT (SOURCE_LINE)".
  [[noreturn]] void fail(Dim3 thread, KernelFault::Kind kind, std::string_view what,
                         std::string_view source_line) const;

 private:
  /// A set of warps, with a bit for each.
  using Warps = u32;

  struct Barrier {
    u32 expected_warps = 0;  ///< 0 for all that have not exited
    u32 arrived_warps = 0;
    Warps waiting = 0;
    u32 true_predicates = 0;
    bool counts_predicates = false;
    PathLength clock;
  };

  void start(u64 number);
  void run_for(Batch& batch);
  void run_warps();
  void run_warp(Warp& warp);
  void finish();
  void arrive(Warp& warp, const BarrierRequest& request);
  void release_if_complete(u32 number);
  void refuse_bypass(const Warp& waiting) const;
  [[noreturn]] void fail_as_stuck() const;
  void check_progress(const Warp& warp, const Segment& segment, LaneMask lanes);
  void plan_next_check();
  void look_for_endless_wait(const Warp& warp);
  void set_probe(std::unique_ptr<WaitProbe> probe);
  StateDigest state_of_threads() const;
  /// The watchdog's fault, in the name of a thread that polled in the last turn.
  KernelFault fault_in_wait(std::string_view what) const;
  KernelFault fault(Dim3 thread, KernelFault::Kind kind, std::string_view what, std::string_view source_line) const;

  // Warp instructions of all blocks so far, and their count at certain moments.
  u64 instructions_ = 0;
  u64 next_check_ = 0;
  u64 block_start_ = 0;
  u64 next_supervision_;
  Tally tally_;

  Grid& grid_;
  Batch* batch_ = nullptr;
  bool has_started_ = false;
  u64 number_ = 0;
  Dim3 index_;
  std::vector<Row> uniform_bank_;
  std::vector<std::byte> shared_;
  std::vector<Site> sites_;
  std::unique_ptr<Checker> checker_;

  u64 polling_turns_ = 0;  ///< of its warps
  u64 next_probe_ = 0;     ///< in those
  bool has_repeated_itself_ = false;
  std::unique_ptr<WaitProbe> probe_;

  std::vector<std::unique_ptr<Warp>> warps_;
  u32 live_warps_ = 0;
  Warps runnable_ = 0;
  Warps left_in_pass_ = 0;  ///< those that have yet to be offered a turn before any has another
  const Warp* last_warp_ = nullptr;
  bool has_returned_threads_ = false;
  std::array<Barrier, barrier_count> barriers_;
  u32 used_barriers_ = 0;  ///< a bit for each
};

}  // namespace gpuvp::bridge::cpu
