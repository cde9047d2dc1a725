#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "models/cpu/cpu.h"

namespace gpuvp::models {
class BackendExecutor;
}

namespace gpuvp::platform {
class Process;
class Thread;
}  // namespace gpuvp::platform

namespace gpuvp::platform::gdb {

/// The process as GDB reads and changes it. Looking has no effect on the simulation.
class Inferior {
 public:
  /// `gpu` reaches the process's GPU memory, and `cpu` its devices' registers.
  Inferior(Process& process, models::BackendExecutor& gpu, models::Cpu& cpu)
      : process_(process), gpu_(gpu), cpu_(cpu) {}

  Process& process() const { return process_; }
  /// GDB knows a thread by its number. Null if it has ended.
  Thread* thread(std::uint64_t number) const;

  /// As many of the bytes as can be read.
  std::string read(std::uint64_t address, std::uint64_t size);
  /// Read-only memory too.
  bool write(std::uint64_t address, std::string bytes);

  /// A thread is pinned in a system call or a device access, whose outcome is still to be put in its registers.
  void set_pinned(const Thread& thread, bool pinned);
  /// False if the thread is pinned.
  bool set_registers(Thread& thread, models::Registers registers);

  /// Whether memory or registers were changed since the last call.
  bool take_changed() { return std::exchange(changed_, false); }

 private:
  /// Each moves the first bytes of `data`, and returns how many: 0 if there is nothing at the address.
  std::size_t access(models::Access kind, std::uint64_t address, std::span<std::byte> data);
  std::size_t access_register(models::Access kind, std::uint64_t physical, std::span<std::byte> data);
  std::size_t access_gpu(models::Access kind, std::uint64_t address, std::span<std::byte> data);

  Process& process_;
  models::BackendExecutor& gpu_;
  models::Cpu& cpu_;
  std::set<int> pinned_;
  bool changed_ = false;
};

}  // namespace gpuvp::platform::gdb
