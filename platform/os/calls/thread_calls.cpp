#include <linux/futex.h>
#include <sched.h>
#include <sys/prctl.h>

#include <array>
#include <climits>

#include "platform/os/calls/system_call.h"
#include "platform/os/calls/time_abi.h"
#include "platform/os/process/identity.h"
#include "platform/os/process/process.h"

namespace gpuvp::platform {
namespace {

constexpr Time thread_creation_cost = 10us;

std::int64_t start_thread(const SystemCall& call) {
  const std::uint64_t flags = call[0];
  if ((flags & CLONE_THREAD) == 0) {
    call.process.notice(
        "tried to start another process (fork, system or popen), which is not supported and returns ENOSYS");
    return -ENOSYS;
  }
  if (call.process.threads().size() >= Process::most_threads) return -EAGAIN;

  models::Registers registers = call.thread.registers;
  registers.x[0] = 0;
  registers.sp = call[1];
  if ((flags & CLONE_SETTLS) != 0) registers.thread_pointer = call[3];
  Thread& child = call.process.start_thread(registers, call.thread.affinity(), call.thread.priority());
  child.signals.blocked = call.thread.signals.blocked;
  if ((flags & CLONE_CHILD_CLEARTID) != 0) child.cleared_at_exit = call[4];
  if ((flags & CLONE_PARENT_SETTID) != 0) call.memory.put(call[2], child.id());
  if ((flags & CLONE_CHILD_SETTID) != 0) call.memory.put(call[4], child.id());
  return child.id();
}

std::int64_t exit_thread(const SystemCall& call) {
  call.process.exit_thread(call.thread, call.integer(0));
  return 0;
}

std::int64_t exit_process(const SystemCall& call) {
  call.process.exit(call.integer(0));
  return 0;
}

std::int64_t set_exit_word(const SystemCall& call) {
  call.thread.cleared_at_exit = call[0];
  return call.thread.id();
}

std::int64_t futex_wait(const SystemCall& call, std::uint32_t bits, Time deadline) {
  if (call.memory.get<int>(call[0]) != call.integer(2)) return -EAGAIN;
  call.process.futexes().wait(call.thread, call[0], bits, deadline);
  return 0;
}

std::int64_t futex(const SystemCall& call) {
  Futexes& futexes = call.process.futexes();
  const auto timeout = [&](std::int64_t epoch) {
    return call[3] == 0 ? never : call.memory.get<TimeSpec>(call[3]).since(epoch);
  };
  switch (call.integer(1) & FUTEX_CMD_MASK) {
    case FUTEX_WAIT:
      return futex_wait(call, Futexes::any_bit, later_by(call.process.os().clock().now(), timeout(0)));
    case FUTEX_WAIT_BITSET:
      return futex_wait(call, call.integer(5),
                        timeout((call.integer(1) & FUTEX_CLOCK_REALTIME) != 0 ? identity::boot_seconds : 0));
    case FUTEX_WAKE:
      return futexes.wake(call[0], call.integer(2));
    case FUTEX_WAKE_BITSET:
      return futexes.wake(call[0], call.integer(2), call.integer(5));
    // Sleepers must cope with waking early, so waking them all does for moving them to the other word.
    case FUTEX_REQUEUE:
    case FUTEX_CMP_REQUEUE:
      return futexes.wake(call[0], INT_MAX);
    default:
      call.process.notice(
          "used a priority-inheriting or other rare futex operation, which is not supported and returns ENOSYS");
      return -ENOSYS;
  }
}

std::int64_t control_thread(const SystemCall& call) {
  std::array<char, 16> name{};
  switch (call.integer(0)) {
    case PR_SET_NAME:
      call.thread.name = call.memory.read_string(call[1]).substr(0, name.size() - 1);
      return 0;
    case PR_GET_NAME:
      call.thread.name.copy(name.data(), name.size() - 1);
      call.memory.put(call[1], name);
      return 0;
    default:
      return -EINVAL;
  }
}

constexpr SystemCallEntry entries[] = {
    {93, exit_thread},                                                               // exit
    {94, exit_process},                                                              // exit_group
    {96, set_exit_word},                                                             // set_tid_address
    {98, futex},                                                                     // futex
    {99, succeed},                                                                   // set_robust_list
    {167, control_thread},                                                           // prctl
    {178, [](const SystemCall& call) -> std::int64_t { return call.thread.id(); }},  // gettid
    {220, start_thread, thread_creation_cost},                                       // clone
    {293, decline},                                                                  // rseq
    {435, decline},                                                                  // clone3
};

}  // namespace

std::span<const SystemCallEntry> thread_calls() { return entries; }

}  // namespace gpuvp::platform
