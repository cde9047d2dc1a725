#pragma once

#include <functional>
#include <memory>
#include <tuple>
#include <vector>

#include "base/event_sink.h"
#include "platform/os/clock.h"
#include "platform/os/task.h"

namespace gpuvp::platform {

/// Shares the cores fairly among tasks: the one that has run least goes next, and a task that wakes may preempt.
class Scheduler {
 public:
  static constexpr Time time_slice = 3ms;
  static constexpr Time switch_cost = 1us;

  /// What a core does next: run `task`, or with none, nothing. Either lasts until `until` at the latest.
  struct Turn {
    std::shared_ptr<Task> task;
    Time until = never;
  };

  /// `wake_core` makes an idle core ask for its next turn.
  Scheduler(unsigned cores, const Clock& clock, EventSink& events, std::function<void(unsigned)> wake_core);

  CoreMask all_cores() const { return ~CoreMask{0} >> (64 - cores_.size()); }
  Turn next_turn(unsigned core);

  /// The scheduler keeps the task until it has ended and left its core.
  void start(std::shared_ptr<Task> task);
  void end(Task& task);
  /// Ends a `block` or a `spin`.
  void wake(Task& task);
  /// Makes the task hold a core for `time` more, executing nothing, before it runs on. It can be preempted meanwhile.
  void work(Task& task, Time time);
  void set_affinity(Task& task, CoreMask cores);

  // A task calls these on itself, last in its run().
  void block(Task& task);
  /// Holds the core until `wake`, executing nothing. If `yielding`, any task with work to do goes first.
  void spin(Task& task, bool yielding);
  void yield(Task& task);

  Time time_on_core(const Task& task) const;
  /// Brings each CoreUsage's `running` up to now.
  void update_accounts();
  /// Whether any task can go on without being woken.
  bool has_work() const;
  /// Brings the accounts and the timeline up to now, when the simulation has ended.
  void finish();

 private:
  struct Core {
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

  /// Among ready tasks: those that only yield last, then the least served first, then in order of arrival.
  using Rank = std::tuple<bool, Time, std::uint64_t>;

  static Rank rank_of(const Task& task) {
    return {task.spin_ == Task::Spin::yielding, task.virtual_time_, task.arrival_};
  }
  static bool may_use(const Task& task, unsigned core) { return (task.affinity_ >> core & 1) != 0; }
  Core* core_of(const Task& task);
  void charge(Core& core);
  void charge_waiting(Task& task, const Core& core);
  void end_span(Core& core);
  void occupy(unsigned index, std::shared_ptr<Task> task);
  std::shared_ptr<Task> vacate(Core& core);
  Task* best_ready(unsigned core) const;
  std::shared_ptr<Task> take_ready(Task& task);
  bool should_give_way(unsigned index, const Task& rival) const;
  void reschedule(unsigned index);
  void make_ready(std::shared_ptr<Task> task);
  void preempt_for(const Task& task);
  void wake_passive_cores(const Task& task);

  const Clock& clock_;
  EventSink& events_;
  std::function<void(unsigned)> wake_core_;
  std::vector<Core> cores_;
  std::map<Rank, std::shared_ptr<Task>> ready_;
  std::uint64_t arrivals_ = 0;
  std::map<const Task*, std::shared_ptr<Task>> blocked_;
  Time virtual_now_{};  // the virtual time of the least served task that runs
};

}  // namespace gpuvp::platform
