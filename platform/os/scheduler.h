#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "base/event_sink.h"
#include "base/scaled_time.h"
#include "platform/os/clock.h"
#include "platform/os/task.h"

namespace gpuvp::platform {

/// Puts tasks on cores, from one queue. The policy gives each task a Standing: the highest level goes next, and within
/// a level the task that has had the least of its share, or else the one that has waited longest.
class Scheduler {
 public:
  /// What tasks have had of one core.
  struct CoreAccount {
    Time busy{};
    std::uint64_t switches = 0;
  };

  /// What a core does next: run `task`, or with none, nothing. Either lasts until `until` at the latest.
  struct Turn {
    std::shared_ptr<Task> task;
    Time until = never;
  };

  /// There is a core for each of `clocks`. `wake_core` makes an idle core ask for its next turn.
  Scheduler(std::span<const Frequency> clocks, SchedulerOptions options, const Clock& clock, EventSink& events,
            std::function<void(unsigned)> wake_core);

  const SchedulerOptions& options() const { return options_; }
  CoreMask all_cores() const { return ~CoreMask{0} >> (64 - cores_.size()); }
  Turn next_turn(unsigned core);

  /// The scheduler keeps the task until it has ended and left its core.
  void start(std::shared_ptr<Task> task, const TaskPriority& priority = {});
  void end(Task& task);
  /// Ends a `block` or a `spin`.
  void wake(Task& task);
  /// Makes the task hold a core for `time` more, executing nothing, before it runs on. It can be preempted meanwhile.
  void work(Task& task, Time time);
  /// From now on such work takes `factor` times as long.
  void slow_down(double factor) { slowness_ = factor; }
  Time slowed(Time usual) const { return scaled(usual, slowness_); }
  void set_affinity(Task& task, CoreMask cores);
  void set_priority(Task& task, const TaskPriority& priority);

  // A task calls these on itself, last in its run().
  void block(Task& task);
  /// Holds the core until `wake`, executing nothing. If `yielding`, any task with work to do goes first.
  void spin(Task& task, bool yielding);
  void yield(Task& task);

  Time time_on_core(const Task& task) const;
  const CoreAccount& account(unsigned core) const { return cores_[core].account; }
  /// Brings each CoreUsage's `running` up to now.
  void update_accounts();
  /// Whether any task can go on without being woken.
  bool has_work() const;
  /// Brings the accounts and the timeline up to now, when the simulation has ended.
  void finish();

 private:
  struct Core {
    Frequency clock;
    CoreAccount account;
    std::shared_ptr<Task> task;
    const Task* previous_task = nullptr;  // only compared
    const CoreUsage* previous_usage = nullptr;
    Time charged_until{};
    Time slice_end{};
    bool passive = false;  // its task holds it, and executes nothing
    bool polling = false;
    TrackId track{};
    Time span_start{};
  };

  /// Among ready tasks: those that only yield last, then by level, the least served first, then in order of arrival.
  using Rank = std::tuple<bool, std::int64_t, Time, std::uint64_t>;

  static Time served(const Task& task) { return task.standing_.weight > 0 ? task.virtual_time_ : Time{}; }
  static Rank rank_of(const Task& task) {
    return {task.spin_ == Task::Spin::yielding, -task.standing_.level, served(task), task.arrival_};
  }
  static bool may_use(const Task& task, unsigned core) { return (task.affinity_ >> core & 1) != 0; }
  Core* core_of(const Task& task);
  void charge(Core& core);
  Time virtual_now();
  void charge_waiting(Task& task, const Core& core);
  void end_span(Core& core);
  void occupy(unsigned index, std::shared_ptr<Task> task);
  std::shared_ptr<Task> vacate(Core& core);
  Task* best_ready(unsigned core) const;
  std::shared_ptr<Task> take_ready(Task& task);
  bool should_give_way(unsigned index, const Task& rival) const;
  void reschedule(unsigned index);
  std::optional<unsigned> free_core_for(const Task& task) const;
  void make_ready(std::shared_ptr<Task> task, bool keeps_place = false);
  void preempt_for(const Task& task);
  void wake_passive_cores(const Task& task);

  const SchedulerOptions options_;
  const SchedulingPolicy policy_;
  const Clock& clock_;
  EventSink& events_;
  std::function<void(unsigned)> wake_core_;
  std::vector<Core> cores_;
  std::map<Rank, std::shared_ptr<Task>> ready_;
  std::uint64_t arrivals_ = 0;
  double slowness_ = 1;
  std::map<const Task*, std::shared_ptr<Task>> blocked_;
  Time virtual_now_{};  // the virtual time of the least served task that runs
};

}  // namespace gpuvp::platform
