#include "platform/os/calls/uio_calls.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bitset>

#include "platform/os/calls/time_abi.h"
#include "platform/os/process/layout.h"
#include "platform/os/process/process.h"

namespace gpuvp::platform {
namespace {

UioDriver& driver_of(const SystemCall& call) { return call.process.os().uio_driver(); }

std::string path_of(unsigned device) { return fmt::format("/dev/uio{}", device); }

/// Throws what Linux answers for a device with no interrupt.
bool has_news(const SystemCall& call, const UioFile& file) {
  if (!driver_of(call).devices()[file.device].line) throw ErrnoError(EIO);
  return driver_of(call).count(file.device) != file.count_seen;
}

/// Sleeps until one of the devices interrupts, and then has the thread make its call again.
void sleep_on(const SystemCall& call, std::span<const unsigned> devices, Thread::Sleep sleep) {
  Thread& thread = call.thread;
  UioDriver& driver = driver_of(call);
  for (const unsigned device : devices) {
    driver.wait(thread, device, [&thread, first = call[0]] { thread.repeat_call(first); });
  }
  if (!devices.empty()) sleep.device = path_of(devices.front());
  sleep.on_end = [&driver, &thread] { driver.cancel_waits(thread); };
  thread.sleep(std::move(sleep));
}

const UioFile& awaited_file(const SystemCall& call, int descriptor) {
  const auto* file = dynamic_cast<const UioFile*>(call.process.descriptors().at(descriptor).get());
  if (file != nullptr) return *file;
  call.process.notice(
      "called poll or select on a file other than /dev/uioN, which is not supported and returns ENOSYS");
  throw ErrnoError(ENOSYS);
}

/// Of poll and select, whose `timeout` is the address of a TimeSpec, or null.
Time deadline_of(const SystemCall& call, std::uint64_t timeout) {
  return timeout == 0 ? never : later_by(call.process.os().clock().now(), call.memory.get<TimeSpec>(timeout).since());
}

using DescriptorSet = std::bitset<DescriptorTable::limit>;  // laid out as an fd_set is

/// Where select's three sets are: those to read, to write and to watch for exceptions. Any may be null.
struct SelectSets {
  ProcessMemory& memory;
  std::array<std::uint64_t, 3> addresses;
  std::size_t size;

  DescriptorSet read(std::size_t index) const {
    DescriptorSet set;
    if (addresses[index] != 0) memory.read(addresses[index], std::as_writable_bytes(std::span(&set, 1)).first(size));
    return set;
  }

