#pragma once

#include <span>
#include <vector>

#include "gpu_bridge/remote/messages.h"

namespace gpuvp::bridge {

/// Cuts memory into buffers of one chunk each, so that one side can fill a buffer while the other empties the last.
/// However long a copy is, it needs no more memory than this, and a card has to pin it only once.
class BufferPool {
 public:
  static constexpr Bytes usual_size{4 * protocol::chunk_limit.count};

  explicit BufferPool(std::span<std::byte> memory) : memory_(memory) {
    for (std::size_t end = buffer_size; end <= memory.size(); end += buffer_size) free_.push_back(end - buffer_size);
  }

  bool has_memory() const { return !memory_.empty(); }
  bool has_free_buffer() const { return !free_.empty(); }
  std::size_t offset_of(std::span<const std::byte> buffer) const { return buffer.data() - memory_.data(); }

  /// The first `size` bytes of the buffer that came back last, which is the likeliest to be in a cache.
  std::span<std::byte> take(std::size_t size) {
    const std::size_t offset = free_.back();
    free_.pop_back();
    return memory_.subspan(offset, size);
  }
  void give_back(std::span<const std::byte> buffer) { free_.push_back(offset_of(buffer)); }

 private:
  static constexpr std::size_t buffer_size = protocol::chunk_limit.count;

  std::span<std::byte> memory_;
  std::vector<std::size_t> free_;  // offsets
};

}  // namespace gpuvp::bridge
