#include "gpu_bridge/cpu/memory/zeroed_memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "gpu_bridge/backend.h"

namespace gpuvp::bridge::cpu {
namespace {

constexpr std::uint64_t page_size = 4096, large_page_size = 2 << 20;
/// Less than this comes from the heap, since a process can have only some 65,000 mappings.
constexpr Bytes smallest_mapping = 128_KiB;
/// Zeroing this much gives the pages back. For less, touching them again would cost more than it saves.
constexpr Bytes smallest_release = 256_MiB;

std::byte* allocate(Bytes size) {
  void* memory = size < smallest_mapping ? std::calloc(size.count + 1, 1)
                                         : mmap(nullptr, size.count, PROT_READ | PROT_WRITE,
                                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == nullptr || memory == MAP_FAILED) {
    throw RequestError("this machine has no room for " + to_text(size) + " more of device memory");
  }
  return static_cast<std::byte*>(memory);
}

}  // namespace

ZeroedMemory::ZeroedMemory(Bytes size) : size_(size.count), data_(allocate(size)) {}

ZeroedMemory::~ZeroedMemory() {
  if (size_ < smallest_mapping.count) {
    std::free(data_);
  } else {
    munmap(data_, size_);
  }
}

std::byte* ZeroedMemory::for_writing(std::uint64_t offset, std::uint64_t count) {
  if (count >= 2 * large_page_size) {
    const std::uint64_t first_page = round_up(offset, page_size);
    // A long copy comes in parts, and the next would find its first large page already broken up.
    const std::uint64_t end = std::min(offset + count + large_page_size, size_);
    madvise(data_ + first_page, round_down(end, page_size) - first_page, MADV_HUGEPAGE);
  }
  return data_ + offset;
}

void ZeroedMemory::fill(std::uint64_t offset, std::byte value, std::uint64_t count) {
  const std::uint64_t first_page = round_up(offset, page_size), end_page = round_down(offset + count, page_size);
  if (value == std::byte{0} && count >= smallest_release.count &&
      madvise(data_ + first_page, end_page - first_page, MADV_DONTNEED) == 0) {
    std::memset(data_ + offset, 0, first_page - offset);
    std::memset(data_ + end_page, 0, offset + count - end_page);
  } else {
    std::memset(for_writing(offset, count), static_cast<int>(value), count);
  }
}

}  // namespace gpuvp::bridge::cpu