  void answer(DescriptorSet readable) const {
    for (const std::uint64_t address : addresses) {
      if (address != 0) memory.write(address, std::as_bytes(std::span(&readable, 1)).first(size));
      readable.reset();
    }
  }
};

}  // namespace

void add_uio_files(Process& process) {
  const UioDriver& driver = process.os().uio_driver();
  for (unsigned device = 0; device < driver.devices().size(); ++device) {
    process.files().add_special(path_of(device), [&driver, device] {
      auto file = std::make_shared<UioFile>();
      file->device = device;
      file->count_seen = driver.count(device);
      return file;
    });
    const auto add_line = [&](std::string_view name, const std::string& text) {
      process.files().add_special(fmt::format("/sys/class/uio/uio{}/{}", device, name),
                                  [text] { return text_file(text + "\n"); });
    };
    const DevicePort& port = driver.devices()[device];
    add_line("name", port.name);
    add_line("maps/map0/addr", fmt::format("{:#018x}", port.registers));
    add_line("maps/map0/size", fmt::format("{:#018x}", round_up(port.size.count, models::page_size)));
  }
}

std::int64_t read_uio(const SystemCall& call, UioFile& file) {
  if ((file.flags & O_ACCMODE) == O_WRONLY) return -EBADF;
  const bool is_ready = has_news(call, file);
  if (call[2] != sizeof file.count_seen) return -EINVAL;
  if (is_ready) {
    call.memory.put(call[1], driver_of(call).count(file.device));
    file.count_seen = driver_of(call).count(file.device);
    return sizeof file.count_seen;
  }
  if ((file.flags & O_NONBLOCK) != 0) return -EAGAIN;
  sleep_on(call, {&file.device, 1}, {.repeats_with = call[0]});
  return 0;
}

std::int64_t write_uio(const SystemCall& call, const UioFile& file) {
  if ((file.flags & O_ACCMODE) == O_RDONLY) return -EBADF;
  if (call[2] != sizeof(std::int32_t)) return -EINVAL;
  if (!driver_of(call).devices()[file.device].line) return -EIO;
  driver_of(call).enable(file.device, call.memory.get<std::int32_t>(call[1]) != 0, call.cpu);
  return sizeof(std::int32_t);
}

std::int64_t map_uio(const SystemCall& call, const UioFile& file, models::Permissions permissions) {
  const DevicePort& port = driver_of(call).devices()[file.device];
  if (permissions.write && (file.flags & O_ACCMODE) != O_RDWR) return -EACCES;
  // The offset picks one of a device's maps, and there is one.
  if ((call.integer(3) & (MAP_SHARED | MAP_FIXED)) != MAP_SHARED || call[5] != 0 || call[1] == 0 ||
      call[1] > round_up(port.size.count, models::page_size)) {
    return -EINVAL;
  }
  const std::uint64_t size = round_up(call[1], models::page_size);
  const auto address = call.memory.pages().find_gap(size, layout::uio_mappings, layout::uio_mappings_end);
  if (!address) return -ENOMEM;
  permissions.execute = false;
  call.memory.map_device(*address, size, port.registers, permissions);
  return static_cast<std::int64_t>(*address);
}

std::int64_t poll_uio(const SystemCall& call) {
  if (call[1] > DescriptorTable::limit) return -EINVAL;
  std::vector<pollfd> entries(call[1]);
  call.memory.read(call[0], std::as_writable_bytes(std::span(entries)));
  std::vector<unsigned> devices;
  for (pollfd& entry : entries) {
    entry.revents = 0;
    if (entry.fd < 0) continue;
    const UioFile& file = awaited_file(call, entry.fd);
    const auto wanted = static_cast<short>(entry.events & (POLLIN | POLLRDNORM));
    if (has_news(call, file)) entry.revents = wanted;
    if (wanted != 0) devices.push_back(file.device);
  }
  call.memory.write(call[0], std::as_bytes(std::span(entries)));
  const auto ready = std::ranges::count_if(entries, [](const pollfd& entry) { return entry.revents != 0; });
  if (ready == 0) sleep_on(call, devices, {.deadline = deadline_of(call, call[2])});
  return ready;
}

std::int64_t select_uio(const SystemCall& call) {
  if (call.integer(0) < 0 || call.integer(0) > DescriptorTable::limit) return -EINVAL;
  const SelectSets sets{call.memory, {call[1], call[2], call[3]}, round_up(call.integer(0), 64) / 8};
  // A device's file is never ready to be written, and has no exceptions.
  const DescriptorSet asked = sets.read(0);
  const DescriptorSet named = asked | sets.read(1) | sets.read(2);
  DescriptorSet ready;
  std::vector<unsigned> devices;
  for (int descriptor = 0; descriptor < call.integer(0); ++descriptor) {
    if (!named[descriptor]) continue;
    const UioFile& file = awaited_file(call, descriptor);
    ready[descriptor] = asked[descriptor] && has_news(call, file);
    if (asked[descriptor]) devices.push_back(file.device);
  }
  if (ready.any()) {
    sets.answer(ready);
  } else {
    const auto time_out = [sets] {
      try {
        sets.answer({});
      } catch (const ErrnoError& error) {
        return -error.number;
      }
      return 0;
    };
    sleep_on(call, devices, {.deadline = deadline_of(call, call[4]), .at_deadline = time_out});
  }
  return static_cast<std::int64_t>(ready.count());
}

}  // namespace gpuvp::platform
