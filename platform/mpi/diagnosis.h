#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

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
  /// Tells of a call that not all members have made, if there is one.
  std::optional<std::string> skipped(std::size_t world_size) const;

 private:
  struct Entered {
    std::string call;
    std::uint64_t members = 0;
    std::vector<std::uint32_t> ranks;  // that have made it, as they came
  };

  std::map<std::pair<std::uint64_t, std::uint64_t>, Entered> open_;  // by context and number
};

}  // namespace gpuvp::platform::mpi
