#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <vector>

#include "gpu_bridge/backend.h"

namespace gpuvp::tests {

/// Real memory, and one module with one kernel, which does what the test says.
class FakeBackend : public bridge::Backend {
 public:
  using Kernel = std::function<bridge::LaunchResult(FakeBackend&, const bridge::Launch&)>;
  static constexpr std::string_view kernel_name = "_Z4blurILi3EEvi";

  explicit FakeBackend(const Kernel& kernel) : kernel_(kernel) {}

  std::span<std::byte> at(bridge::DeviceAddress address, std::size_t size) {
    auto after = memory_.upper_bound(address);
    if (after == memory_.begin()) throw bridge::RequestError("not mapped");
    auto& [start, bytes] = *--after;
    if (size > bytes.size() || address - start > bytes.size() - size) throw bridge::RequestError("not mapped");
    return std::span(bytes).subspan(address - start, size);
  }

  void map(bridge::DeviceAddress address, Bytes size) override {
    if (size > 64_MiB) throw bridge::RequestError("out of memory");
    memory_[address].resize(size.count);
  }
  void unmap(bridge::DeviceAddress address) override { memory_.erase(address); }
  void write(bridge::DeviceAddress to, std::span<const std::byte> bytes) override {
    std::ranges::copy(bytes, at(to, bytes.size()).begin());
  }
  void read(bridge::DeviceAddress from, std::span<std::byte> bytes) override {
    std::ranges::copy(at(from, bytes.size()), bytes.begin());
  }
  void copy(bridge::DeviceAddress to, bridge::DeviceAddress from, Bytes size) override {
    write(to, at(from, size.count));
  }
  void fill(bridge::DeviceAddress to, std::byte value, Bytes size) override {
    std::ranges::fill(at(to, size.count), value);
  }

  bridge::ModuleInfo load(const bridge::ModuleImage& image, bridge::DeviceAddress /*variables_at*/) override {
    if (image.fatbin.empty()) throw bridge::RequestError("it has no PTX");
    return {.kernels = {{.name = std::string(kernel_name), .parameters = {{0, 4}}, .registers = 32}}};
  }
  bridge::LaunchResult launch(const bridge::Launch& launch) override { return kernel_(*this, launch); }

 private:
  const Kernel& kernel_;
  std::map<bridge::DeviceAddress, std::vector<std::byte>> memory_;
};

}  // namespace gpuvp::tests
