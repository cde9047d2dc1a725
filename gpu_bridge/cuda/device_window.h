#pragma once

#include "gpu_bridge/cuda/device_memory.h"
#include "gpu_bridge/cuda/driver.h"

namespace gpuvp::bridge::cuda {

/// gpuvp's device window, reserved on the real card at its own fixed address.
class DeviceWindow : public CardMemory {
 public:
  explicit DeviceWindow(const Driver& driver);

  std::uint64_t granule() const override { return granule_; }
  void back(AddressRange granules) override;
  void release(AddressRange granules) override;
  void zero(AddressRange range) override;

 private:
  RequestError out_of_memory(Bytes wanted) const;

  const Driver& driver_;
  AllocationProperties properties_;
  std::size_t granule_ = 0;
};

}  // namespace gpuvp::bridge::cuda
