#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "models/gpu/device/context_owner.h"
#include "models/gpu/device/executor.h"

namespace gpuvp::models {

/// The GPU's way out to the bus. Each call returns whether the bus took the access.
class DmaPort {
 public:
  virtual ~DmaPort() = default;

  virtual bool read(std::uint64_t address, std::span<std::byte> bytes) = 0;
  virtual bool write(std::uint64_t address, std::span<const std::byte> bytes) = 0;
};

/// DMA at one context's virtual addresses.
class ContextDma final : public HostMemory {
 public:
  ContextDma(DmaPort& port, ContextOwner& owner) : port_(port), owner_(owner) {}

  void read(std::uint64_t address, std::span<std::byte> bytes) override;
  void write(std::uint64_t address, std::span<const std::byte> bytes) override;

  template <class Value>
  void write_value(std::uint64_t address, const Value& value) {
    write(address, std::as_bytes(std::span(&value, 1)));
  }

 private:
  DmaPort& port_;
  ContextOwner& owner_;
};

}  // namespace gpuvp::models
