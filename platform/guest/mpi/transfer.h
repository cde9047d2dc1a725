#pragma once

#include <optional>
#include <span>

#include "platform/guest/mpi/staging.h"

namespace gpuvp::guest::mpi {

/// Who a message is between, as a communicator numbers them.
struct Envelope {
  const Communicator& communicator;
  int peer;
  int tag;
  bool is_collective = false;
};

enum class SendMode : std::uint8_t { standard, synchronous, buffered };

/// One send, receive or probe. The network interface knows its address until it is no longer pending.
class Transfer {
 public:
  Transfer() = default;
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  void send(const Library& library, const Buffer& from, const Envelope& envelope, SendMode mode = SendMode::standard);
  void receive(const Library& library, const Buffer& into, const Envelope& envelope);
  void probe(const Envelope& envelope);
  void cancel();

  bool is_pending() const {
    return __atomic_load_n(reinterpret_cast<const std::uint32_t*>(&request_.state), __ATOMIC_ACQUIRE) == 0;
  }
  bool is_receive() const { return call_ == mpi_abi::Call::receive; }
  const mpi_abi::Request& request() const { return request_; }
  std::size_t room() const { return room_; }

  /// Called once it is no longer pending. Delivers what was received, and fails if the transfer did.
  void finish(MPI_Status* status);

 private:
  /// False for MPI_PROC_NULL, with which there is nothing to do.
  bool address(mpi_abi::Call call, const Envelope& envelope);
  void post();

  mpi_abi::Request request_;
  mpi_abi::Call call_{};
  std::optional<Contiguous> bytes_;
  std::size_t room_ = 0;
};

void wait_for(Call& call, const Transfer& transfer);
/// Returns once one of them is no longer pending.
void wait_for_any(Call& call, std::span<const Transfer* const> transfers);

/// Lets a transfer go on with nobody waiting for it.
void abandon(Library& library, std::shared_ptr<Transfer> transfer);
[[gnu::cold, gnu::noinline]] void send_a_copy(Library& library, const Buffer& from, const Envelope& envelope);
void finish_abandoned(Call& call);

}  // namespace gpuvp::guest::mpi
