#include "gpu_bridge/cpu/checks/written_bytes.h"

#include <algorithm>

namespace gpuvp::bridge::cpu {
namespace {

constexpr std::uint64_t chunk_size = 256 << 10;

}  // namespace

void WrittenBytes::add(std::uint64_t offset, std::uint64_t count) {
  if (count == size_) add_all();
  if (has_all_) return;
  const std::uint64_t end = offset + count;
  chunks_.resize(std::max(chunks_.size(), divide_up(end, chunk_size)));
  for (std::uint64_t start = round_down(offset, chunk_size); start < end; start += chunk_size) {
    Chunk& chunk = chunks_[start / chunk_size];
    const std::uint64_t size = std::min(chunk_size, size_ - start);
    const std::uint64_t first = std::max(offset, start) - start, length = std::min(end - start, size) - first;
    if (length == size) chunk = {.is_full = true};
    if (chunk.is_full) continue;
    chunk.bytes.resize(size);
    std::fill_n(chunk.bytes.begin() + static_cast<std::ptrdiff_t>(first), length, true);
  }
}

void WrittenBytes::add_all() {
  has_all_ = true;
  chunks_.clear();
}

bool WrittenBytes::has_any(std::uint64_t offset, std::uint64_t count) const {
  if (has_all_) return true;
  const std::uint64_t end = std::min({offset + count, size_, chunks_.size() * chunk_size});
  while (offset < end) {
    const Chunk& chunk = chunks_[offset / chunk_size];
    if (chunk.is_full || (!chunk.bytes.empty() && chunk.bytes[offset % chunk_size])) return true;
    offset = chunk.bytes.empty() ? round_up(offset + 1, chunk_size) : offset + 1;
  }
  return false;
}

}  // namespace gpuvp::bridge::cpu
