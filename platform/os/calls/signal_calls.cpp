#include <csignal>
#include <utility>

#include "platform/os/calls/system_call.h"
#include "platform/os/process/identity.h"
#include "platform/os/process/process.h"

namespace gpuvp::platform {
namespace {

constexpr SignalSet unstoppable = signal_bit(SIGKILL) | signal_bit(SIGSTOP);

bool is_signal(int number) { return number >= 1 && number <= highest_signal; }

std::int64_t set_action(const SystemCall& call) {
  const int signal = call.integer(0);
  if (!is_signal(signal) || (call[1] != 0 && (signal_bit(signal) & unstoppable) != 0)) return -EINVAL;
  SignalAction& action = call.process.signals().action(signal);
  const SignalAction old = action;
  if (call[1] != 0) action = call.memory.get<SignalAction>(call[1]);
  if (call[2] != 0) call.memory.put(call[2], old);
  return 0;
}

std::int64_t set_blocked(const SystemCall& call) {
  SignalSet& blocked = call.thread.signals.blocked;
  const SignalSet old = blocked;
  if (call[1] != 0) {
    const SignalSet given = call.memory.get<SignalSet>(call[1]) & ~unstoppable;
    const int how = call.integer(0);
    if (how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK) return -EINVAL;
    blocked = how == SIG_BLOCK ? old | given : how == SIG_UNBLOCK ? old & ~given : given;
  }
  if (call[2] != 0) call.memory.put(call[2], old);
  return 0;
}

std::int64_t suspend(const SystemCall& call) {
  ThreadSignals& signals = call.thread.signals;
  const SignalSet meanwhile = call.memory.get<SignalSet>(call[0]) & ~unstoppable;
  signals.blocked_before_suspend = std::exchange(signals.blocked, meanwhile);
  if (signals.deliverable() == 0) call.thread.sleep({});
  return -EINTR;
}

std::int64_t list_pending(const SystemCall& call) {
  call.memory.put(call[0], call.thread.signals.pending);
  return 0;
}

std::int64_t set_signal_stack(const SystemCall& call) {
  SignalStack& stack = call.thread.signals.stack;
  const SignalStack old = stack;
  if (call[0] != 0) stack = call.memory.get<SignalStack>(call[0]);
  if ((stack.flags & SS_DISABLE) != 0) stack = {};
  if (call[1] != 0) call.memory.put(call[1], old.size > 0 ? old : SignalStack{.flags = SS_DISABLE});
  return 0;
}

std::int64_t signal_process(const SystemCall& call) {
  const int signal = call.integer(1);
  if (call.integer(0) != identity::process && call.integer(0) != 0) return -ESRCH;
  if (signal != 0 && !is_signal(signal)) return -EINVAL;
  if (signal != 0) call.process.signals().send_to_process(signal);
  return 0;
}

std::int64_t signal_thread(const SystemCall& call, int id, int signal) {
  Thread* thread = call.process.find_thread(id);
  if (thread == nullptr) return -ESRCH;
  if (signal != 0 && !is_signal(signal)) return -EINVAL;
  if (signal != 0) call.process.signals().send(*thread, signal);
  return 0;
}

std::int64_t return_from_handler(const SystemCall& call) {
  call.process.signals().return_from_handler(call.thread);
  return static_cast<std::int64_t>(call.thread.registers.x[0]);
}

constexpr SystemCallEntry entries[] = {
    {129, signal_process},                                                                                // kill
    {130, [](const SystemCall& call) { return signal_thread(call, call.integer(0), call.integer(1)); }},  // tkill
    {131, [](const SystemCall& call) { return signal_thread(call, call.integer(1), call.integer(2)); }},  // tgkill
    {132, set_signal_stack},                                                                              // sigaltstack
    {133, suspend},              // rt_sigsuspend
    {134, set_action},           // rt_sigaction
    {135, set_blocked},          // rt_sigprocmask
    {136, list_pending},         // rt_sigpending
    {139, return_from_handler},  // rt_sigreturn
};

}  // namespace

std::span<const SystemCallEntry> signal_calls() { return entries; }

}  // namespace gpuvp::platform
