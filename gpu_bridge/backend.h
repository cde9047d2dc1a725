#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "base/error.h"
#include "base/units.h"
#include "gpu_bridge/kernel_counters.h"

namespace gpuvp::bridge {

/// The caller chooses every device address, inside this window, so pointers are the same on every back end.
using DeviceAddress = std::uint64_t;
inline constexpr DeviceAddress device_window_start = 0x40'0000'0000;
inline constexpr DeviceAddress device_window_end = 0x100'0000'0000;
/// What cudaMalloc promises, and so what `Backend::map` may assume.
inline constexpr std::uint64_t allocation_alignment = 256;
/// The room that the caller keeps free for one module's variables.
inline constexpr Bytes module_variable_room = 1_GiB;

struct Dim3 {
  std::uint32_t x = 1, y = 1, z = 1;

  bool operator==(const Dim3&) const = default;
  constexpr std::uint64_t volume() const { return std::uint64_t{x} * y * z; }
};

/// A program's device code, as nvcc embedded it. Each part starts with a fatbin header.
struct ModuleImage {
  std::vector<std::byte> fatbin;
  /// With separable compilation, the fatbins of the objects that were linked. Only they hold PTX.
  std::vector<std::vector<std::byte>> linked_objects;
};

struct KernelParameter {
  std::uint32_t offset = 0;
  std::uint32_t size = 0;
};

struct KernelInfo {
  std::string name;  ///< mangled
  std::vector<KernelParameter> parameters;
  std::uint32_t registers = 0;  ///< per thread, from ptxas; 0 if the image holds no machine code
  Bytes static_shared;
  Bytes local;                    ///< per thread
  std::uint32_t max_threads = 0;  ///< from __launch_bounds__; 0 if it has none
};

/// A __device__ or __constant__ variable. It is read and written like any other mapped memory.
struct VariableInfo {
  std::string name;
  DeviceAddress address = 0;
  Bytes size;
};

enum class ModuleId : std::uint32_t {};

struct ModuleInfo {
  ModuleId id{};
  std::vector<KernelInfo> kernels;
  std::vector<VariableInfo> variables;
};

/// When a kernel counts as endless.
struct Watchdog {
  Time time = never;                                  ///< on a real GPU
  std::uint64_t instructions_per_block = UINT64_MAX;  ///< warp instructions, on the `cpu` back end
};

/// What `--check` asks for. Only the `cpu` back end can do it; another throws a RequestError.
struct Checks {
  bool races = false;          ///< in shared memory
  bool uninitialized = false;  ///< reads of memory that no transfer and no kernel has written

  bool operator==(const Checks&) const = default;
  constexpr bool any() const { return races || uninitialized; }
};

/// What cudaDeviceSetLimit sets. The defaults are CUDA's.
struct KernelLimits {
  Bytes stack = 1_KiB;  ///< for each thread
  Bytes printf_buffer{8650752};
  Bytes heap = 8_MiB;  ///< for malloc, all kernels together

  bool operator==(const KernelLimits&) const = default;
};

struct Launch {
  ModuleId module{};
  std::uint32_t kernel = 0;  ///< index into ModuleInfo::kernels
  Dim3 grid, block;
  Bytes dynamic_shared;
  std::vector<std::byte> arguments;  ///< laid out as KernelInfo::parameters says
  Watchdog watchdog;
  /// All blocks are resident at once, so they may wait for each other. The caller checks that they fit its GPU.
  bool cooperative = false;
  Checks checks;
  KernelLimits limits;
};

/// A kernel's time alone on a real card, as a profiler would report it: no launch or event overhead.
struct MeasuredTime {
  Time duration{};
  std::string card;
};

struct KernelFault {
  enum class Kind : std::uint8_t {
    illegal_address,
    misaligned_address,
    trap,
    assertion,
    watchdog,
    unsupported,
    failed_check,  ///< one of Checks
    other,
  };

  Kind kind = Kind::other;
  /// What follows "kernel NAME<<<...>>>, " in the message: `block (31,0), thread (15,3) read 4 bytes at ...`.
  std::string detail;
};

struct LaunchResult {
  std::variant<KernelCounters, MeasuredTime> cost;
  std::string standard_output;  ///< from printf
  std::string standard_error;   ///< from failed assertions
  std::optional<KernelFault> fault;
};

/// The back end cannot do this one request: an address is not mapped, a module has no PTX, memory has run out.
class RequestError : public Error {
 public:
  using Error::Error;
};

/// A replayed program has asked for something else than was recorded.
class Divergence : public Error {
 public:
  using Error::Error;
};

/// One simulated process's session with whatever computes its kernels. It knows what a kernel does and what that
/// costs alone, and nothing of simulated time. Calls take effect in order, and it never calls back.
///
/// A call may throw RequestError, UnavailableError (the session is lost) or Interrupted. After a kernel fault the
/// session, like a CUDA context, is good only for destroying.
class Backend {
 public:
  virtual ~Backend() = default;

  /// Makes `size` bytes of zeros appear. Ranges do not overlap, and memory that is never touched should cost little.
  /// A back end may put off finding the memory, so a later transfer or launch may be the call that runs out of it.
  virtual void map(DeviceAddress address, Bytes size) = 0;
  virtual void unmap(DeviceAddress address) = 0;

  // Each range is not empty, and lies within one mapping or variable.
  virtual void write(DeviceAddress to, std::span<const std::byte> bytes) = 0;
  virtual void read(DeviceAddress from, std::span<std::byte> bytes) = 0;
  virtual void copy(DeviceAddress to, DeviceAddress from, Bytes size) = 0;
  virtual void fill(DeviceAddress to, std::byte value, Bytes size) = 0;

  /// Maps and initialises the module's variables, in the `module_variable_room` that starts at `variables_at`.
  virtual ModuleInfo load(const ModuleImage& image, DeviceAddress variables_at) = 0;
  /// Runs the kernel, whole.
  virtual LaunchResult launch(const Launch& launch) = 0;

  // Only recording and replay need these. Streams interleave differently under another policy, but each keeps its
  // order.

  /// The calls between these two make up one copy, fill or launch of the stream with that label.
  virtual void begin_operation(std::uint64_t /*stream*/) {}
  virtual void end_operation() {}
  /// The host uses this mapping or variable too. As part of each launch, what the host has changed in it is written
  /// before, and all of it is read after.
  virtual void share_with_host(DeviceAddress /*address*/, Bytes /*size*/) {}
};

}  // namespace gpuvp::bridge
