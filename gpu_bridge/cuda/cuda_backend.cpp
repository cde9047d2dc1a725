#include "gpu_bridge/cuda/cuda_backend.h"

#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <mutex>

#include "gpu_bridge/cuda/captured_output.h"
#include "gpu_bridge/cuda/device_window.h"
#include "gpu_bridge/cuda/kernel_timer.h"
#include "gpu_bridge/cuda/loaded_module.h"

namespace gpuvp::bridge {
namespace {

using namespace cuda;

/// Throws if the status is the card's fault rather than the kernel's.
KernelFault fault_of(const Driver& driver, Status status, Time limit) {
  using enum KernelFault::Kind;
  const auto located = [](std::string_view what) {
    return fmt::format("a thread {}. The card does not say which; --backend cpu does", what);
  };
  switch (status) {
    case Status::not_ready:
      return {watchdog, fmt::format("still running after {}, when the watchdog stopped it", to_text(limit))};
    case Status::launch_timeout:
      return {watchdog, "stopped by the driver, which limits kernels on a card that drives a display"};
    case Status::illegal_address:
    case Status::invalid_address_space:
      return {illegal_address, located("used an illegal address")};
    case Status::misaligned_address:
      return {misaligned_address, located("used a misaligned address")};
    case Status::assertion:
      return {assertion, "an assertion failed"};
    case Status::launch_failed:
    case Status::illegal_instruction:
      return {trap, located("trapped")};
    case Status::stack_error:
      return {other, located("overflowed its stack")};
    case Status::invalid_program_counter:
      return {other, located("called an address that is no function")};
    default:
      throw UnavailableError("the GPU failed to run a kernel: " + driver.describe(status));
  }
}

class CudaBackend : public Backend {
 public:
  CudaBackend(const Driver& driver, CardLock& lock) : driver_(driver), lock_(lock) {}

  void map(DeviceAddress address, Bytes size) override { memory_.map(address, size); }

  void unmap(DeviceAddress address) override {
    const std::lock_guard turn(lock_);
    memory_.unmap(address);
  }

  void write(DeviceAddress to, std::span<const std::byte> bytes) override {
    const std::lock_guard turn(lock_);
    memory_.use(to, {bytes.size()});
    finish(driver_.copy_to_device(to, bytes.data(), bytes.size()), "take data");
  }

  void read(DeviceAddress from, std::span<std::byte> bytes) override {
    const std::lock_guard turn(lock_);
    memory_.use(from, {bytes.size()});
    finish(driver_.copy_to_host(bytes.data(), from, bytes.size()), "hand data back");
  }

  void copy(DeviceAddress to, DeviceAddress from, Bytes size) override {
    const std::lock_guard turn(lock_);
    memory_.use(to, size);
    memory_.use(from, size);
    finish(driver_.copy_on_device(to, from, size.count), "copy memory");
  }

  void fill(DeviceAddress to, std::byte value, Bytes size) override {
    const std::lock_guard turn(lock_);
    memory_.use(to, size);
    finish(driver_.fill(to, std::to_integer<unsigned char>(value), size.count), "fill memory");
  }

  ModuleInfo load(const ModuleImage& image, DeviceAddress variables_at) override {
    ModuleDescription description = describe_module(image, variables_at);
    const std::lock_guard turn(lock_);
    LoadedModule module(driver_, image, std::move(description));
    for (const ModuleVariable& variable : module.description().variables) {
      if (variable.info.size.count == 0) continue;
      memory_.map(variable.info.address, variable.info.size);
      memory_.use(variable.info.address, variable.info.size);
    }
    module.initialize_variables();
    finish(Status::success, "load a module");
    modules_.push_back(std::move(module));
    return modules_.back().description().info(static_cast<ModuleId>(modules_.size() - 1));
  }

