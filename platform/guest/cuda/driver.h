#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>

#include "platform/os/driver_abi.h"

namespace gpuvp::guest {

/// The OS model's GPU driver. It is opened at the first need, under the runtime's lock.
class Driver {
 public:
  /// Throws a CudaError if there is no driver, or no GPU.
  int gpu_count();
  /// Returns the context's page of registers.
  volatile std::uint64_t* open_context(int gpu);
  void close_context(int gpu);

  void wait(const driver::Wait& wait) const;
  void spend(std::int64_t picoseconds) const;
  void report(const std::string& text, driver::Severity severity);

 private:
  int file();

  int file_ = -1;
  int gpu_count_ = 0;
};

/// The calling thread's place in the order in which the process made its threads. It does not depend on which thread
/// reaches the runtime first, so neither do the addresses and labels that are derived from it.
std::uint32_t thread_number();
/// For the runtime's own threads, which start whenever a stream first needs one. Both calls need the runtime's lock.
void leave_out_of_thread_numbers(pid_t thread);

inline std::uint64_t address_of(const volatile void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }
inline void* pointer_to(std::uint64_t address) { return reinterpret_cast<void*>(address); }

}  // namespace gpuvp::guest
