#include "platform/os/process/process_memory.h"

#include <algorithm>
#include <cstring>

#include "platform/os/errno_error.h"
#include "platform/os/process/layout.h"

namespace gpuvp::platform {

using models::Access;
using models::page_size;
using models::Region;

void ProcessMemory::map(std::uint64_t address, std::uint64_t size, models::Permissions permissions) {
  const std::optional<std::uint64_t> physical = physical_.allocate(size);
  if (!physical) throw ErrnoError(ENOMEM);
  unmap(address, size);
  space_->map({address, size, *physical, permissions});
}

void ProcessMemory::map_device(std::uint64_t address, std::uint64_t size, std::uint64_t bus_address,
                               models::Permissions permissions) {
  space_->map({address, size, bus_address, permissions, true});
}

void ProcessMemory::unmap(std::uint64_t address, std::uint64_t size) {
  for (const Region& region : space_->unmap(address, size)) {
    if (!region.device) physical_.free(region.physical, region.size);
  }
}

void ProcessMemory::require_mapped(std::uint64_t address, std::uint64_t size) const {
  std::uint64_t mapped = 0;
  for (const Region& region : pages().within(address, size)) mapped += region.device ? 0 : region.size;
  if (mapped != size) throw ErrnoError(ENOMEM);
}

void ProcessMemory::protect(std::uint64_t address, std::uint64_t size, models::Permissions permissions) {
  require_mapped(address, size);
  for (Region region : space_->unmap(address, size)) {
    region.permissions = permissions;
    space_->map(region);
  }
}

void ProcessMemory::move(std::uint64_t address, std::uint64_t size, std::uint64_t destination) {
  require_mapped(address, size);
  for (Region region : space_->unmap(address, size)) {
    region.start += destination - address;
    space_->map(region);
  }
}

void ProcessMemory::zero_writable(std::uint64_t address, std::uint64_t size) {
  require_mapped(address, size);
  for (const Region& region : pages().within(address, size)) {
    if (region.permissions.write) physical_.zero(region.physical, region.size);
  }
}

std::uint64_t ProcessMemory::find_room(std::uint64_t size) const {
  const std::optional<std::uint64_t> gap = pages().find_gap(size, layout::heap_end, layout::mappings_end);
  if (!gap) throw ErrnoError(ENOMEM);
  return *gap;
}

void ProcessMemory::release() {
  unmap(0, UINT64_MAX);
  space_.reset();
}

std::uint64_t ProcessMemory::set_heap_end(std::uint64_t wanted) {
  if (wanted < heap_start_ || wanted > layout::heap_end) return heap_end_;
  const std::uint64_t old_top = round_up(heap_end_, page_size);
  const std::uint64_t new_top = round_up(wanted, page_size);
  if (new_top > old_top) {
    const std::optional<std::uint64_t> physical =
        pages().within(old_top, new_top - old_top).empty() ? physical_.allocate(new_top - old_top) : std::nullopt;
    if (!physical) return heap_end_;
    space_->map({old_top, new_top - old_top, *physical, models::read_write});
  } else {
    unmap(new_top, old_top - new_top);
  }
  return heap_end_ = wanted;
}

std::optional<Region> ProcessMemory::usable(std::uint64_t address, std::uint64_t size, Access access) const {
  const Region* region = space_ ? pages().find(address) : nullptr;
  if (region == nullptr || region->device || !region->permissions.allow(access)) return std::nullopt;
  return Region{address, std::min(size, region->end() - address), region->physical_of(address), region->permissions};
}

std::vector<std::span<std::byte>> ProcessMemory::pieces(std::uint64_t address, std::uint64_t size,
                                                        Access access) const {
  std::vector<std::span<std::byte>> found;
  while (size > 0) {
    const std::optional<Region> part = usable(address, size, access);
    if (!part) throw ErrnoError(EFAULT);
    found.push_back(physical_.bytes(part->physical, part->size));
    address += part->size;
    size -= part->size;
  }
  return found;
}

void ProcessMemory::read(std::uint64_t address, std::span<std::byte> bytes) const {
  for (const std::span<std::byte> piece : pieces(address, bytes.size(), Access::read)) {
    std::memcpy(bytes.data(), piece.data(), piece.size());
    bytes = bytes.subspan(piece.size());
  }
}

void ProcessMemory::write(std::uint64_t address, std::span<const std::byte> bytes) {
  for (const std::span<std::byte> piece : pieces(address, bytes.size(), Access::write)) {
    std::memcpy(piece.data(), bytes.data(), piece.size());
    bytes = bytes.subspan(piece.size());
  }
}

std::string ProcessMemory::read_string(std::uint64_t address) const {
  constexpr std::size_t longest = 4096;
  std::string text;
  while (text.size() < longest) {
    const std::optional<Region> part = usable(address + text.size(), longest - text.size(), Access::read);
    if (!part) throw ErrnoError(EFAULT);
    const auto* characters = reinterpret_cast<const char*>(physical_.bytes(part->physical, part->size).data());
    const std::size_t length = ::strnlen(characters, part->size);
    text.append(characters, length);
    if (length < part->size) return text;
  }
  throw ErrnoError(ENAMETOOLONG);
}

}  // namespace gpuvp::platform
