#include "models/gpu/device/command_ring.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace gpuvp::models {
namespace {

constexpr std::uint64_t command_alignment = 8;

}  // namespace

void refuse_command(std::string_view reason) {
  throw ContextFault(abi::Fault::bad_command, fmt::format("the GPU refused a command: {}", reason));
}

void CommandRing::restart(std::uint64_t size) {
  size_ = size;
  fetched_ = 0;
  doorbells_.clear();
}

void CommandRing::ring(std::uint64_t written, Time arrival) {
  if (written != doorbell()) doorbells_.push_back({written, arrival});
}

Time CommandRing::next_due() const {
  if (!unread_.empty()) return held_until_;
  return doorbells_.empty() ? never : std::max(held_until_, doorbells_.front().arrival);
}

Command CommandRing::next(HostMemory& host) {
  if (unread_.empty()) fetch(host);

  const std::span<const std::byte> rest = std::exchange(unread_, {});
  abi::Header header{};
  std::memcpy(&header, rest.data(), sizeof header);
  if (header.size < sizeof header || header.size > rest.size()) {
    refuse_command(fmt::format("it claims {} bytes, where the doorbell covers {}", header.size, rest.size()));
  }
  unread_ = rest.subspan(round_up(header.size, command_alignment));
  return Command{header.opcode, rest.first(header.size)};
}

void CommandRing::fetch(HostMemory& host) {
  const std::uint64_t from = std::exchange(fetched_, doorbells_.front().written);
  doorbells_.pop_front();
  const std::uint64_t count = fetched_ - from;
  if (size_ > abi::largest_ring) refuse_command(fmt::format("its ring is larger than {} bytes", abi::largest_ring));
  if (count == 0 || count > size_ || count % command_alignment != 0) {
    refuse_command(fmt::format("the doorbell went from {} to {}, in a ring of {} bytes", from, fetched_, size_));
  }

  batch_.resize(count);
  const std::uint64_t offset = from % size_, before_the_end = std::min(count, size_ - offset);
  host.read(address_ + offset, std::span(batch_).first(before_the_end));
  host.read(address_, std::span(batch_).subspan(before_the_end));
  unread_ = batch_;
}

}  // namespace gpuvp::models
