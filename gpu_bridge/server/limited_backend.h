#pragma once

#include <map>
#include <memory>

#include "gpu_bridge/backend.h"
#include "gpu_bridge/server/limits.h"

namespace gpuvp::bridge {

/// Holds a session to a server's limits. One that wants too much memory is lost, with an UnavailableError. Were the
/// request only refused, the program would see cudaMalloc fail, and do something else than it does on another back end.
class LimitedBackend : public Backend {
 public:
  LimitedBackend(std::unique_ptr<Backend> inner, MemoryAccount& account, std::size_t slot)
      : inner_(std::move(inner)), account_(account), held_(account.slots.at(slot)) {}

  void map(DeviceAddress address, Bytes size) override;
  void unmap(DeviceAddress address) override;
  void write(DeviceAddress to, std::span<const std::byte> bytes) override { inner_->write(to, bytes); }
  void read(DeviceAddress from, std::span<std::byte> bytes) override { inner_->read(from, bytes); }
  void copy(DeviceAddress to, DeviceAddress from, Bytes size) override { inner_->copy(to, from, size); }
  void fill(DeviceAddress to, std::byte value, Bytes size) override { inner_->fill(to, value, size); }
  ModuleInfo load(const ModuleImage& image, DeviceAddress variables_at) override;
  LaunchResult launch(const Launch& launch) override;

 private:
  void charge(Bytes size);
  void charge_growth(Bytes& largest, Bytes size);

  std::unique_ptr<Backend> inner_;
  MemoryAccount& account_;
  std::atomic<std::uint64_t>& held_;
  std::map<DeviceAddress, Bytes> mappings_;
  KernelLimits limits_;  // the largest so far; the defaults come with a session
};

}  // namespace gpuvp::bridge
