#include "gpu_bridge/cpu/cpu_backend.h"

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <cfenv>

#include "gpu_bridge/cpu/decode/kernel_builder.h"
#include "gpu_bridge/cpu/grid.h"
#include "gpu_bridge/module/description.h"
#include "gpu_bridge/module/fatbin.h"
#include "gpu_bridge/module/ptx_program.h"

namespace gpuvp::bridge {
namespace {

constexpr std::uint64_t most_threads_per_block = 1024;
constexpr Dim3 largest_grid = {INT32_MAX, 65535, 65535};
/// More than any card has. The caller holds a launch to the limit of its own card.
constexpr Bytes most_shared_per_block = 1_MiB;
constexpr std::uint64_t most_resident_warps = 1 << 15;

unsigned usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores)
                                                         : std::max(1U, std::thread::hardware_concurrency());
}

bool host_has_avx2() {
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
}

/// Kernels need IEEE's defaults, whatever the caller has set, and the caller gets its own settings back.
class DefaultFloatingPoint {
 public:
  DefaultFloatingPoint() {
    std::fegetenv(&callers_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatingPoint(const DefaultFloatingPoint&) = delete;
  ~DefaultFloatingPoint() { std::fesetenv(&callers_); }

 private:
  std::fenv_t callers_{};
};

bool fits(Dim3 size, Dim3 limit) {
  return size.x <= limit.x && size.y <= limit.y && size.z <= limit.z && size.volume() > 0;
}

void check_launch(const Launch& launch, const cpu::Kernel& kernel) {
  if (!fits(launch.grid, largest_grid) || !fits(launch.block, {1024, 1024, 64}) ||
      launch.block.volume() > most_threads_per_block) {
    throw RequestError(fmt::format("no GPU can launch ({},{},{}) blocks of ({},{},{}) threads", launch.grid.x,
                                   launch.grid.y, launch.grid.z, launch.block.x, launch.block.y, launch.block.z));
  }
  if (launch.dynamic_shared > most_shared_per_block ||
      kernel.static_shared > most_shared_per_block.count - launch.dynamic_shared.count) {
    throw RequestError("no GPU has that much shared memory for a block");
  }
  if (launch.cooperative &&
      launch.grid.volume() > most_resident_warps / divide_up(launch.block.volume(), cpu::warp_size)) {
    throw RequestError("no GPU can hold all blocks of that cooperative launch at once");
  }
  if (launch.arguments.size() < kernel.parameter_bytes) {
    throw RequestError(fmt::format("the kernel takes {} bytes of arguments, but was given {}", kernel.parameter_bytes,
                                   launch.arguments.size()));
  }
}

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(const CpuOptions& options) : options_(options) {
    if (options_.host_threads == 0) options_.host_threads = usable_cores();
    options_.use_avx2 = options_.use_avx2 && host_has_avx2();
  }

  void map(DeviceAddress address, Bytes size) override { memory_.map(address, size); }
  void unmap(DeviceAddress address) override { memory_.unmap(address); }

  void write(DeviceAddress to, std::span<const std::byte> bytes) override {
    // std::ranges::copy would go byte by byte, since one side is const.
    std::copy_n(bytes.data(), bytes.size(), memory_.for_writing(to, {bytes.size()}));
  }
  void read(DeviceAddress from, std::span<std::byte> bytes) override {
    std::copy_n(memory_.for_reading(from, {bytes.size()}), bytes.size(), bytes.begin());
  }
  void copy(DeviceAddress to, DeviceAddress from, Bytes size) override { memory_.copy(to, from, size); }
  void fill(DeviceAddress to, std::byte value, Bytes size) override { memory_.fill(to, value, size); }

  ModuleInfo load(const ModuleImage& image, DeviceAddress variables_at) override;
  LaunchResult launch(const Launch& launch) override;

 private:
  struct LoadedKernel {
    const ptx::Symbol* symbol = nullptr;
    std::optional<cpu::Kernel> decoded;  ///< from its first launch on
  };

  struct Module {
    std::unique_ptr<ptx::Program> program;
    std::vector<LoadedKernel> kernels;
  };

  CpuOptions options_;
  cpu::DeviceMemory memory_;
  std::vector<Module> modules_;
};

ModuleInfo CpuBackend::load(const ModuleImage& image, DeviceAddress variables_at) {
  DeviceCode code = unpack(image);
  Module module{std::make_unique<ptx::Program>(std::move(code.ptx), variables_at)};
  if (module.program->is_empty() && !code.cubins.empty()) {
    throw RequestError(
        "the program holds machine code but no PTX, which the cpu back end needs. Build all of it so: gpuvp cc -O2 "
        "FILE.cu");
  }
  const ModuleDescription description = describe_module(*module.program, std::move(code.cubins));
  for (const ModuleVariable& variable : description.variables) {
    cpu::Mapping& mapping = memory_.map(variable.info.address, variable.info.size);
    mapping.variable = variable.info.name;
    mapping.is_constant = variable.is_constant;
    mapping.written.add_all();
    write(variable.info.address, variable.initial_bytes);
  }
  for (const ptx::Symbol* symbol : module.program->functions()) {
    if (symbol->function->is_kernel) module.kernels.push_back({symbol});
  }
  modules_.push_back(std::move(module));
  return description.info(static_cast<ModuleId>(modules_.size() - 1));
}

LaunchResult CpuBackend::launch(const Launch& launch) {
  const auto number = static_cast<std::size_t>(launch.module);
  if (number >= modules_.size() || launch.kernel >= modules_[number].kernels.size()) {
    throw RequestError(fmt::format("there is no kernel {} in module {}", launch.kernel, number));
  }
  const DefaultFloatingPoint floating_point;
  LoadedKernel& kernel = modules_[number].kernels[launch.kernel];
  if (!kernel.decoded)
    kernel.decoded = cpu::decode_kernel(*modules_[number].program, *kernel.symbol, options_.use_avx2);
  check_launch(launch, *kernel.decoded);
  if (!launch.checks.uninitialized) memory_.stop_noting_writes();
  if (launch.cooperative) memory_.fill(cpu::DeviceMemory::workspace_start, {}, cpu::DeviceMemory::workspace_size);
  return cpu::Grid(*kernel.decoded, launch, memory_, options_).run();
}

}  // namespace

std::unique_ptr<Backend> make_cpu_backend(const CpuOptions& options) { return std::make_unique<CpuBackend>(options); }

}  // namespace gpuvp::bridge
