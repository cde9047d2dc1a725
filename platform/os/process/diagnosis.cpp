#include "platform/os/process/diagnosis.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <vector>

#include "models/gpu/abi.h"
#include "platform/os/process/process.h"

namespace gpuvp::platform {
namespace {

using models::Access;

constexpr std::size_t frames_searched = 32;
constexpr std::size_t functions_shown = 5;

/// The functions on the thread's stack, innermost first, by way of the frame pointers that AArch64 code keeps.
std::vector<std::string> call_chain(const Thread& thread) {
  const Process& process = thread.process();
  // A leaf function has no frame, and only the link register knows its caller.
  std::vector<std::uint64_t> addresses{thread.registers.pc, thread.registers.x[models::Registers::link] - 1};
  using FrameRecord = std::array<std::uint64_t, 2>;
  for (std::uint64_t frame = thread.registers.x[models::Registers::frame_pointer];
       addresses.size() < frames_searched;) {
    const auto usable = process.memory().usable(frame, sizeof(FrameRecord), Access::read);
    if (!usable || usable->size < sizeof(FrameRecord)) break;
    const auto [caller_frame, return_address] = process.memory().get<FrameRecord>(frame);
    addresses.push_back(return_address - 1);
    frame = caller_frame;
  }

  std::vector<std::string> functions;
  for (const std::uint64_t address : addresses) {
    std::string function = process.program().symbol_at(address);
    if (function == "start_thread") break;
    if (!function.empty() && (functions.empty() || functions.back() != function)) functions.push_back(function);
    if (function == "main") break;
  }
  // The C library's inner workings tell the user nothing.
  const auto is_internal = [](const std::string& function) { return function.starts_with("__"); };
  if (!std::ranges::all_of(functions, is_internal)) std::erase_if(functions, is_internal);
  functions.resize(std::min(functions.size(), functions_shown));
  return functions;
}

std::string place_of(const Thread& thread) {
  std::string place;
  for (const std::string& function : call_chain(thread)) place += (place.empty() ? "in " : ", called from ") + function;
  return place.empty() ? fmt::format("at {:#x}", thread.registers.pc) : place;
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

std::string what_it_waits_for(const Thread& thread) {
  if (!thread.gpu_call.empty()) return "for the GPU";
  if (thread.sleeping() && !thread.sleeping()->device.empty()) {
    return fmt::format("for an interrupt of {} (each one masks the line, until 1 is written to the file)",
                       thread.sleeping()->device);
  }
  if (!thread.sleeping() || !thread.sleeping()->futex) return "for a signal, or for longer than can be simulated";
  const std::uint64_t address = *thread.sleeping()->futex;
  for (const auto& other : thread.process().threads()) {
    if (other->cleared_at_exit == address) return fmt::format("for {} to end", title_of(*other));
  }
  const std::string variable = thread.process().program().symbol_at(address);
  return variable.empty() ? fmt::format("on the lock or condition at {:#x}", address)
                          : fmt::format("on \"{}\"", variable);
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
  return fmt::format("{}\n  {}", what, place_of(thread));
}

std::string describe_signal(const Thread& thread, int signal) {
  const char* name = ::sigabbrev_np(signal);
  const std::string what = signal == SIGABRT ? "aborted (SIGABRT)"
                           : name != nullptr ? fmt::format("killed by SIG{}", name)
                                             : fmt::format("killed by signal {}", signal);
  return fmt::format("{}: {} was {}", what, title_of(thread), place_of(thread));
}

std::string describe_deadlock(const Process& process) {
  std::string text = "deadlock: no thread can ever go on";
  for (const auto& thread : process.threads()) {
    text += fmt::format("\n  {} waits {}, {}", title_of(*thread), what_it_waits_for(*thread),
                        thread->gpu_call.empty() ? place_of(*thread) : "in " + thread->gpu_call);
  }
  return text;
}

}  // namespace gpuvp::platform
