#include "platform/os/process/signals.h"

#include <algorithm>
#include <bit>
#include <csignal>
#include <cstddef>

#include "platform/os/errno_error.h"
#include "platform/os/process/diagnosis.h"
#include "platform/os/process/identity.h"
#include "platform/os/process/layout.h"
#include "platform/os/process/process.h"

namespace gpuvp::platform {
namespace {

constexpr std::uint64_t default_handler = 0;
constexpr std::uint64_t ignoring_handler = 1;

/// What Linux pushes for a handler on AArch64: a siginfo_t, and a ucontext_t that ends in the FP/SIMD record.
struct SignalFrame {
  std::int32_t signal, error, code, padding;
  std::uint64_t address_or_sender;
  std::array<std::byte, 104> rest_of_information;

  std::uint64_t context_flags, context_link;
  SignalStack stack;
  SignalSet blocked;
  std::array<std::byte, 128> rest_of_mask;
  std::uint64_t fault_address;
  std::array<std::uint64_t, 31> x;
  std::uint64_t sp, pc, pstate;
  alignas(16) std::uint32_t vector_record_magic = 0x46508001;
  std::uint32_t vector_record_size = 528, fpsr, fpcr;
  std::array<models::Registers::Vector, 32> v;
  std::array<std::byte, 4096 - 528> further_records;
};
static_assert(offsetof(SignalFrame, context_flags) == 128 && offsetof(SignalFrame, fault_address) == 128 + 176);

SignalFrame frame_for(const Thread& thread, int signal, std::optional<std::uint64_t> fault_address) {
  const models::Registers& registers = thread.registers;
  return {.signal = signal,
          .code = fault_address ? int{SEGV_MAPERR} : int{SI_TKILL},
          .address_or_sender = fault_address.value_or(identity::process),
          .stack = thread.signals.stack,
          .blocked = thread.signals.blocked_before_suspend.value_or(thread.signals.blocked),
          .fault_address = fault_address.value_or(0),
          .x = registers.x,
          .sp = registers.sp,
          .pc = registers.pc,
          .pstate = registers.pstate,
          .fpsr = registers.fpsr,
          .fpcr = registers.fpcr,
          .v = registers.v};
}

}  // namespace

bool Signals::is_ignored(int signal) const {
  constexpr SignalSet ignored_by_default =
      signal_bit(SIGCHLD) | signal_bit(SIGCONT) | signal_bit(SIGURG) | signal_bit(SIGWINCH);
  const std::uint64_t handler = actions_[signal - 1].handler;
  return handler == ignoring_handler || (handler == default_handler && (ignored_by_default & signal_bit(signal)) != 0);
}

void Signals::send(Thread& thread, int signal) {
  const bool blocked = (thread.signals.blocked & signal_bit(signal)) != 0;
  if (!blocked && is_ignored(signal)) return;
  thread.signals.pending |= signal_bit(signal);
  if (blocked) return;
  if (action(signal).handler == default_handler) return process_.kill(thread, signal, describe_signal(thread, signal));
  if (!thread.sleeping()) return;
  const std::optional<std::uint64_t> repeats_with = thread.sleeping()->repeats_with;
  if (repeats_with && (action(signal).flags & SA_RESTART) != 0) return thread.repeat_call(*repeats_with);
  // Whoever waits on a futex looks again when it wakes, which is as good as restarting the call.
  const bool restarts = thread.sleeping()->futex && (action(signal).flags & SA_RESTART) != 0;
  thread.wake(restarts ? 0 : -EINTR);
}

void Signals::send_to_process(int signal) {
  const auto& threads = process_.threads();
  const auto willing = std::ranges::find_if(
      threads, [&](const auto& thread) { return (thread->signals.blocked & signal_bit(signal)) == 0; });
  send(willing != threads.end() ? **willing : *threads.front(), signal);
}

void Signals::set_alarm(Alarm alarm) {
  Clock& clock = process_.os().clock();
  if (alarm_.due != never) clock.cancel(alarm_timer_);
  alarm_ = alarm;
  if (alarm.due == never) return;
  alarm_timer_ = clock.call_at(alarm.due, [this] {
    set_alarm({alarm_.interval == Time{} ? never : later_by(alarm_.due, alarm_.interval), alarm_.interval});
    send_to_process(SIGALRM);
  });
}

void Signals::deliver_pending(Thread& thread) {
  while (const SignalSet deliverable = thread.signals.deliverable()) {
    const int signal = std::countr_zero(deliverable) + 1;
    thread.signals.pending &= ~signal_bit(signal);
    if (is_ignored(signal) || enter_handler(thread, signal, std::nullopt)) continue;
    return process_.kill(thread, signal, describe_signal(thread, signal));
  }
}

bool Signals::handle_fault(Thread& thread, int signal, std::uint64_t address) {
  return (thread.signals.blocked & signal_bit(signal)) == 0 && enter_handler(thread, signal, address);
}

bool Signals::enter_handler(Thread& thread, int signal, std::optional<std::uint64_t> fault_address) {
  const SignalAction taken = action(signal);
  if (taken.handler == default_handler || taken.handler == ignoring_handler) return false;

  models::Registers& registers = thread.registers;
  const SignalStack& stack = thread.signals.stack;
  const bool changes_stack =
      (taken.flags & SA_ONSTACK) != 0 && stack.size > 0 && registers.sp - stack.start >= stack.size;
  const std::uint64_t frame =
      round_down((changes_stack ? stack.start + stack.size : registers.sp) - sizeof(SignalFrame), 16);
  try {
    process_.memory().put(frame, frame_for(thread, signal, fault_address));
  } catch (const ErrnoError&) {
    return false;
  }
  thread.signals.blocked_before_suspend.reset();
  registers.x[0] = signal;
  registers.x[1] = frame;
  registers.x[2] = frame + offsetof(SignalFrame, context_flags);
  registers.x[models::Registers::link] = layout::signal_return;
  registers.sp = frame;
  registers.pc = taken.handler;
  thread.signals.blocked |= taken.mask | ((taken.flags & SA_NODEFER) != 0 ? 0 : signal_bit(signal));
  if ((taken.flags & SA_RESETHAND) != 0) action(signal) = {};
  return true;
}

void Signals::return_from_handler(Thread& thread) {
  models::Registers& registers = thread.registers;
  const auto frame = process_.memory().get<SignalFrame>(registers.sp);
  registers = {frame.x,
               frame.sp,
               frame.pc,
               frame.v,
               static_cast<std::uint32_t>(frame.pstate),
               frame.fpcr,
               frame.fpsr,
               registers.thread_pointer};
  thread.signals.blocked = frame.blocked;
}

}  // namespace gpuvp::platform
