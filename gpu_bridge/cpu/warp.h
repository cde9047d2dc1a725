#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "gpu_bridge/backend.h"
#include "gpu_bridge/cpu/memory/site.h"

namespace gpuvp::bridge::cpu {

class Block;
class StateDigest;

/// Where lanes leave their operands for a shuffle, a vote or a barrier, and pick up the results. Lanes may come to
/// these at different times and from different instructions.
struct Exchange {
  Lanes<u32> members, value, source_lane, lane_limits, result;
  Lanes<u64> wide_value;
  LaneMask predicate, result_predicate;
};

/// Computes the results of `lanes`, all of whose members are among them or have exited.
using Collective = void (*)(Exchange&, LaneMask lanes);

struct BarrierRequest {
  u32 barrier = 0;
  u32 threads = 0;  ///< 0 for the whole block
  bool waits = true;
  bool counts_predicates = false;  ///< those in Exchange::predicate, for Exchange::result
};

/// One call of a function by some lanes.
struct Frame {
  const Function* function = nullptr;
  std::vector<Row> registers;
  u32 local_start = 0, local_end = 0;
  LaneMask lanes = 0;  ///< those that have not returned
  u32 depth = 0;
  Frame* caller = nullptr;
  const Step* call = nullptr;
  u32 return_segment = 0;

  const Signature& call_signature() const { return caller->function->calls[call->immediate]; }
  /// The user's own line for an instruction of this call, which may be that of a call further out.
  std::string source_line(const ptx::Instruction& instruction) const;
};

/// 32 threads, each with its own place in the code. Those in the same place form a path, and run together.
class Warp {
 public:
  Warp(Block& block, unsigned number);
  Warp(const Warp&) = delete;

  // For the block.

  void run_prelude(std::span<const Step> steps);
  /// Begins the kernel anew, for the next block.
  void start();
  /// Runs until every lane has exited or waits, or has polled for so long that other warps should have a turn. Returns
  /// true in that last case.
  bool run();
  /// Whether the last `run` met an instruction with which a thread might be waiting for another.
  bool has_polled() const { return polls_ != 0; }
  LaneMask live_lanes() const { return live_; }
  /// Those that ran to the kernel's end, as opposed to an `exit` on the way.
  LaneMask returned_lanes() const { return returned_; }
  /// What the warp asks for, once all of its lanes have come to the same barrier. Otherwise null.
  const BarrierRequest* barrier_request() const;
  /// Whether it waits at a barrier that no thread of the block may miss.
  bool waits_for_all() const;
  void pass_barrier();
  /// Fails in the name of a lane that waits, and at its line.
  [[noreturn]] void fail_waiting(std::string_view why) const;
  [[noreturn]] void fail_as_stuck() const;
  /// Looks again whether the counters, the checks or a probe want to see its memory accesses.
  void note_observers();
  /// All that its threads' future depends on, but for clocks and the memory that they share. Only between two runs.
  void add_state_to(StateDigest& state) const;

  // For steps.

  Block& block() const { return *block_; }
  unsigned number() const { return number_; }
  LaneMask active() const { return active_; }
  /// The lanes of the step's output that it may write: the active ones, and those whose values nobody needs.
  LaneMask writable(const Step& step) const { return writable_ | step.spare_lanes; }
  bool is_observed() const { return is_observed_; }
  Site& site(const Step& step) const { return sites_[step.site]; }
  const Frame& frame() const { return *running_.frame; }
  const Segment& segment() const { return *segment_; }
  const Lanes<u32>& thread_index(unsigned axis) const { return thread_index_[axis]; }
  Dim3 thread(unsigned lane) const { return {thread_index_[0][lane], thread_index_[1][lane], thread_index_[2][lane]}; }
  Exchange& exchange() { return exchange_; }
  PathLength& clock() { return clock_; }

