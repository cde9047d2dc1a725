#include "platform/guest/cuda/allocations.h"

#include <sys/mman.h>

namespace gpuvp::guest {
namespace {

using Kind = Allocation::Kind;

constexpr std::uint64_t mapping_alignment = 256;

void map_on_device(Context& context, abi::Range range, std::uint64_t host) {
  require(context.request(abi::Map{.range = range, .host = host}) == abi::Status::done, cudaErrorMemoryAllocation);
}

void map_on_host(std::uint64_t address, std::uint64_t size) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
  require(::mmap(pointer_to(address), size, PROT_READ | PROT_WRITE, flags, -1, 0) != MAP_FAILED,
          cudaErrorMemoryAllocation);
}

void unmap_on_device(const Allocation& allocation) {
  if (allocation.device_address == 0) return;
  allocation.context->request(abi::Unmap{.address = round_down(allocation.device_address, mapping_alignment)});
}

}  // namespace

Allocation* Allocations::find(std::uint64_t address) {
  const auto after = by_address_.upper_bound(address);
  if (after == by_address_.begin()) return nullptr;
  Allocation& allocation = std::prev(after)->second;
  return address - allocation.address < allocation.size ? &allocation : nullptr;
}

std::uint64_t Allocations::reserve(Context& context, Kind kind, std::uint64_t size) {
  const std::uint64_t address = device_only_.take(size, AddressPicker::Start::as_if_packed);
  by_address_[address] = {kind, address, size, &context};
  return address;
}

bool Allocations::map(std::uint64_t address) {
  Allocation& allocation = result(find(address));
  if (allocation.device_address != 0) return false;
  map_on_device(*allocation.context, {address, allocation.size}, 0);
  allocation.device_address = address;
  return true;
}

bool Allocations::unmap(std::uint64_t address) {
  Allocation& allocation = result(find(address));
  unmap_on_device(allocation);
  return std::exchange(allocation.device_address, 0) != 0;
}

std::uint64_t Allocations::allocate_on_host(Context& context, Kind kind, std::uint64_t size, unsigned flags) {
  const std::uint64_t address = host_visible_.take(size);
  const Allocation allocation{kind, address, size, &context, flags, kind == Kind::managed ? address : 0};
  try {
    map_on_host(address, size);
    if (kind == Kind::managed) map_on_device(context, {address, size}, address);
  } catch (const CudaError&) {
    give_back(allocation);
    throw;
  }
  by_address_[address] = allocation;
  return address;
}

void Allocations::register_host(Context& context, std::uint64_t address, std::uint64_t size, unsigned flags) {
  const auto next = by_address_.upper_bound(address);
  const Allocation* overlapped = find(address);
  if (overlapped == nullptr && next != by_address_.end() && next->first - address < size) overlapped = &next->second;
  if (overlapped != nullptr) {
    throw CudaError{overlapped->kind == Kind::registered ? cudaErrorHostMemoryAlreadyRegistered
                                                         : cudaErrorInvalidValue};
  }
  by_address_[address] = {Kind::registered, address, size, &context, flags};
}

void Allocations::add_variable(Context& context, abi::Range range, bool managed) {
  if (managed) map_on_device(context, range, range.address);
  by_address_[range.address] = {
      managed ? Kind::managed_variable : Kind::variable, range.address, range.size, &context, 0, range.address};
}

std::uint64_t Allocations::take_module_room(bool host_visible) {
  const std::uint64_t room =
      host_visible ? host_visible_.take(abi::module_variable_room) : take_unmapped(abi::module_variable_room);
  if (host_visible) map_on_host(room, abi::module_variable_room);
  return room;
}

std::uint64_t Allocations::show_to_device(Allocation& allocation, std::uint64_t address) {
  if (allocation.device_address == 0) {
    // Registered memory lies outside the device window, so it gets a second address, equally aligned.
    const std::uint64_t lead = allocation.address % mapping_alignment, size = lead + allocation.size;
    const std::uint64_t start = allocation.kind == Kind::registered ? take_unmapped(size) : allocation.address;
    map_on_device(*allocation.context, {start, size}, allocation.address - lead);
    allocation.device_address = start + lead;
  }
  return allocation.device_address + (address - allocation.address);
}

void Allocations::release(std::uint64_t address) {
  const auto entry = by_address_.extract(address);
  require(!entry.empty());
  unmap_on_device(entry.mapped());
  give_back(entry.mapped());
}

void Allocations::release_after(std::uint64_t address, const Mark& mark) {
  const auto entry = by_address_.extract(address);
  require(!entry.empty());
  give_back(entry.mapped());
  leaving_.emplace_back(mark, entry.mapped());
}

std::vector<Mark> Allocations::release_due() {
  std::vector<Mark> awaited;
  for (const auto& [mark, allocation] : std::exchange(leaving_, {})) {
    if (mark.reached()) {
      unmap_on_device(allocation);
    } else {
      leaving_.emplace_back(mark, allocation);
      awaited.push_back(mark);
    }
  }
  return awaited;
}

std::vector<Mark> Allocations::obstacles_to(abi::Range range) const {
  std::vector<Mark> marks;
  for (const auto& [mark, old] : leaving_) {
    if (old.address < range.address + range.size && range.address < old.address + old.size) marks.push_back(mark);
  }
  return marks;
}

void Allocations::forget(const Context& context) {
  std::erase_if(by_address_, [&](const auto& entry) {
    if (entry.second.context == &context) give_back(entry.second);
    return entry.second.context == &context;
  });
  std::erase_if(leaving_, [&](const auto& entry) { return entry.second.context == &context; });
}

std::uint64_t Allocations::take_unmapped(std::uint64_t size) {
  const std::uint64_t address = device_only_.take(size);
  if (obstacles_to({address, size}).empty()) return address;
  const std::uint64_t next = take_unmapped(size);
  device_only_.give_back(address);
  return next;
}

void Allocations::give_back(const Allocation& allocation) {
  if (allocation.kind == Kind::pinned || allocation.kind == Kind::managed) {
    ::munmap(pointer_to(allocation.address), allocation.size);
    host_visible_.give_back(allocation.address);
  } else if (allocation.kind == Kind::registered) {
    device_only_.give_back(allocation.device_address);
  } else if (allocation.kind == Kind::device || allocation.kind == Kind::graph) {
    device_only_.give_back(allocation.address);
  }
  if (allocation.pool) allocation.pool->used -= allocation.size;
}

}  // namespace gpuvp::guest
