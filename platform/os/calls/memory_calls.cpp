#include <sys/mman.h>
#include <unistd.h>

#include "platform/os/calls/system_call.h"
#include "platform/os/calls/uio_calls.h"
#include "platform/os/process/layout.h"
#include "platform/os/process/process.h"

namespace gpuvp::platform {
namespace {

using models::page_size;

constexpr Time mapping_cost = 1us;

models::Permissions permissions_of(int protection) {
  return {.read = protection != PROT_NONE,
          .write = (protection & PROT_WRITE) != 0,
          .execute = (protection & PROT_EXEC) != 0};
}

/// The size of the range in whole pages, if a program may map it.
std::uint64_t checked_size(std::uint64_t address, std::uint64_t size,
                           std::uint64_t end = driver::host_visible_window_end) {
  if (address % page_size != 0) throw ErrnoError(EINVAL);
  if (address > end || size > end - address) throw ErrnoError(ENOMEM);
  return round_up(size, page_size);
}

void fill_from_file(const SystemCall& call, int file, std::uint64_t address, std::uint64_t size) {
  auto offset = static_cast<off_t>(call[5]);
  for (std::span<std::byte> piece : call.memory.pieces(address, size, models::Access::write)) {
    while (!piece.empty()) {
      const ssize_t count = checked(::pread(file, piece.data(), piece.size(), offset));
      if (count == 0) return;
      piece = piece.subspan(count);
      offset += count;
    }
  }
}

std::int64_t map(const SystemCall& call) {
  const int flags = call.integer(3);
  if ((flags & MAP_ANONYMOUS) == 0) {
    const auto* device = dynamic_cast<UioFile*>(call.process.descriptors().at(call.integer(4)).get());
    if (device != nullptr) return map_uio(call, *device, permissions_of(call.integer(2)));
  }
  const bool fixed = (flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)) != 0;
  const std::uint64_t size = checked_size(fixed ? call[0] : 0, call[1]);
  if (size == 0 || (fixed && call[0] < layout::lowest_address)) return -EINVAL;
  if ((flags & MAP_FIXED_NOREPLACE) != 0 && !call.memory.pages().within(call[0], size).empty()) return -EEXIST;
  const std::uint64_t address = fixed ? call[0] : call.memory.find_room(size);
  const models::Permissions permissions = permissions_of(call.integer(2));

  if ((flags & MAP_ANONYMOUS) != 0) {
    call.memory.map(address, size, permissions);
  } else if ((flags & MAP_SHARED) != 0 && permissions.write) {
    call.process.notice("mapped a file shared and writable, which is not supported and returns ENODEV");
    return -ENODEV;
  } else {
    const int file = call.process.descriptors().at(call.integer(4))->host_descriptor();
    call.memory.map(address, size, models::read_write);
    fill_from_file(call, file, address, size);
    call.memory.protect(address, size, permissions);
  }
  return static_cast<std::int64_t>(address);
}

std::int64_t unmap(const SystemCall& call) {
  const std::uint64_t end =
      call[0] >= layout::uio_mappings ? layout::uio_mappings_end : driver::host_visible_window_end;
  call.memory.unmap(call[0], checked_size(call[0], call[1], end));
  return 0;
}

std::int64_t remap(const SystemCall& call) {
  std::uint64_t address = call[0];
  const std::uint64_t old_size = checked_size(address, call[1]);
  const std::uint64_t new_size = checked_size(0, call[2]);
  if ((call.integer(3) & ~MREMAP_MAYMOVE) != 0 || old_size == 0 || new_size == 0) return -EINVAL;
  const models::Region* region = call.memory.pages().find(address);
  if (region == nullptr) return -EFAULT;
  const models::Permissions permissions = region->permissions;

  if (new_size <= old_size) {
    call.memory.unmap(address + new_size, old_size - new_size);
    return static_cast<std::int64_t>(address);
  }
  const bool room_behind = address + new_size <= layout::mappings_end &&
                           call.memory.pages().within(address + old_size, new_size - old_size).empty();
  if (!room_behind) {
    if ((call.integer(3) & MREMAP_MAYMOVE) == 0) return -ENOMEM;
    address = call.memory.find_room(new_size);
  }
  call.memory.map(address + old_size, new_size - old_size, permissions);
  if (!room_behind) call.memory.move(call[0], old_size, address);
  return static_cast<std::int64_t>(address);
}

std::int64_t protect(const SystemCall& call) {
  call.memory.protect(call[0], checked_size(call[0], call[1]), permissions_of(call.integer(2)));
  return 0;
}

std::int64_t advise(const SystemCall& call) {
  if (call.integer(2) == MADV_DONTNEED) call.memory.zero_writable(call[0], checked_size(call[0], call[1]));
  return 0;
}

std::int64_t move_heap_end(const SystemCall& call) {
  return static_cast<std::int64_t>(call.memory.set_heap_end(call[0]));
}

constexpr SystemCallEntry entries[] = {
    {214, move_heap_end, mapping_cost},  // brk
    {215, unmap, mapping_cost},          // munmap
    {216, remap, mapping_cost},          // mremap
    {222, map, mapping_cost},            // mmap
    {226, protect, mapping_cost},        // mprotect
    {227, succeed},                      // msync
    {228, succeed},                      // mlock
    {229, succeed},                      // munlock
    {230, succeed},                      // mlockall
    {231, succeed},                      // munlockall
    {233, advise},                       // madvise
};

}  // namespace

std::span<const SystemCallEntry> memory_calls() { return entries; }

}  // namespace gpuvp::platform
