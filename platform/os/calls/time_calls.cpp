#include <sys/resource.h>
#include <sys/time.h>

#include <array>
#include <ctime>

#include "platform/os/calls/system_call.h"
#include "platform/os/calls/time_abi.h"
#include "platform/os/calls/uio_calls.h"
#include "platform/os/process/identity.h"
#include "platform/os/process/process.h"

namespace gpuvp::platform {
namespace {

/// On Linux these calls do not enter the kernel.
constexpr Time clock_reading_cost = 20ns;

Time now(const SystemCall& call) { return call.process.os().clock().now(); }

std::int64_t epoch_of(int clock) {
  return clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI ? identity::boot_seconds : 0;
}

Time thread_time(const SystemCall& call) { return call.process.os().scheduler().time_on_core(call.thread); }

Time process_time(const SystemCall& call) {
  call.process.os().scheduler().update_accounts();
  return call.process.core_usage().running;
}

/// pthread_getcpuclockid and clock_getcpuclockid make negative numbers, from an id and three bits of kind.
Time time_on_clock_of_task(const SystemCall& call, int clock) {
  constexpr int per_thread = 4;
  if ((clock & per_thread) == 0) return process_time(call);
  const int id = ~(clock >> 3);
  const Thread* thread = id == 0 ? &call.thread : call.process.find_thread(id);
  if (thread == nullptr) throw ErrnoError(EINVAL);
  return call.process.os().scheduler().time_on_core(*thread);
}

std::int64_t read_clock(const SystemCall& call) {
  const int clock = call.integer(0);
  if (clock > CLOCK_TAI) return -EINVAL;
  const Time time = clock < 0                           ? time_on_clock_of_task(call, clock)
                    : clock == CLOCK_PROCESS_CPUTIME_ID ? process_time(call)
                    : clock == CLOCK_THREAD_CPUTIME_ID  ? thread_time(call)
                                                        : now(call);
  call.memory.put(call[1], TimeSpec::of(time, epoch_of(clock)));
  return 0;
}

std::int64_t clock_resolution(const SystemCall& call) {
  if (call[1] != 0) call.memory.put(call[1], TimeSpec::of(1ns));
  return 0;
}

std::int64_t time_of_day(const SystemCall& call) {
  if (call[0] != 0) call.memory.put(call[0], TimeValue::of(now(call), identity::boot_seconds));
  return 0;
}

std::int64_t process_times(const SystemCall& call) {
  constexpr Time tick = Time{1s} / identity::clock_ticks_per_second;
  if (call[0] != 0) call.memory.put(call[0], std::array<std::int64_t, 4>{process_time(call) / tick});
  return now(call) / tick;
}

std::int64_t resource_usage(const SystemCall& call) {
  struct Usage {
    TimeValue user, system;
    std::array<std::int64_t, 14> counts{};
  };
  const int who = call.integer(0);
  const Time time = who == RUSAGE_SELF ? process_time(call) : who == RUSAGE_THREAD ? thread_time(call) : Time{};
  call.memory.put(call[1], Usage{.user = TimeValue::of(time)});
  return 0;
}

std::int64_t sleep_for(const SystemCall& call, std::uint64_t duration, std::uint64_t remaining) {
  Process& process = call.process;
  const Time deadline = later_by(now(call), call.memory.get<TimeSpec>(duration).since());
  const auto tell_remaining = [&process, deadline, remaining] {
    const Time left = deadline - process.os().clock().now();
    const auto place = process.memory().usable(remaining, sizeof(TimeSpec), models::Access::write);
    if (left > Time{} && place && place->size == sizeof(TimeSpec)) process.memory().put(remaining, TimeSpec::of(left));
  };
  call.thread.sleep({.deadline = deadline, .on_end = tell_remaining});
  return 0;
}

std::int64_t sleep_on_clock(const SystemCall& call) {
  if ((call.integer(1) & TIMER_ABSTIME) == 0) return sleep_for(call, call[2], call[3]);
  call.thread.sleep({.deadline = call.memory.get<TimeSpec>(call[2]).since(epoch_of(call.integer(0)))});
  return 0;
}

/// pause, and poll or select as a way to sleep.
std::int64_t sleep_or_pause(const SystemCall& call, std::uint64_t duration) {
  if (duration != 0) return sleep_for(call, duration, duration);
  call.thread.sleep({});
  return 0;
}

std::int64_t set_interval_timer(const SystemCall& call) {
  struct Setting {
    TimeValue interval, first;
  };
  if (call.integer(0) != ITIMER_REAL) return -EINVAL;
  const auto setting = call.memory.get<Setting>(call[1]);
  const Signals::Alarm old = call.process.signals().alarm();
  if (call[2] != 0)
    call.memory.put(
        call[2], Setting{TimeValue::of(old.interval), TimeValue::of(old.due == never ? Time{} : old.due - now(call))});
  const Time first = setting.first.since();
  call.process.signals().set_alarm({first == Time{} ? never : later_by(now(call), first), setting.interval.since()});
  return 0;
}

constexpr SystemCallEntry entries[] = {
    {72,
     [](const SystemCall& call) {
       return call.integer(0) != 0 ? select_uio(call) : sleep_or_pause(call, call[4]);
     }},  // pselect6
    {73,
     [](const SystemCall& call) { return call[1] != 0 ? poll_uio(call) : sleep_or_pause(call, call[2]); }},  // ppoll
    {101, [](const SystemCall& call) { return sleep_for(call, call[0], call[1]); }},  // nanosleep
    {103, set_interval_timer},                                                        // setitimer
    {113, read_clock, clock_reading_cost},                                            // clock_gettime
    {114, clock_resolution, clock_reading_cost},                                      // clock_getres
    {115, sleep_on_clock},                                                            // clock_nanosleep
    {153, process_times},                                                             // times
    {165, resource_usage},                                                            // getrusage
    {169, time_of_day, clock_reading_cost},                                           // gettimeofday
};

}  // namespace

std::span<const SystemCallEntry> time_calls() { return entries; }

}  // namespace gpuvp::platform
