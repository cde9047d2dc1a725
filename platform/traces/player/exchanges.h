#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "models/network/transport.h"
#include "platform/os/clock.h"
#include "platform/traces/job.h"

namespace gpuvp::platform {

/// Carries out a job's collectives as messages. Each starts once the kernels of all its ranks are on their SMs, and
/// pauses while one is preempted, as soon as what that one had sent ahead has arrived.
class Exchanges {
 public:
  struct Kernel {
    std::uint32_t rank = 0;
    std::uint32_t operation = 0;

    auto operator<=>(const Kernel&) const = default;
  };

  struct Sent {
    std::uint64_t messages = 0;
    Bytes bytes;
  };

  /// `on_done` is called when all of a kernel's collectives have ended, with the time that it did not spend waiting for
  /// other ranks to come. It is never called from within `kernel_moved`.
  Exchanges(const TraceJob& job, models::Transport& network, const Clock& clock,
            std::function<void(Kernel, Time)> on_done);

  /// Whether it has collectives with other ranks, and so has to be told of.
  bool joins_others(Kernel kernel) const { return !seats_of(kernel).empty(); }
  void kernel_moved(Kernel kernel, const models::Endpoint& gpu, bool is_on_sms);
  /// Sends nothing more, and tells of nothing more.
  void stop() { is_stopped_ = true; }

  const Sent& sent_by(std::uint32_t rank) const { return sent_[rank]; }
  /// The longest that a rank has now been waiting for others to come.
  Time longest_wait() const;
  /// Who waits for whom, with a line for each collective. Empty if nobody does.
  std::string describe_waits() const;

 private:
  struct Party {
    Kernel kernel;
    models::Endpoint gpu;
    std::uint64_t last_round = UINT64_MAX;  ///< that may be sent: a limit while it is preempted
  };

  /// A meeting under way. Its bytes go in rounds, in each of which every rank sends a piece.
  struct Exchange {
    std::vector<std::optional<Party>> parties;
    std::size_t parties_missing = 0;
    Time since{};  ///< when the first came, and then when the last did
    std::uint64_t hops_left = 0;
    std::uint64_t pieces = 0;  ///< into which what one rank sends to another is cut
    std::uint64_t rounds = 0, rounds_at_once = 0, rounds_sent = 0, rounds_arrived = 0;
    std::map<std::uint64_t, std::size_t> messages_under_way;  ///< by round
  };

  std::vector<Seat> seats_of(Kernel kernel) const;
  void arrive(Seat seat, const Party& party);
  void plan_rounds(const Meeting& meeting, Exchange& exchange) const;
  void pass_first_piece(std::uint32_t meeting);
  void send_rounds(std::uint32_t meeting);
  void send_round(std::uint32_t meeting, std::uint64_t round);
  void send(std::uint32_t meeting, std::size_t from, std::size_t to, Bytes size, std::function<void()> on_arrival);
  void round_arrived(std::uint32_t meeting);

  const TraceJob& job_;
  models::Transport& network_;
  const Clock& clock_;
  std::function<void(Kernel, Time)> on_done_;
  std::map<std::uint32_t, Exchange> exchanges_;  // by meeting
  std::map<Kernel, std::size_t> open_seats_;     // of the kernels that have come
  std::vector<Sent> sent_;
  bool is_stopped_ = false;
  bool was_preempted_ = false;  // any of its kernels, ever
};

}  // namespace gpuvp::platform
