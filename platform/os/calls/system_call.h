#pragma once

#include <cerrno>
#include <cstdint>
#include <span>

#include "base/units.h"
#include "models/cpu/cpu.h"

namespace gpuvp::platform {

class Process;
class ProcessMemory;
class Thread;

/// One system call in progress. A handler returns the result, or throws ErrnoError.
struct SystemCall {
  Thread& thread;
  Process& process;
  ProcessMemory& memory;
  models::Cpu& cpu;
  std::span<const std::uint64_t> arguments;

  std::uint64_t operator[](std::size_t index) const { return arguments[index]; }
  /// An argument that C declares as int: the register's upper half is undefined.
  int integer(std::size_t index) const { return static_cast<int>(arguments[index]); }
  /// Adds to the time for which the call holds the core.
  void charge(Time time) const;
};

inline constexpr Time ordinary_call_cost = 200ns;

struct SystemCallEntry {
  std::uint64_t number;  ///< AArch64's
  std::int64_t (*handler)(const SystemCall&);
  Time cost = ordinary_call_cost;
};

// One table for each file of handlers.
std::span<const SystemCallEntry> descriptor_calls();
std::span<const SystemCallEntry> path_calls();
std::span<const SystemCallEntry> memory_calls();
std::span<const SystemCallEntry> thread_calls();
std::span<const SystemCallEntry> scheduling_calls();
std::span<const SystemCallEntry> signal_calls();
std::span<const SystemCallEntry> time_calls();
std::span<const SystemCallEntry> information_calls();

/// ioctl on the GPU driver's file.
std::int64_t control_gpu(const SystemCall& call);

/// For calls that have nothing to do here.
inline std::int64_t succeed(const SystemCall& /*call*/) { return 0; }

/// For calls that libraries try by themselves, and have another way for. They get no notice.
inline std::int64_t decline(const SystemCall& /*call*/) { return -ENOSYS; }

/// Carries out the call that the thread's registers describe, and leaves its result in them.
void make_system_call(Thread& thread, models::Cpu& cpu);

}  // namespace gpuvp::platform
