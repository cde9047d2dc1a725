#include <sched.h>
#include <sys/resource.h>

#include <algorithm>

#include "platform/os/calls/system_call.h"
#include "platform/os/calls/time_abi.h"
#include "platform/os/process/identity.h"
#include "platform/os/process/process.h"

// A program has the rights of one with CAP_SYS_NICE: it may raise its priority.
namespace gpuvp::platform {
namespace {

using Class = TaskPriority::Class;

Scheduler& scheduler_of(const SystemCall& call) { return call.process.os().scheduler(); }

Thread& thread_with_id(const SystemCall& call, int id) {
  Thread* thread = id == 0 ? &call.thread : call.process.find_thread(id);
  if (thread == nullptr) throw ErrnoError(ESRCH);
  return *thread;
}

Thread& target_of(const SystemCall& call) {
  if (call.integer(0) < 0) throw ErrnoError(EINVAL);
  return thread_with_id(call, call.integer(0));
}

std::int64_t get_affinity(const SystemCall& call) {
  if (call[1] < sizeof(CoreMask)) return -EINVAL;
  call.memory.put(call[2], target_of(call).affinity());
  return sizeof(CoreMask);
}

std::int64_t set_affinity(const SystemCall& call) {
  CoreMask cores = 0;
  call.memory.read(call[2], std::as_writable_bytes(std::span(&cores, 1)).first(std::min(call[1], sizeof cores)));
  cores &= call.process.allowed_cores();
  if (cores == 0) return -EINVAL;
  scheduler_of(call).set_affinity(target_of(call), cores);
  return 0;
}

std::int64_t yield(const SystemCall& call) {
  scheduler_of(call).yield(call.thread);
  return 0;
}

std::int64_t current_core(const SystemCall& call) {
  if (call[0] != 0) call.memory.put(call[0], call.cpu.index());
  if (call[1] != 0) call.memory.put(call[1], 0U);
  return 0;
}

void change_priority(const SystemCall& call, Thread& thread, const TaskPriority& priority) {
  if (scheduler_of(call).options().policy == "round-robin") {
    call.process.notice("set a thread's priority, which is not used by the scheduler \"round-robin\"");
  }
  scheduler_of(call).set_priority(thread, priority);
}

Class class_numbered(int number) {
  switch (number) {
    case SCHED_OTHER:
    case SCHED_FIFO:
    case SCHED_RR:
    case SCHED_BATCH:
    case SCHED_IDLE:
      return static_cast<Class>(number);
    default:
      throw ErrnoError(EINVAL);
  }
}

bool is_real_time(Class scheduling_class) {
  return scheduling_class == Class::fifo || scheduling_class == Class::round_robin;
}

std::int64_t lowest_priority(const SystemCall& call) { return is_real_time(class_numbered(call.integer(0))) ? 1 : 0; }

std::int64_t highest_priority(const SystemCall& call) {
  return is_real_time(class_numbered(call.integer(0))) ? TaskPriority::highest_real_time : 0;
}

std::int64_t change_class(const SystemCall& call, Class scheduling_class, std::uint64_t parameters) {
  if (parameters == 0) return -EINVAL;
  Thread& thread = target_of(call);
  TaskPriority priority = thread.priority();
  priority.scheduling_class = scheduling_class;
  priority.real_time = call.memory.get<int>(parameters);
  if (priority.real_time < 0 || priority.real_time > TaskPriority::highest_real_time ||
      (priority.real_time > 0) != is_real_time(scheduling_class)) {
    return -EINVAL;
  }
  change_priority(call, thread, priority);
  return 0;
}

std::int64_t set_class(const SystemCall& call) {
  return change_class(call, class_numbered(call.integer(1) & ~SCHED_RESET_ON_FORK), call[2]);
}

std::int64_t get_class(const SystemCall& call) { return static_cast<int>(target_of(call).priority().scheduling_class); }

std::int64_t set_real_time_priority(const SystemCall& call) {
  return change_class(call, target_of(call).priority().scheduling_class, call[1]);
}

std::int64_t get_real_time_priority(const SystemCall& call) {
  if (call[1] == 0) return -EINVAL;
  call.memory.put(call[1], target_of(call).priority().real_time);
  return 0;
}

std::int64_t get_time_slice(const SystemCall& call) {
  const bool sliced = target_of(call).priority().scheduling_class != Class::fifo;
  call.memory.put(call[1], TimeSpec::of(sliced ? scheduler_of(call).options().time_slice : Time{}));
  return 0;
}

/// On Linux a nice value is one thread's. A group or a user stands for all threads.
std::vector<Thread*> threads_named(const SystemCall& call) {
  const int kind = call.integer(0);
  const int id = call.integer(1);
  if (kind == PRIO_PROCESS) return {&thread_with_id(call, id)};
  if (kind != PRIO_PGRP && kind != PRIO_USER) throw ErrnoError(EINVAL);
  if (id != 0 && id != (kind == PRIO_USER ? identity::user : identity::process)) throw ErrnoError(ESRCH);
  std::vector<Thread*> threads;
  for (const std::shared_ptr<Thread>& thread : call.process.threads()) threads.push_back(thread.get());
  return threads;
}

std::int64_t set_nice(const SystemCall& call) {
  for (Thread* thread : threads_named(call)) {
    TaskPriority priority = thread->priority();
    priority.nice = std::clamp(call.integer(2), TaskPriority::least_nice, TaskPriority::most_nice);
    change_priority(call, *thread, priority);
  }
  return 0;
}

/// The result counts down from here, so that it cannot be taken for an error.
std::int64_t get_nice(const SystemCall& call) {
  constexpr int origin = 20;
  int nice = TaskPriority::most_nice;
  for (const Thread* thread : threads_named(call)) nice = std::min(nice, thread->priority().nice);
  return origin - nice;
}

constexpr SystemCallEntry entries[] = {
    {118, set_real_time_priority},  // sched_setparam
    {119, set_class},               // sched_setscheduler
    {120, get_class},               // sched_getscheduler
    {121, get_real_time_priority},  // sched_getparam
    {122, set_affinity},            // sched_setaffinity
    {123, get_affinity},            // sched_getaffinity
    {124, yield},                   // sched_yield
    {125, highest_priority},        // sched_get_priority_max
    {126, lowest_priority},         // sched_get_priority_min
    {127, get_time_slice},          // sched_rr_get_interval
    {140, set_nice},                // setpriority
    {141, get_nice},                // getpriority
    {168, current_core},            // getcpu
};

}  // namespace

std::span<const SystemCallEntry> scheduling_calls() { return entries; }

}  // namespace gpuvp::platform
