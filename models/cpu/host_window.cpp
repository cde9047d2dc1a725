#include "models/cpu/host_window.h"

#include <sys/mman.h>

#include <algorithm>

namespace gpuvp::models {
namespace {

constexpr std::uint64_t window_size = std::uint64_t{1} << HostWindow::address_bits;
/// An access that starts in the window's last bytes runs over its end.
constexpr std::uint64_t reserved_size = window_size + page_size;
constexpr int reserve_only = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

}  // namespace

HostWindow::HostWindow() {
  void* start = ::mmap(nullptr, reserved_size, PROT_NONE, reserve_only, -1, 0);
  if (start != MAP_FAILED) start_ = static_cast<std::byte*>(start);
}

void HostWindow::close() {
  if (start_ != nullptr) ::munmap(start_, reserved_size);
  start_ = nullptr;
}

void HostWindow::show(const Region& region, std::byte* dmi_pointer) {
  if (start_ == nullptr || region.end() > window_size || !region.permissions.read) return;
  // With an old size of zero, mremap makes a second mapping of the same pages.
  void* mirror = ::mremap(dmi_pointer, 0, region.size, MREMAP_MAYMOVE | MREMAP_FIXED, start_ + region.start);
  const bool shown =
      mirror != MAP_FAILED && (region.permissions.write || ::mprotect(mirror, region.size, PROT_READ) == 0);
  if (!shown) hide(region.start, region.size);
}

void HostWindow::hide(std::uint64_t address, std::uint64_t size) {
  if (start_ == nullptr || address >= window_size) return;
  if (::mmap(start_ + address, std::min(size, window_size - address), PROT_NONE, reserve_only | MAP_FIXED, -1, 0) ==
      MAP_FAILED) {
    // Splitting a mapping fails at the host's limit on their number. Hiding everything needs no split.
    static_cast<void>(::mmap(start_, reserved_size, PROT_NONE, reserve_only | MAP_FIXED, -1, 0));
  }
}

}  // namespace gpuvp::models
