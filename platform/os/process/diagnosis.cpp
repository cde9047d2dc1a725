#include "platform/os/process/diagnosis.h"

#include <fmt/core.h>

#include <array>
#include <csignal>
#include <cstring>

#include "models/gpu/abi.h"
#include "platform/os/process/backtrace.h"
#include "platform/os/process/process.h"

namespace gpuvp::platform {
namespace {

using models::Access;

/// Each function on a line of its own.
std::string backtrace_of(const Thread& thread, Backtracer& backtracer, std::string_view indent) {
  std::string text;
  for (const std::string& line : backtracer.describe(thread)) text += fmt::format("\n{}{}", indent, line);
  return text;
}

std::string backtrace_of(const Thread& thread) {
  Backtracer backtracer(thread.process());
  return backtrace_of(thread, backtracer, "  ");
}

std::string title_of(const Thread& thread) {
  return thread.name.empty() ? fmt::format("thread {}", thread.number())
                             : fmt::format("thread {} ({})", thread.number(), thread.name);
}

std::string_view nature_of(const Thread& thread, std::uint64_t address) {
  constexpr std::uint64_t near_null = 0x1'0000;
  constexpr std::uint64_t near_stack_pointer = 0x1'0000;
  if (address < near_null) return ", through a null pointer";
  const bool stack_is_gone = !thread.process().memory().usable(thread.registers.sp - 1, 1, Access::write);
  if (stack_is_gone || address - thread.registers.sp + near_stack_pointer < 2 * near_stack_pointer) {
    return ", beyond its stack. Put large arrays on the heap, and look for endless recursion";
  }
  if (thread.process().memory().usable(address, 1, Access::read)) return ", which it may only read";
  if (address >= abi::device_window_start && address < abi::device_window_end) {
    return ", which is GPU memory. Host code reaches that only through cudaMemcpy";
  }
  return ", where nothing is mapped";
}

/// If the word at `address` starts a pthread_mutex_t that is waited for, glibc has put its owner's id in it.
std::string holder_of(const Process& process, std::uint64_t address) {
  struct Mutex {
    std::int32_t lock, count, owner;
  };
  constexpr std::int32_t contended = 2;
  const auto usable = process.memory().usable(address, sizeof(Mutex), Access::read);
  const Mutex mutex = usable && usable->size == sizeof(Mutex) ? process.memory().get<Mutex>(address) : Mutex{};
  const Thread* owner = mutex.lock == contended ? process.find_thread(mutex.owner) : nullptr;
  return owner != nullptr ? fmt::format(", which {} holds", title_of(*owner)) : "";
}

std::string what_it_waits_for(const Thread& thread) {
  if (!thread.gpu_call.empty()) return "for the GPU, in " + thread.gpu_call;
  if (thread.sleeping() && !thread.sleeping()->device.empty()) {
    return fmt::format("for an interrupt of {} (each one masks the line, until 1 is written to the file)",
                       thread.sleeping()->device);
  }
  if (!thread.sleeping() || !thread.sleeping()->futex) {
    const Time deadline = thread.sleeping() ? thread.sleeping()->deadline : never;
    return deadline != never ? "until " + to_text(deadline) : "for a signal, or for longer than can be simulated";
  }
  const std::uint64_t address = *thread.sleeping()->futex;
  for (const auto& other : thread.process().threads()) {
    if (other->cleared_at_exit == address) return fmt::format("for {} to end", title_of(*other));
  }
  const std::string holder = holder_of(thread.process(), address);
  const Symbol* variable = thread.process().program().symbols().find(address);
  if (variable == nullptr) return fmt::format("on the lock or condition at {:#x}{}", address, holder);
  // Several mutexes may be in one array or object.
  const bool is_part = !holder.empty() && address != variable->start;
  return fmt::format("on \"{}{}\"{}", variable->name(), is_part ? fmt::format("+{}", address - variable->start) : "",
                     holder);
}

}  // namespace

std::string describe_fault(const Thread& thread, const models::Trap& trap) {
  constexpr std::array verbs{"read", "wrote to", "jumped to"};
  const char* verb = verbs[static_cast<int>(trap.access)];
  std::string what;
  switch (trap.kind) {
    case models::Trap::Kind::memory_fault:
      what = fmt::format("segmentation fault: {} {} {:#x}{}", title_of(thread), verb, trap.address,
                         nature_of(thread, trap.address));
      break;
    case models::Trap::Kind::bus_error:
      what = fmt::format("bus error: {} {} {:#x}, and the device refused", title_of(thread), verb, trap.address);
      break;
    case models::Trap::Kind::breakpoint:
      what = fmt::format("trap: {} reached a BRK instruction, which compilers put where behaviour is undefined",
                         title_of(thread));
      break;
    default:
      what = fmt::format("illegal instruction: {} reached {:#010x} at {:#x}, which these Armv8.0 cores lack",
                         title_of(thread), trap.encoding, thread.registers.pc);
  }
  return what + backtrace_of(thread);
}

std::string describe_signal(const Thread& thread, int signal) {
  const char* name = ::sigabbrev_np(signal);
  const std::string what = signal == SIGABRT ? "aborted (SIGABRT)"
                           : name != nullptr ? fmt::format("killed by SIG{}", name)
                                             : fmt::format("killed by signal {}", signal);
  return fmt::format("{}: {} was{}", what, title_of(thread), backtrace_of(thread));
}

std::string describe_wait(const Thread& thread) {
  return thread.sleeping() || !thread.gpu_call.empty() ? "waits " + what_it_waits_for(thread) : "";
}

std::string describe_deadlock(const Process& process) {
  std::string text = "deadlock: no thread can ever go on";
  Backtracer backtracer(process);
  for (const auto& thread : process.threads()) {
    text += fmt::format("\n  {} waits {}{}", title_of(*thread), what_it_waits_for(*thread),
                        backtrace_of(*thread, backtracer, "    "));
  }
  return text;
}

}  // namespace gpuvp::platform
