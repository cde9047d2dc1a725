#include "platform/debug/gdb/inferior.h"

#include <algorithm>
#include <array>

#include "models/gpu/device/backend_executor.h"
#include "platform/debug/gdb/architecture.h"
#include "platform/os/process/process.h"

namespace gpuvp::platform::gdb {

using models::Access;

Thread* Inferior::thread(std::uint64_t number) const {
  for (const std::shared_ptr<Thread>& thread : process_.threads()) {
    if (std::cmp_equal(thread->number(), number)) return thread.get();
  }
  return nullptr;
}

std::string Inferior::read(std::uint64_t address, std::uint64_t size) {
  std::string bytes(size, '\0');
  const std::span<std::byte> room = std::as_writable_bytes(std::span(bytes));
  std::size_t done = 0;
  for (std::size_t moved = 1; moved > 0 && done < size; done += moved)
    moved = access(Access::read, address + done, room.subspan(done));
  return bytes.substr(0, done);
}

bool Inferior::write(std::uint64_t address, std::string bytes) {
  for (std::span<std::byte> rest = std::as_writable_bytes(std::span(bytes)); !rest.empty();) {
    const std::size_t moved = access(Access::write, address, rest);
    if (moved == 0) return false;
    changed_ = true;
    address += moved;
    rest = rest.subspan(moved);
  }
  return true;
}

std::size_t Inferior::access(Access kind, std::uint64_t address, std::span<std::byte> data) {
  const models::Region* region = process_.memory().pages().find(address);
  if (region == nullptr) return access_gpu(kind, address, data);
  data = data.first(std::min<std::uint64_t>(data.size(), region->end() - address));
  if (region->device) return access_register(kind, region->physical_of(address), data);

  const std::span<std::byte> memory = process_.os().memory().bytes(region->physical_of(address), data.size());
  if (kind == Access::read) {
    std::ranges::copy(memory, data.begin());
  } else {
    std::ranges::copy(data, memory.begin());
    if (region->permissions.execute) process_.memory().space()->engine(false).forget_code(address, data.size());
  }
  return data.size();
}

/// A device may take only whole registers, and GDB does not know their widths.
std::size_t Inferior::access_register(Access kind, std::uint64_t physical, std::span<std::byte> data) {
  std::array<std::byte, sizeof(std::uint64_t)> buffer{};
  for (std::size_t width = buffer.size(); width > 0; width /= 2) {
    const std::size_t offset = physical % width;
    if (kind == Access::write) {
      if (offset == 0 && width <= data.size() && cpu_.inspect(kind, physical, data.first(width))) return width;
    } else if (cpu_.inspect(kind, physical - offset, std::span(buffer).first(width))) {
      const std::size_t count = std::min(width - offset, data.size());
      std::copy_n(buffer.begin() + offset, count, data.begin());
      return count;
    }
  }
  return 0;
}

std::size_t Inferior::access_gpu(Access kind, std::uint64_t address, std::span<std::byte> data) {
  if (address < abi::device_window_start || address >= abi::device_window_end) return 0;
  // A back end refuses a range that runs over the end of an allocation.
  for (std::size_t size = data.size(); size > 0; size /= 2) {
    if (kind == Access::read ? gpu_.peek(address, data.first(size)) : gpu_.poke(address, data.first(size))) return size;
  }
  return 0;
}

void Inferior::set_pinned(const Thread& thread, bool pinned) {
  if (pinned) {
    pinned_.insert(thread.number());
  } else {
    pinned_.erase(thread.number());
  }
}

bool Inferior::set_registers(Thread& thread, models::Registers registers) {
  if (std::ranges::equal(register_bytes(registers), register_bytes(thread.registers), std::ranges::equal)) return true;
  if (pinned_.contains(thread.number())) return false;
  thread.registers = registers;
  changed_ = true;
  return true;
}

}  // namespace gpuvp::platform::gdb