  LaunchResult launch(const Launch& launch) override {
    if (launch.checks.any()) throw RequestError("--check needs the cpu back end, and this is cuda");
    const LoadedModule& module = module_of(launch);
    const KernelInfo& kernel = module.description().kernels[launch.kernel];
    std::vector<std::byte> arguments = launch.arguments;
    std::vector<void*> pointers = pointers_into(arguments, kernel);

    std::unique_lock turn(lock_);
    memory_.use_all();
    set_limit(Limit::stack_bytes, limits_.stack, launch.limits.stack, "a stack");
    set_limit(Limit::printf_buffer_bytes, limits_.printf_buffer, launch.limits.printf_buffer, "a printf buffer");
    set_limit(Limit::heap_bytes, limits_.heap, launch.limits.heap, "a heap");
    const Function function = module.function(launch.kernel);
    allow_dynamic_shared(function, launch.dynamic_shared);
    module.before_launch(kernel, arguments);
    const KernelRun run =
        timer_.run({function, launch.grid, launch.block, static_cast<unsigned>(launch.dynamic_shared.count),
                    pointers.data(), launch.cooperative},
                   launch.watchdog.time);

    LaunchResult result{MeasuredTime{run.duration, driver_.card()}, standard_output_.take(), standard_error_.take()};
    if (run.status == Status::success) {
      module.after_launch();
      finish(Status::success, "copy a variable");
    } else {
      result.fault = fault_of(driver_, run.status, launch.watchdog.time);
      turn.release();  // the card may be busy until this process ends
    }
    return result;
  }

 private:
  /// Waits for the card, so that nothing runs on into another worker's turn.
  void finish(Status status, std::string_view action) const {
    driver_.check(status, action);
    driver_.check(driver_.synchronize(), action);
  }

  const LoadedModule& module_of(const Launch& launch) const {
    const auto index = static_cast<std::size_t>(launch.module);
    if (index >= modules_.size() || launch.kernel >= modules_[index].description().kernels.size()) {
      throw RequestError(fmt::format("there is no kernel {} in module {}", launch.kernel, index));
    }
    return modules_[index];
  }

  static std::vector<void*> pointers_into(std::span<std::byte> arguments, const KernelInfo& kernel) {
    std::vector<void*> pointers;
    for (const KernelParameter& parameter : kernel.parameters) {
      if (std::uint64_t{parameter.offset} + parameter.size > arguments.size()) {
        throw RequestError(
            fmt::format("kernel {} takes more than {} bytes of arguments", kernel.name, arguments.size()));
      }
      pointers.push_back(arguments.data() + parameter.offset);
    }
    return pointers;
  }

  void set_limit(Limit limit, Bytes& current, Bytes wanted, std::string_view what) const {
    if (wanted == current) return;
    if (const Status status = driver_.set_limit(limit, wanted.count); status != Status::success) {
      throw RequestError(fmt::format("the real GPU ({}) refuses {} of {}: {}", driver_.card(), what, to_text(wanted),
                                     driver_.describe(status)));
    }
    current = wanted;
  }

  /// The simulated runtime has checked the program's own opt-in to more than 48 KiB.
  void allow_dynamic_shared(Function function, Bytes size) const {
    constexpr auto attribute = FunctionAttribute::max_dynamic_shared_bytes;
    int allowed = 0;
    driver_.check(driver_.get_function_attribute(&allowed, attribute, function), "describe a kernel");
    if (size.count <= static_cast<std::uint64_t>(allowed)) return;
    if (size.count > INT_MAX ||
        driver_.set_function_attribute(function, attribute, static_cast<int>(size.count)) != Status::success) {
      throw RequestError(
          fmt::format("the real GPU ({}) cannot give a block {} of dynamic shared memory. Use --backend cpu",
                      driver_.card(), to_text(size)));
    }
  }

  const Driver& driver_;
  CardLock& lock_;
  CapturedOutput standard_output_{stdout}, standard_error_{stderr};
  DeviceWindow window_{driver_};
  DeviceMemory memory_{window_};
  KernelTimer timer_{driver_};
  KernelLimits limits_;
  std::vector<LoadedModule> modules_;
};

}  // namespace

std::unique_ptr<Backend> make_cuda_backend(const Driver& driver, CardLock& lock, std::span<std::byte> staging) {
  const std::lock_guard turn(lock);  // setting up is work for the card too
  Context context = nullptr;
  driver.check(driver.retain_context(&context, driver.device()), "make a context");
  driver.check(driver.set_context(context), "make a context");
  driver.pin_on_host(staging.data(), staging.size(), 0);  // if this fails, copies are only slower
  return std::make_unique<CudaBackend>(driver, lock);
}

}  // namespace gpuvp::bridge
