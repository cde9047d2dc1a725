#include "models/memory/sparse_storage.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <cerrno>
#include <cstring>

#include "base/error.h"

namespace gpuvp::models {

SparseStorage::SparseStorage(Bytes size) {
  void* start = ::mmap(nullptr, size.count, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) {
    throw Error(fmt::format("cannot reserve {} of addresses for the simulated memory: {}. Lift any `ulimit -v`",
                            to_text(size), std::strerror(errno)));
  }
  bytes_ = {static_cast<std::byte*>(start), size.count};
  ::madvise(start, size.count, MADV_DONTDUMP);
}

SparseStorage::~SparseStorage() { ::munmap(bytes_.data(), bytes_.size()); }

void SparseStorage::discard(std::uint64_t offset, std::uint64_t size) {
  if (::madvise(bytes_.data() + offset, size, MADV_REMOVE) != 0) std::memset(bytes_.data() + offset, 0, size);
}

}  // namespace gpuvp::models
