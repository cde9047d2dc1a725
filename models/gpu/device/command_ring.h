#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <deque>
#include <span>
#include <string_view>
#include <vector>

#include "base/units.h"
#include "models/gpu/abi.h"
#include "models/gpu/device/executor.h"

namespace gpuvp::models {

[[noreturn]] void refuse_command(std::string_view reason);

/// One command's bytes, which last until the ring is asked for the next.
struct Command {
  abi::Opcode opcode{};
  std::span<const std::byte> bytes;

  template <class Layout>
  Layout as() const {
    if (bytes.size() < sizeof(Layout)) refuse_command("it is shorter than its opcode needs");
    Layout layout;
    std::memcpy(&layout, bytes.data(), sizeof layout);
    return layout;
  }

  template <class Layout>
  std::span<const std::byte> payload_after(const Layout& layout) const {
    return bytes.subspan(sizeof layout);
  }
};

/// The GPU's end of one context's ring. It hands out the commands in order, each once its doorbell has arrived.
class CommandRing {
 public:
  std::uint64_t address() const { return address_; }
  std::uint64_t size() const { return size_; }
  std::uint64_t doorbell() const { return doorbells_.empty() ? fetched_ : doorbells_.back().written; }
  std::uint64_t fetched() const { return fetched_; }

  void set_address(std::uint64_t address) { address_ = address; }
  void restart(std::uint64_t size);
  void ring(std::uint64_t written, Time arrival);
  void hold_until(Time time) { held_until_ = time; }

  /// When the next command is due; `never` if there is none.
  Time next_due() const;
  /// The command that is due. Throws a ContextFault, and drops what cannot be read, if the ring is not in order.
  Command next(HostMemory& host);

 private:
  struct Doorbell {
    std::uint64_t written = 0;
    Time arrival{};
  };

  void fetch(HostMemory& host);

  std::uint64_t address_ = 0, size_ = 0, fetched_ = 0;
  std::deque<Doorbell> doorbells_;
  Time held_until_{};
  std::vector<std::byte> batch_;       // what the last doorbell brought
  std::span<const std::byte> unread_;  // of that
};

}  // namespace gpuvp::models
