#pragma once

#include <functional>
#include <vector>

#include "base/error.h"
#include "models/network/transport.h"
#include "platform/mpi/rank.h"

namespace gpuvp::platform::mpi {

/// Matches a job's sends with its receives, and has the network carry them.
///
/// A short message is eager: it leaves at once, and waits at its receiver. A long one is only announced, and its bytes
/// follow once a receive has answered. Neither needs its ranks to be in an MPI call meanwhile.
class Messages {
 public:
  static constexpr Bytes eager_limit = 16_KiB;
  /// A rank that is further ahead of its receivers than this has to wait for them.
  static constexpr Bytes buffer_limit = 64_MiB;

  struct Hooks {
    std::function<void(Rank&, std::uint64_t request)> completed;
    /// With what an Error said of that rank's buffer.
    std::function<void(std::uint32_t rank, const Error&)> failed;
    /// Nothing is under way any more.
    std::function<void()> quiet;
  };

  Messages(std::vector<Rank>& ranks, models::Transport& transport, Hooks hooks)
      : ranks_(ranks), transport_(transport), hooks_(std::move(hooks)) {}

  /// Throws an Error if its buffer cannot be used.
  void post(const Posted& request);
  void cancel(Rank& rank, std::uint64_t request);
  /// Every request that names this rank fails, now and later, unless its message has arrived.
  void give_up_on(std::uint32_t lost);

  bool is_quiet() const { return under_way_ == 0; }

 private:
  void send(const Posted& send);
  void receive(const Posted& receive);
  void arrive(Envelope envelope);
  void match(const Posted& receive, const Envelope& envelope);
  void deliver(const Posted& receive, const Envelope& eager);
  void move_bytes(const Posted& send, const Posted& receive);
  void carry(const models::Message& message, std::uint32_t blamed, std::function<void()> on_arrival);
  bool is_pending(const Posted& request) const;
  void complete(const Posted& request, mpi_abi::State state, const Posted* message = nullptr);
  models::Endpoint host_of(std::uint32_t rank) const { return {ranks_[rank].place.node, ranks_[rank].place.process}; }

  std::vector<Rank>& ranks_;
  models::Transport& transport_;
  Hooks hooks_;
  std::uint64_t under_way_ = 0;
};

}  // namespace gpuvp::platform::mpi
