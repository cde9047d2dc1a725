#include "task_queue.h"

#include <algorithm>

namespace gpuvp::dataflow {

void TaskQueue::add(Task task) {
  const std::lock_guard lock(mutex_);
  consider_rehearsing(task);
  ++stages_[task.order.stage].waiting;
  const auto is_older = [&](const Task& other) { return other.order.item <= task.order.item; };
  const auto place = std::find_if(tasks_.rbegin(), tasks_.rend(), is_older).base();
  tasks_.insert(place, std::move(task));
  call_lanes();
}

std::optional<Task> TaskQueue::take(Processor processor) {
  std::unique_lock lock(mutex_);
  std::list<Task>& rehearsals = rehearsals_[processor];
  has_work_[processor].wait(lock, [&] { return is_closed_ || !rehearsals.empty() || has_task_for(processor); });
  if (is_closed_) return {};
  std::list<Task>& list = rehearsals.empty() ? tasks_ : rehearsals;
  const auto found = rehearsals.empty() ? first_for(processor) : rehearsals.begin();
  Task task = std::move(*found);
  list.erase(found);
  if (!task.is_rehearsal) {
    --stages_[task.order.stage].waiting;
    ++stages_[task.order.stage].running[processor];
  }
  call_lanes();
  return task;
}

Capacity TaskQueue::finish(std::size_t stage, Processor processor, double seconds) {
  const std::lock_guard lock(mutex_);
  Load& load = stages_[stage];
  --load.running[processor];
  load.pace[processor].record(seconds, MPI_Wtime());
  call_lanes();
  has_finished_.notify_one();

  Capacity capacity{0, load.pace[processor].seconds(), load.pace[cpu].is_known()};
  for (const Processor each : {cpu, gpu}) {
    if (!load.pace[each].is_known()) continue;
    capacity.tasks_per_second += lanes_[each] / load.pace[each].seconds();
    capacity.task_seconds = std::min(capacity.task_seconds, load.pace[each].seconds());
  }
  return capacity;
}

void TaskQueue::wait_for_rehearsals() {
  std::unique_lock lock(mutex_);
  const auto is_idle = [](const Load& load) { return load.running[cpu] + load.running[gpu] == 0; };
  has_finished_.wait(lock, [&] { return std::all_of(stages_.begin(), stages_.end(), is_idle); });
}

void TaskQueue::close() {
  const std::lock_guard lock(mutex_);
  is_closed_ = true;
  for (std::condition_variable& each : has_work_) each.notify_all();
}

bool TaskQueue::is_shared(std::size_t stage) const {
  const Lanes lanes = lanes_for(plan_.stages[stage], lanes_);
  return plan_.mapping == Mapping::two_level && lanes[cpu] > 0 && lanes[gpu] > 0;
}

void TaskQueue::consider_rehearsing(const Task& task) {
  if (!task.order.may_rehearse || !is_shared(task.order.stage)) return;
  Load& load = stages_[task.order.stage];
  const Processor doubted =
      load.pace[cpu].is_known() && load.pace[cpu].seconds() < load.pace[gpu].seconds() ? gpu : cpu;
  if (load.running[doubted] > 0 || !load.pace[doubted].is_due(MPI_Wtime())) return;
  ++load.running[doubted];
  rehearsals_[doubted].push_back({task.order, task.inputs, true});
  has_work_[doubted].notify_one();
}

/// Of a shared stage, the slower processor takes a task only if it will be done before the faster has done the others.
bool TaskQueue::suits(std::size_t stage, Processor processor) const {
  const Load& load = stages_[stage];
  if (!is_shared(stage) || !load.pace[cpu].is_known() || !load.pace[gpu].is_known())
    return processor == usual_processor(plan_.stages[stage], lanes_);
  const Processor other = processor == cpu ? gpu : cpu;
  const double rounds = std::max(1.0, static_cast<double>(load.waiting + load.running[other]) / lanes_[other]);
  return load.pace[processor].seconds() <= rounds * load.pace[other].seconds();
}

bool TaskQueue::has_task_for(Processor processor) const {
  for (std::size_t stage = 0; stage < stages_.size(); ++stage) {
    if (stages_[stage].waiting > 0 && suits(stage, processor)) return true;
  }
  return false;
}

std::list<Task>::iterator TaskQueue::first_for(Processor processor) {
  return std::find_if(tasks_.begin(), tasks_.end(),
                      [&](const Task& task) { return suits(task.order.stage, processor); });
}

/// One of each kind. A lane that takes a task calls the next.
void TaskQueue::call_lanes() {
  for (const Processor processor : {gpu, cpu}) {
    if (has_task_for(processor)) has_work_[processor].notify_one();
  }
}

}  // namespace gpuvp::dataflow
