#include "gpu_bridge/cuda/device_window.h"

#include <fmt/core.h>

namespace gpuvp::bridge::cuda {

DeviceWindow::DeviceWindow(const Driver& driver) : driver_(driver), properties_{.location{.device = driver.device()}} {
  driver_.check(driver_.granularity(&granule_, &properties_, 0), "give its page size");
  Address start = 0;
  driver_.check(driver_.reserve_addresses(&start, device_window_end - device_window_start, 0, device_window_start, 0),
                "reserve addresses for the program's memory (is `ulimit -v` set?)");
  if (start != device_window_start) {
    throw UnavailableError(
        fmt::format("the GPU's driver cannot put the program's memory at {:#x}, where gpuvp needs it. "
                    "Use --backend cpu",
                    device_window_start));
  }
}

void DeviceWindow::back(AddressRange granules) {
  const auto check = [&](Status status) {
    if (status == Status::out_of_memory) throw out_of_memory({granules.size()});
    driver_.check(status, "map memory");
  };
  PhysicalMemory memory = 0;
  check(driver_.create_memory(&memory, granules.size(), &properties_, 0));
  const Status mapped = driver_.map_memory(granules.start, granules.size(), 0, memory, 0);
  driver_.release_memory(memory);  // from here on it lasts as long as it is mapped
  check(mapped);

  const MemoryAccess access{.location = properties_.location};
  const Status accessible = driver_.set_access(granules.start, granules.size(), &access, 1);
  if (accessible != Status::success) release(granules);
  check(accessible);
  zero(granules);  // a kernel can read all of a granule, and the driver does not promise that it is clean
}

void DeviceWindow::release(AddressRange granules) {
  driver_.check(driver_.unmap_memory(granules.start, granules.size()), "unmap memory");
}

void DeviceWindow::zero(AddressRange range) {
  driver_.check(driver_.fill(range.start, 0, range.size()), "clear memory");
  driver_.check(driver_.synchronize(), "clear memory");
}

RequestError DeviceWindow::out_of_memory(Bytes wanted) const {
  std::size_t free = 0, total = 0;
  driver_.memory_info(&free, &total);
  return RequestError(fmt::format(
      "the real GPU ({}) has run out of memory: {} more are needed, and {} of its {} are free. It has to hold all "
      "tenants at once, whichever simulated GPUs they are on. Use a larger card, or --backend cpu",
      driver_.card(), to_text(wanted), to_text(Bytes{free}), to_text(Bytes{total})));
}

}  // namespace gpuvp::bridge::cuda
