#pragma once

#include <cstdint>

/// What a program may ask of the OS model's GPU driver: ioctl(open(device_path), request, &argument).
/// Everything else goes to the GPU itself, as commands in a ring. Guest code includes this file.
namespace gpuvp::driver {

inline constexpr char device_path[] = "/dev/gpuvp";
inline constexpr std::uint32_t version = 1;

/// Below this address, the device window may also be mapped into the process, with mmap and MAP_FIXED.
inline constexpr std::uint64_t host_visible_window_end = 0x50'0000'0000;

enum Request : std::uint32_t {
  describe = 0x6701,       ///< Description
  open_context = 0x6702,   ///< Context
  close_context = 0x6703,  ///< Context
  wait = 0x6704,           ///< Wait
  report = 0x6705,         ///< Report
  spend = 0x6706,          ///< Spend
};

struct Description {
  std::uint32_t version;    ///< in: the caller's. One that the driver does not know gives EPROTO
  std::uint32_t gpu_count;  ///< out: the GPUs that this tenant was given
};

/// A process has at most one context on each GPU. Opening gives ENOMEM if the GPU has no room for another.
struct Context {
  std::uint64_t gpu;        ///< in: below Description::gpu_count
  std::uint64_t registers;  ///< out: where the context's page of registers is mapped
};

enum class WaitMode : std::uint32_t {
  spin,       ///< keep the core until preempted, but execute nothing
  yield,      ///< the same, but give the core to any thread that can use it
  interrupt,  ///< sleep until the GPU interrupts
};

/// Returns once the 64-bit word at `address`, which a GPU writes, is at least `value`.
struct Wait {
  std::uint64_t address;
  std::uint64_t value;
  WaitMode mode;
  std::uint32_t gpu;     ///< whose interrupt ends a sleep
  std::uint64_t caller;  ///< a C string such as "cudaDeviceSynchronize", for the deadlock report
};

/// Keeps the core for that long, unless preempted, but executes nothing. It stands for the work of NVIDIA's driver.
struct Spend {
  std::uint64_t picoseconds;
};

enum class Severity : std::uint32_t {
  notice,   ///< shown to the user once
  failure,  ///< the tenant runs on, and then counts as failed with this cause whatever its exit code
};

struct Report {
  std::uint64_t text;  ///< a C string
  Severity severity;
  std::uint32_t reserved;
};

}  // namespace gpuvp::driver
