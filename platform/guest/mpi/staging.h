#pragma once

#include <cstddef>
#include <memory>

#include "platform/guest/mpi/datatype.h"

/// Brings a buffer's bytes together, and out of a GPU's memory, where they have to be.
namespace gpuvp::guest::mpi {

bool is_on_gpu(const void* address);
/// The device that holds these bytes. It first waits for the cudaMemcpy and cudaMemset calls that have returned early.
int prepare_gpu_memory(const void* address, std::size_t size);

// Either side may be in a GPU's memory.
void pack(const Buffer& from, std::byte* packed);
void unpack(const std::byte* packed, std::size_t size, const Buffer& into);

/// Host memory, with any content. It is pinned if a GPU will copy from or to it.
using Scratch = std::unique_ptr<std::byte, void (*)(std::byte*)>;
Scratch allocate_scratch(std::size_t size, bool pinned = false);

/// A buffer as one run of bytes: its own if they will do, and else a copy.
class Contiguous {
 public:
  enum class Where : std::uint8_t { anywhere, on_the_host, in_a_copy };

  Contiguous(Buffer buffer, Where where);

  std::byte* data() const { return copy_ ? copy_.get() : buffer_.first_byte(); }
  std::size_t size() const { return buffer_.size(); }

  /// Fills the copy, if there is one.
  const Contiguous& load() const;
  /// Puts that many of the copy's bytes back.
  void store(std::size_t bytes) const;

 private:
  Buffer buffer_;
  Scratch copy_{nullptr, nullptr};
};

}  // namespace gpuvp::guest::mpi
