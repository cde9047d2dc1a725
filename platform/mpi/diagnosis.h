#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "platform/mpi/rank.h"

namespace gpuvp::platform::mpi {

/// Whether every rank has ended or waits for another, and one at least waits.
bool all_wait(std::span<const Rank> ranks);
/// Each rank, and what it waits for.
std::string describe_deadlock(std::span<const Rank> ranks);

/// Checks that the members of a communicator call the same collectives, in the same order and alike.
class CollectiveCheck {
 public:
  /// Says how the call differs from that of the first member to come, if it does.
  std::optional<std::string> enter(std::uint32_t rank, const mpi_abi::Collective& call, const Process& process);

 private:
  struct Entered {
    std::uint32_t first_rank = 0;
    std::string call;
    std::uint64_t members_left = 0;
  };

  std::map<std::pair<std::uint64_t, std::uint64_t>, Entered> open_;  // by context and number
};

}  // namespace gpuvp::platform::mpi
