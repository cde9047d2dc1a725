#include "gpu_bridge/cuda/driver.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <array>
#include <cstdlib>

#include "base/error.h"

namespace gpuvp::bridge::cuda {
namespace {

Api open_library() {
  void* library = ::dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw UnavailableError("the NVIDIA driver (libcuda.so.1) is not installed");

  const auto bind = [&]<class Pointer>(Pointer& function, const char* symbol) {
    function = reinterpret_cast<Pointer>(::dlsym(library, symbol));
    if (function == nullptr) throw UnavailableError(fmt::format("the NVIDIA driver is too old: it lacks {}", symbol));
  };
  Api api{};
  bind(api.init, "cuInit");
  bind(api.error_name, "cuGetErrorName");
  bind(api.error_text, "cuGetErrorString");
  bind(api.count_devices, "cuDeviceGetCount");
  bind(api.get_device, "cuDeviceGet");
  bind(api.device_name, "cuDeviceGetName");
  bind(api.device_uuid, "cuDeviceGetUuid");
  bind(api.device_memory, "cuDeviceTotalMem_v2");
  bind(api.device_attribute, "cuDeviceGetAttribute");
  bind(api.retain_context, "cuDevicePrimaryCtxRetain");
  bind(api.set_context, "cuCtxSetCurrent");
  bind(api.synchronize, "cuCtxSynchronize");
  bind(api.get_limit, "cuCtxGetLimit");
  bind(api.set_limit, "cuCtxSetLimit");
  bind(api.memory_info, "cuMemGetInfo_v2");
  bind(api.granularity, "cuMemGetAllocationGranularity");
  bind(api.reserve_addresses, "cuMemAddressReserve");
  bind(api.create_memory, "cuMemCreate");
  bind(api.release_memory, "cuMemRelease");
  bind(api.map_memory, "cuMemMap");
  bind(api.unmap_memory, "cuMemUnmap");
  bind(api.set_access, "cuMemSetAccess");
  bind(api.allocate_on_host, "cuMemHostAlloc");
  bind(api.pin_on_host, "cuMemHostRegister_v2");
  bind(api.copy_to_device, "cuMemcpyHtoD_v2");
  bind(api.copy_to_host, "cuMemcpyDtoH_v2");
  bind(api.copy_on_device, "cuMemcpyDtoD_v2");
  bind(api.fill, "cuMemsetD8_v2");
  bind(api.load_module, "cuModuleLoadDataEx");
  bind(api.get_function, "cuModuleGetFunction");
  bind(api.get_variable, "cuModuleGetGlobal_v2");
  bind(api.get_function_attribute, "cuFuncGetAttribute");
  bind(api.set_function_attribute, "cuFuncSetAttribute");
  bind(api.create_linker, "cuLinkCreate_v2");
  bind(api.add_to_link, "cuLinkAddData_v2");
  bind(api.complete_link, "cuLinkComplete");
  bind(api.destroy_linker, "cuLinkDestroy");
  bind(api.launch, "cuLaunchKernel");
  bind(api.launch_cooperative, "cuLaunchCooperativeKernel");
  bind(api.create_event, "cuEventCreate");
  bind(api.record_event, "cuEventRecord");
  bind(api.query_event, "cuEventQuery");
  bind(api.milliseconds_between, "cuEventElapsedTime");
  return api;
}

}  // namespace

Driver::Driver(int ordinal) : Api(open_library()) {
  // Either would put the driver's own work between the two events that time a kernel.
  ::setenv("CUDA_MODULE_LOADING", "EAGER", 1);
  ::unsetenv("CUDA_LAUNCH_BLOCKING");

  const Status status = init(0);
  if (status == Status::stub_library) throw UnavailableError("libcuda.so.1 is the Toolkit's stub, and no driver");
  if (status == Status::no_device) throw UnavailableError("the NVIDIA driver finds no card that it may use");
  if (status != Status::success) throw UnavailableError("the NVIDIA driver does not start: " + describe(status));

  check(get_device(&device_, ordinal), "show itself");
  std::array<char, 256> name{};
  check(device_name(name.data(), name.size() - 1, device_), "give its name");
  card_ = name.data();

  int can_choose_addresses = 0;
  check(device_attribute(&can_choose_addresses, DeviceAttribute::virtual_memory_management, device_),
        "list its features");
  if (can_choose_addresses == 0) throw UnavailableError(card_ + " lacks virtual memory management, which gpuvp needs");
}

std::string Driver::card_id() const {
  Uuid uuid{};
  check(device_uuid(&uuid, device_), "give its UUID");
  std::string id;
  for (const unsigned char byte : uuid.bytes) id += fmt::format("{:02x}", byte);
  return id;
}

Bytes Driver::card_memory() const {
  std::size_t size = 0;
  check(device_memory(&size, device_), "give the size of its memory");
  return {size};
}

int Driver::card_count() const {
  int count = 0;
  check(count_devices(&count), "count its cards");
  return count;
}

std::string Driver::describe(Status status) const {
  const char* name = nullptr;
  const char* text = nullptr;
  if (error_name(status, &name) != Status::success || error_text(status, &text) != Status::success) {
    return fmt::format("CUDA error {}", static_cast<int>(status));
  }
  return fmt::format("{} ({})", text, name);
}

void Driver::check(Status status, std::string_view action) const {
  if (status != Status::success)
    throw UnavailableError(fmt::format("the GPU failed to {}: {}", action, describe(status)));
}

}  // namespace gpuvp::bridge::cuda
