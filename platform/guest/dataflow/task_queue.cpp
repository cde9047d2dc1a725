#include "task_queue.h"

#include <algorithm>

namespace gpuvp::dataflow {

void TaskQueue::add(Task task) {
  const std::lock_guard lock(mutex_);
  ++stages_[task.order.stage].waiting;
  const auto is_older = [&](const Task& other) { return other.order.item <= task.order.item; };
  const auto place = std::find_if(tasks_.rbegin(), tasks_.rend(), is_older).base();
  tasks_.insert(place, std::move(task));
  call_lanes();
}

std::optional<Task> TaskQueue::take(Processor processor) {
  std::unique_lock lock(mutex_);
  auto found = tasks_.end();
  has_work_[processor].wait(lock, [&] { return is_closed_ || (found = first_for(processor)) != tasks_.end(); });
  if (is_closed_) return {};
  Task task = std::move(*found);
  tasks_.erase(found);
  --stages_[task.order.stage].waiting;
  ++stages_[task.order.stage].running[processor];
  call_lanes();
  return task;
}

Capacity TaskQueue::finish(std::size_t stage, Processor processor, double seconds) {
  const std::lock_guard lock(mutex_);
  Load& load = stages_[stage];
  --load.running[processor];
  load.pace[processor].record(seconds, MPI_Wtime());
  call_lanes();

  Capacity capacity{0, load.pace[processor].seconds()};
  for (const Processor each : {cpu, gpu}) {
    if (!load.pace[each].is_known()) continue;
    capacity.tasks_per_second += lanes_[each] / load.pace[each].seconds();
    capacity.task_seconds = std::min(capacity.task_seconds, load.pace[each].seconds());
  }
  return capacity;
}

void TaskQueue::close() {
  const std::lock_guard lock(mutex_);
  is_closed_ = true;
  for (std::condition_variable& each : has_work_) each.notify_all();
}

/// On two levels, the slower processor takes a task only if it will be done before the faster has done all the others.
bool TaskQueue::suits(std::size_t number, Processor processor, double now) const {
  const Stage& stage = plan_.stages[number];
  const Lanes lanes = lanes_for(stage, lanes_);
  const Processor other = processor == cpu ? gpu : cpu;
  if (plan_.mapping != Mapping::two_level || lanes[processor] == 0 || lanes[other] == 0)
    return processor == usual_processor(stage, lanes_);

  const Load& load = stages_[number];
  const Pace &own = load.pace[processor], &others = load.pace[other];
  const double rounds = std::max(1.0, static_cast<double>(load.waiting + load.running[other]) / lanes[other]);
  // The cores may be a hundred times slower, so they try one task, and only once the GPU has more than it can start.
  if (own.is_due(now) && load.running[processor] == 0 && (processor == gpu || rounds > 1)) return true;
  if (!own.is_known() || !others.is_known()) return processor == gpu;
  return own.seconds() <= rounds * others.seconds();
}

std::list<Task>::iterator TaskQueue::first_for(Processor processor) {
  const double now = MPI_Wtime();
  return std::find_if(tasks_.begin(), tasks_.end(),
                      [&](const Task& task) { return suits(task.order.stage, processor, now); });
}

/// One of each kind. A lane that takes a task calls the next.
void TaskQueue::call_lanes() {
  const double now = MPI_Wtime();
  for (const Processor processor : {gpu, cpu}) {
    for (std::size_t stage = 0; stage < stages_.size(); ++stage) {
      if (stages_[stage].waiting == 0 || !suits(stage, processor, now)) continue;
      has_work_[processor].notify_one();
      break;
    }
  }
}

}  // namespace gpuvp::dataflow