  template <class Word>
  Word* lanes(Slot slot) const {
    return reinterpret_cast<Word*>(banks_[static_cast<u32>(slot.bank)] + slot.offset);
  }
  LaneMask predicate(Slot slot) const { return *lanes<LaneMask>(slot); }
  void set_predicate(Slot slot, LaneMask value) const {
    *lanes<LaneMask>(slot) = blend(active_, value, predicate(slot));
  }

  /// Each lane's local memory follows that of the lane before, `local_stride` bytes on.
  std::byte* local_memory() { return local_.data(); }
  u32 local_stride() const { return local_stride_; }
  /// An argument or result of a call that the running function makes.
  std::byte* parameter(unsigned lane, Parameter parameter) {
    return local_at(lane, frame().local_start + parameter.offset);
  }

  [[noreturn]] void fail(const Step& step, unsigned lane, KernelFault::Kind kind, std::string_view what) const;

  // For the last step of a segment. Lanes that none of these takes go on to the next segment.

  void jump(LaneMask lanes, u32 segment);
  void call(const Step& step, LaneMask lanes, const Function& callee);
  void return_from_call(const Step& step);
  void exit();
  void wait_at_barrier(BarrierRequest request);
  /// Applies `collective` once the lanes in `Exchange::members` have all asked for it.
  void wait_for_members(Collective collective);
  /// Each of `lanes` has met its members.
  void note_meeting(LaneMask lanes) {
    if (is_observed_) show_meeting(lanes);
  }

 private:
  enum class State : u8 { ready, yielded, meeting, at_barrier };

  struct Path {
    Frame* frame = nullptr;
    u32 segment = 0;
    LaneMask lanes = 0;
    State state = State::ready;
    // If it waits: where, and for what.
    const Segment* stopped_in = nullptr;
    Collective collective = nullptr;
    BarrierRequest request;
  };

  bool take_next_path();
  void run_path();
  void activate(LaneMask lanes);
  void run_guarded(const Step& step);
  LaneMask lanes_passing(const Guard& guard) const {
    return running_.lanes & (predicate(guard.predicate) ^ (guard.is_negated ? all_lanes : 0));
  }
  /// Moves the lanes of `path` out of the running path.
  void split_off(const Path& path);
  void complete_meetings();
  LaneMask lanes_with_all_members(LaneMask arrived) const;
  void show_meeting(LaneMask lanes);
  const Path& waiting_path() const;

  void open_frame(Frame& frame, const Function& function, LaneMask lanes, Frame* caller);
  /// What is read before it is written must not show which block this host thread ran before.
  void clear_frame(Frame& frame);
  void grow_local_memory(u32 size);
  std::byte* local_at(unsigned lane, u32 offset) { return local_.data() + std::size_t{lane} * local_stride_ + offset; }
  void copy_parameters(LaneMask lanes, const Frame& to, const std::vector<Parameter>& places, const Frame& from,
                       const std::vector<Parameter>& values);

  std::array<std::byte*, 3> banks_{};
  LaneMask active_ = 0;
  LaneMask writable_ = 0;
  LaneMask live_ = 0;
  bool is_observed_ = false;
  Site* sites_;
  Block* block_;
  Path running_;
  const Segment* segment_ = nullptr;
  /// The running path stops at this segment or beyond: other lanes wait there, or another path should run.
  u32 stop_segment_ = 0;
  u32 polls_ = 0;
  PathLength clock_;
  std::vector<Path> paths_;  ///< all but the running one

  unsigned number_;
  LaneMask threads_ = 0;
  LaneMask returned_ = 0;
  Frame kernel_frame_;
  std::vector<std::unique_ptr<Frame>> frames_;  ///< of calls
  std::vector<Frame*> free_frames_;
  std::vector<std::byte> local_;
  u32 local_stride_ = 0;
  std::array<Lanes<u32>, 3> thread_index_{};
  Exchange exchange_{};
};

}  // namespace gpuvp::bridge::cpu
