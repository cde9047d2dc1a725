#include "models/gpu/device/dma.h"

#include <fmt/core.h>

#include <algorithm>
#include <type_traits>

namespace gpuvp::models {
namespace {

template <class Byte, class Transfer>
void in_bus_ranges(ContextOwner& owner, std::uint64_t address, std::span<Byte> bytes, Transfer transfer) {
  constexpr bool writing = std::is_const_v<Byte>;
  while (!bytes.empty()) {
    const std::optional<BusRange> range = owner.translate(address, {bytes.size()}, writing);
    const std::size_t size = range ? std::min(range->size.count, bytes.size()) : 0;
    if (size == 0 || !transfer(range->address, bytes.first(size))) {
      throw ContextFault(abi::Fault::illegal_address,
                         fmt::format("the GPU could not {} host memory at {:#x}. Was it freed, or is it smaller than "
                                     "a copy says?",
                                     writing ? "write" : "read", address));
    }
    address += size;
    bytes = bytes.subspan(size);
  }
}

}  // namespace

void ContextDma::read(std::uint64_t address, std::span<std::byte> bytes) {
  in_bus_ranges(owner_, address, bytes, [&](std::uint64_t at, auto part) { return port_.read(at, part); });
}

void ContextDma::write(std::uint64_t address, std::span<const std::byte> bytes) {
  in_bus_ranges(owner_, address, bytes, [&](std::uint64_t at, auto part) { return port_.write(at, part); });
}

}  // namespace gpuvp::models
