#include "platform/os/scheduler.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

namespace gpuvp::platform {

Scheduler::Scheduler(std::span<const Frequency> clocks, SchedulerOptions options, const Clock& clock, EventSink& events,
                     std::function<void(unsigned)> wake_core)
    : options_(std::move(options)),
      policy_(scheduling_policy(options_.policy)),
      clock_(clock),
      events_(events),
      wake_core_(std::move(wake_core)) {
  for (const Frequency speed : clocks) {
    cores_.push_back({.clock = speed, .track = events.track("CPU", fmt::format("core {}", cores_.size()))});
  }
}

Scheduler::Turn Scheduler::next_turn(unsigned index) {
  Core& core = cores_[index];
  charge(core);
  reschedule(index);
  if (!core.task) return {};

  const Task& task = *core.task;
  const bool polling = task.spin_ != Task::Spin::no;
  if (polling != core.polling) end_span(core);
  core.polling = polling;
  core.passive = polling || task.work_left_ > Time{};
  if (!core.passive) return {core.task, core.slice_end};
  const Time done = polling ? never : later_by(clock_.now(), task.work_left_);
  const Task* rival = best_ready(index);
  const bool takes_turns = rival != nullptr && rival->spin_ != Task::Spin::yielding && task.standing_.sliced &&
                           rival->standing_.level == task.standing_.level;
  return {nullptr, takes_turns ? std::min(done, core.slice_end) : done};
}

void Scheduler::reschedule(unsigned index) {
  Core& core = cores_[index];
  std::shared_ptr<Task> displaced;
  if (core.task) {
    const Task* rival = best_ready(index);
    if (core.task->state_ != Task::State::running) {
      std::shared_ptr<Task> task = vacate(core);
      if (!task->ended()) blocked_.emplace(task.get(), task);
    } else if (!may_use(*core.task, index) || (rival != nullptr && should_give_way(index, *rival))) {
      displaced = vacate(core);
    } else {
      core.task->yields_ = false;
      if (clock_.now() >= core.slice_end) core.slice_end = later_by(clock_.now(), options_.time_slice);
    }
  }
  if (Task* next = core.task ? nullptr : best_ready(index)) {
    charge_waiting(*next, core);
    occupy(index, take_ready(*next));
  }
  if (!displaced) return;
  // A task without time slices goes behind its equals only when it yields.
  const bool keeps_place = !displaced->standing_.sliced && !displaced->yields_;
  make_ready(std::move(displaced), keeps_place);
}

bool Scheduler::should_give_way(unsigned index, const Task& rival) const {
  const Core& core = cores_[index];
  if (rival.spin_ == Task::Spin::yielding) return false;
  const Task& task = *core.task;
  if (task.spin_ == Task::Spin::yielding) return true;
  if (rival.standing_.level != task.standing_.level) return rival.standing_.level > task.standing_.level;
  return task.yields_ || (task.standing_.sliced && clock_.now() >= core.slice_end && served(rival) <= served(task));
}

Task* Scheduler::best_ready(unsigned core) const {
  for (const auto& [rank, task] : ready_) {
    if (may_use(*task, core)) return task.get();
  }
  return nullptr;
}

std::shared_ptr<Task> Scheduler::take_ready(Task& task) { return std::move(ready_.extract(rank_of(task)).mapped()); }

void Scheduler::occupy(unsigned index, std::shared_ptr<Task> task) {
  Core& core = cores_[index];
  task->state_ = Task::State::running;
  task->yields_ = false;
  if (task->last_core_ != index || core.previous_task != task.get()) {
    task->work_left_ = later_by(task->work_left_, options_.switch_cost);
    ++core.account.switches;
  }
  task->last_core_ = index;
  core.task = std::move(task);
  core.passive = core.polling = false;
  core.charged_until = core.span_start = clock_.now();
  core.slice_end = later_by(clock_.now(), options_.time_slice);
}

std::shared_ptr<Task> Scheduler::vacate(Core& core) {
  end_span(core);
  core.previous_task = core.task.get();
  core.previous_usage = &core.task->usage_;
  return std::exchange(core.task, nullptr);
}

/// The fastest, and of equals the one that the task had last.
std::optional<unsigned> Scheduler::free_core_for(const Task& task) const {
  const auto merit = [&](unsigned index) { return std::pair(cores_[index].clock.hertz, task.last_core_ == index); };
  std::optional<unsigned> best;
  for (unsigned index = 0; index < cores_.size(); ++index) {
    if (may_use(task, index) && !cores_[index].task && (!best || merit(index) > merit(*best))) best = index;
  }
  return best;
}

void Scheduler::make_ready(std::shared_ptr<Task> task, bool keeps_place) {
  if (!keeps_place) task->arrival_ = ++arrivals_;
  if (const std::optional<unsigned> index = free_core_for(*task)) {
    occupy(*index, std::move(task));
    wake_core_(*index);
    return;
  }
  task->state_ = Task::State::ready;
  task->ready_since_ = clock_.now();
  wake_passive_cores(*task);
  ready_.emplace(rank_of(*task), task);
}

/// A passive core with no rival has set no timer for the end of its slice.
void Scheduler::wake_passive_cores(const Task& task) {
  for (unsigned index = 0; index < cores_.size(); ++index) {
    if (may_use(task, index) && cores_[index].passive) wake_core_(index);
  }
}

/// Ends the slice of an equal that has had a third of a slice more. Lower levels give way by themselves.
void Scheduler::preempt_for(const Task& task) {
  Core* victim = nullptr;
  Time longest = later_by(served(task), options_.time_slice / 3);
  for (unsigned index = 0; index < cores_.size(); ++index) {
    Core& core = cores_[index];
    if (!may_use(task, index) || core.slice_end <= clock_.now()) continue;
    charge(core);
    if (core.task->standing_.level == task.standing_.level && served(*core.task) > longest) {
      longest = served(*core.task);
      victim = &core;
    }
  }
  if (victim != nullptr) victim->slice_end = clock_.now();
}

void Scheduler::charge(Core& core) {
  const Time elapsed = clock_.now() - std::exchange(core.charged_until, clock_.now());
  if (!core.task) return;
  Task& task = *core.task;
  task.time_on_core_ += elapsed;
  core.account.busy += elapsed;
  task.usage_.running += elapsed;
  if (core.polling) task.usage_.polling += elapsed;
  if (core.passive) task.work_left_ -= std::min(elapsed, task.work_left_);

  if (task.standing_.weight == 0) return;
  task.virtual_time_ = later_by(task.virtual_time_, scaled(elapsed, 1 / task.standing_.weight));
  const Task* next = ready_.empty() ? &task : ready_.begin()->second.get();
  if (next->spin_ == Task::Spin::yielding) next = &task;
  virtual_now_ = std::max(virtual_now_, std::min(task.virtual_time_, next->virtual_time_));
}

/// A passive core may not have been charged for long, and a newcomer would be owed all that time.
Time Scheduler::virtual_now() {
  for (Core& core : cores_) {
    if (core.passive) charge(core);
  }
  return virtual_now_;
}

void Scheduler::charge_waiting(Task& task, const Core& core) {
  const Time waited = clock_.now() - std::exchange(task.ready_since_, clock_.now());
  if (waited == Time{}) return;
  task.usage_.waiting += waited;
  const CoreUsage* ahead = core.task ? &core.task->usage_ : core.previous_usage;
  task.usage_.waiting_behind[ahead->tenant] += waited;
}

void Scheduler::end_span(Core& core) {
  const Time start = std::exchange(core.span_start, clock_.now());
  if (start == clock_.now()) return;
  events_.span(core.track, core.polling ? core.task->name_ + " (polling)" : core.task->name_, start, clock_.now(), {});
}

Scheduler::Core* Scheduler::core_of(const Task& task) {
  return task.last_core_ && cores_[*task.last_core_].task.get() == &task ? &cores_[*task.last_core_] : nullptr;
}

void Scheduler::start(std::shared_ptr<Task> task, const TaskPriority& priority) {
  task->priority_ = priority;
  task->standing_ = policy_(priority);
  task->virtual_time_ = virtual_now();
  make_ready(std::move(task));
}

void Scheduler::end(Task& task) {
  const Task::State before = std::exchange(task.state_, Task::State::ended);
  if (core_of(task) != nullptr) {
    wake_core_(*task.last_core_);
  } else if (before == Task::State::ready) {
    charge_waiting(task, cores_[std::countr_zero(task.affinity_)]);
    take_ready(task);
  } else {
    blocked_.erase(&task);
  }
}

void Scheduler::wake(Task& task) {
  if (task.ended()) return;
  const bool was_ready = task.state_ == Task::State::ready;
  if (core_of(task) != nullptr || (was_ready && task.spin_ != Task::Spin::yielding)) {
    task.spin_ = Task::Spin::no;
    if (was_ready) return;
    task.state_ = Task::State::running;
    wake_core_(*task.last_core_);
    return;
  }
  // A task that yielded its core has as good as slept.
  if (was_ready) charge_waiting(task, cores_[std::countr_zero(task.affinity_)]);
  std::shared_ptr<Task> woken = was_ready ? take_ready(task) : std::move(blocked_.extract(&task).mapped());
  task.spin_ = Task::Spin::no;
  // It may start one slice ahead of the others.
  task.virtual_time_ = std::max(task.virtual_time_, virtual_now() - options_.time_slice);
  make_ready(std::move(woken));
  if (task.state_ == Task::State::ready) preempt_for(task);
}

void Scheduler::work(Task& task, Time time) {
  if (Core* core = core_of(task); core != nullptr && core->passive) charge(*core);
  task.work_left_ = later_by(task.work_left_, slowed(time));
}

void Scheduler::set_affinity(Task& task, CoreMask cores) {
  const Core& awaited = cores_[std::countr_zero(std::exchange(task.affinity_, cores))];
  if (core_of(task) != nullptr) {
    wake_core_(*task.last_core_);
  } else if (task.state_ == Task::State::ready) {
    charge_waiting(task, awaited);
    make_ready(take_ready(task));
  }
}

void Scheduler::set_priority(Task& task, const TaskPriority& priority) {
  Core* core = core_of(task);
  if (core != nullptr) charge(*core);
  std::shared_ptr<Task> waiting = task.state_ == Task::State::ready ? take_ready(task) : nullptr;
  if (task.standing_.weight == 0) task.virtual_time_ = virtual_now();
  task.priority_ = priority;
  task.standing_ = policy_(priority);
  if (core != nullptr) wake_core_(*task.last_core_);
  if (!waiting) return;
  wake_passive_cores(task);
  ready_.emplace(rank_of(task), std::move(waiting));
}

void Scheduler::block(Task& task) {
  if (!task.ended()) task.state_ = Task::State::blocked;
}

void Scheduler::spin(Task& task, bool yielding) { task.spin_ = yielding ? Task::Spin::yielding : Task::Spin::holding; }

void Scheduler::yield(Task& task) { task.yields_ = true; }

Time Scheduler::time_on_core(const Task& task) const {
  const bool on_core = task.last_core_ && cores_[*task.last_core_].task.get() == &task;
  return task.time_on_core_ + (on_core ? clock_.now() - cores_[*task.last_core_].charged_until : Time{});
}

bool Scheduler::has_work() const {
  const auto can_go_on = [](const std::shared_ptr<Task>& task) { return task && task->spin_ == Task::Spin::no; };
  return std::ranges::any_of(ready_, can_go_on, [](const auto& entry) { return entry.second; }) ||
         std::ranges::any_of(cores_, can_go_on, &Core::task);
}

void Scheduler::update_accounts() {
  for (Core& core : cores_) charge(core);
}

void Scheduler::finish() {
  update_accounts();
  for (Core& core : cores_) {
    if (core.task) end_span(core);
  }
  for (const auto& [rank, task] : ready_) charge_waiting(*task, cores_[std::countr_zero(task->affinity_)]);
}

}  // namespace gpuvp::platform
