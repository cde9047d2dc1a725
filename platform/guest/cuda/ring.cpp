#include "platform/guest/cuda/ring.h"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "base/units.h"
#include "platform/guest/cuda/driver.h"
#include "platform/guest/cuda/errors.h"

namespace gpuvp::guest {
namespace {

constexpr std::size_t ring_size = 4 * Ring::largest_payload;
/// The GPU starts on a long batch while the host still writes it.
constexpr std::size_t largest_batch = 2048;

}  // namespace

Ring::Ring(volatile std::uint64_t* registers)
    : registers_(registers), memory_(std::make_unique_for_overwrite<std::byte[]>(ring_size)) {
  at(abi::ContextRegister::ring_address) = address_of(memory_.get());
  at(abi::ContextRegister::ring_size) = ring_size;
}

volatile std::uint64_t& Ring::at(abi::ContextRegister which) const {
  return registers_[static_cast<std::size_t>(which) / sizeof *registers_];
}

void Ring::send_bytes(std::span<const std::byte> command, std::span<const std::byte> payload) {
  require(payload.size() <= largest_payload);
  const std::uint64_t end = round_up(written_ + command.size() + payload.size(), 8);
  // The GPU fetches as soon as a doorbell arrives, so this never takes long.
  while (end - fetched_ > ring_size) fetched_ = at(abi::ContextRegister::fetched);
  append(command);
  append(payload);
  written_ = end;
  if (!is_batching_ || written_ - announced_ >= largest_batch) ring_doorbell();
}

void Ring::ring_doorbell() {
  if (announced_ == written_) return;
  std::atomic_thread_fence(std::memory_order_release);
  at(abi::ContextRegister::doorbell) = announced_ = written_;
}

void Ring::append(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const std::size_t offset = written_ % ring_size, size = std::min(bytes.size(), ring_size - offset);
    std::memcpy(&memory_[offset], bytes.data(), size);
    written_ += size;
    bytes = bytes.subspan(size);
  }
}

}  // namespace gpuvp::guest
