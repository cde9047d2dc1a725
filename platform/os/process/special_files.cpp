#include "platform/os/process/special_files.h"

#include <fcntl.h>
#include <fmt/core.h>

#include "platform/os/calls/uio_calls.h"
#include "platform/os/process/identity.h"
#include "platform/os/process/process.h"

namespace gpuvp::platform {
namespace {

std::string processor_list(const OperatingSystem& os) {
  std::string text;
  for (unsigned core = 0; core < os.cores(); ++core) {
    text += fmt::format("processor\t: {}\nmodel name\t: gpuvp Armv8.0\ncpu MHz\t\t: {:.3f}\nFeatures\t: fp asimd\n\n",
                        core, os.core_clock(core).hertz / 1e6);
  }
  return text;
}

/// pthread_getattr_np finds the first thread's stack here.
std::string mapping_list(const ProcessMemory& memory) {
  std::string text;
  for (const models::Region& region : memory.pages().within(0, UINT64_MAX)) {
    const auto [read, write, execute] = region.permissions;
    text += fmt::format("{:08x}-{:08x} {}{}{}p 00000000 00:00 0\n", region.start, region.end(), read ? 'r' : '-',
                        write ? 'w' : '-', execute ? 'x' : '-');
  }
  return text;
}

}  // namespace

void add_special_files(Process& process) {
  FileSystem& files = process.files();
  const auto add_text = [&](const char* path, const std::string& text) {
    files.add_special(path, [text] { return text_file(text); });
  };

  files.add_special(driver::device_path, [] { return std::make_shared<GpuDeviceFile>(); });
  add_uio_files(process);
  for (const char* path : {"/dev/null", "/dev/zero"}) {
    files.add_special(
        path, [path] { return std::make_shared<HostFile>(FileDescriptor(checked(::open(path, O_RDWR | O_CLOEXEC)))); });
  }
  for (const char* path : {"/dev/random", "/dev/urandom"}) {
    files.add_special(path, [&process] { return random_file(process.random()); });
  }
  int descriptor = 0;
  for (const char* path : {"/dev/stdin", "/dev/stdout", "/dev/stderr"}) {
    files.add_special(path, [&process, number = descriptor++] { return process.descriptors().at(number); });
  }

  const std::string cores = fmt::format("0-{}\n", process.os().cores() - 1);
  add_text("/sys/devices/system/cpu/online", cores);
  add_text("/sys/devices/system/cpu/possible", cores);
  files.add_special("/proc/self/maps", [&process] { return text_file(mapping_list(process.memory())); });
  add_text("/proc/cpuinfo", processor_list(process.os()));
  add_text("/proc/meminfo",
           fmt::format("MemTotal: {0} kB\nMemFree: {0} kB\nMemAvailable: {0} kB\n", identity::memory.count >> 10));
}

}  // namespace gpuvp::platform
