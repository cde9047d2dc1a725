#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "models/gpu/abi.h"

namespace gpuvp::guest {

/// The host's end of a context's ring, and its registers.
class Ring {
 public:
  /// The most that may follow one command.
  static constexpr std::size_t largest_payload = 64 << 10;

  /// While one exists, commands share doorbells.
  class Batch {
   public:
    explicit Batch(Ring& ring) : ring_(ring) { ring_.is_batching_ = true; }
    Batch(const Batch&) = delete;
    Batch& operator=(const Batch&) = delete;
    ~Batch() {
      ring_.is_batching_ = false;
      ring_.ring_doorbell();
    }

   private:
    Ring& ring_;
  };

  explicit Ring(volatile std::uint64_t* registers);

  /// Puts the command into the ring and rings the doorbell.
  template <class Command>
  void send(Command command, std::span<const std::byte> payload = {}) {
    command.header.size += payload.size();
    send_bytes(std::as_bytes(std::span(&command, 1)), payload);
  }

  abi::Fault fault() const { return static_cast<abi::Fault>(at(abi::ContextRegister::fault)); }

 private:
  volatile std::uint64_t& at(abi::ContextRegister which) const;
  void send_bytes(std::span<const std::byte> command, std::span<const std::byte> payload);
  void append(std::span<const std::byte> bytes);
  void ring_doorbell();

  volatile std::uint64_t* registers_;
  std::unique_ptr<std::byte[]> memory_;
  std::uint64_t written_ = 0;
  std::uint64_t announced_ = 0;  // by the doorbell
  std::uint64_t fetched_ = 0;    // when last asked
  bool is_batching_ = false;
};

}  // namespace gpuvp::guest
