#pragma once

#include <cstdint>
#include <vector>

#include "models/gpu/description.h"
#include "models/gpu/engine/context.h"
#include "models/gpu/engine/job.h"
#include "models/gpu/timing/memory_contention.h"
#include "models/gpu/timing/waves.h"

namespace gpuvp::models {

/// The SMs as one pool of room, and the kernels that are on them or queue for them.
///
/// Kernels queue by stream priority and then by arrival. One gets room only once all ahead of it have placed their
/// last block, or hold all that their context may. A block keeps its room until it ends or its context is preempted.
class BlockScheduler {
 public:
  explicit BlockScheduler(const GpuDescription& gpu) : gpu_(gpu), capacity_(gpu.sms * sm_room) {}

  /// Moves on to `now`, which is at most `next_event`, and appends the jobs that have ended to `ended`.
  void advance_to(Time now, std::vector<Job*>& ended);
  void add(Job& job);
  void remove_all_of(const Context& context);
  /// Applies the contexts' grants and fills the free room. Call it after any change.
  void dispatch();

  Time next_event() const { return next_event_; }
  /// The share of all room that blocks hold.
  double occupancy() const { return share_of(held_); }
  double share_of(Room room) const { return static_cast<double>(room) / static_cast<double>(capacity_); }
  /// By what factor other contexts' kernels now lengthen the gaps between the operations of `context`.
  double gap_stretch(const Context& context) const;
  /// Whose kernel keeps those of `context` off the SMs.
  ContextId obstacle_to(const Context& context) const;

 private:
  struct Kernel {
    Job* job = nullptr;
    Waves waves;
    Room block_room = 0;
    std::uint64_t blocks_alone = 0;  ///< at once
    std::uint64_t most_blocks = 0;   ///< that it has run at once so far
    MemoryDemand demand;
    bool on_sms = false;       ///< false also while it is preempted
    bool is_held = false;      ///< open-ended, and not yet released
    bool told_on_sms = false;  ///< what the client of such a one has last heard
    Room started = 0;          ///< what its running or preempted blocks take
    double speed = 1;
    Time until_change{};  ///< in its own time
    Time next_change = never;

    bool is_preempted() const { return !on_sms && waves.running() > 0; }
    std::uint64_t sms_touched() const;
  };

  Room room_for(const Context& context) const;
  std::uint64_t blocks_that_fit(const Kernel& kernel) const;
  void account(Kernel& kernel, bool on_sms);
  void place_blocks();
  void hold(Kernel& kernel);
  void set_speeds();
  void share_bandwidth(const Context* owner, double share);

  const GpuDescription& gpu_;
  Room capacity_;
  Room held_ = 0;
  std::vector<Kernel> queue_;
  std::vector<MemoryUser> users_;  // scratch
  double latency_stretch_ = 1;     // of the memory that contexts share
  Time now_{};
  Time next_event_ = never;
};

}  // namespace gpuvp::models
