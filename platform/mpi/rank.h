#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <vector>

#include "base/units.h"
#include "platform/mpi/abi.h"

namespace gpuvp::models {
class Executor;
}

/// The state of an MPI job, which its parts share.
namespace gpuvp::platform {
class Process;
struct RankGauges;
class Thread;
}  // namespace gpuvp::platform

namespace gpuvp::platform::mpi {

/// A request that a rank has handed over.
struct Posted : mpi_abi::Request {
  std::uint32_t rank = 0;
  std::uint64_t at = 0;      ///< its address in the process
  std::uint64_t serial = 0;  ///< how many the rank had posted before it
  mpi_abi::Call call{};      ///< send, receive or probe
};

/// A message at its receiver: with its bytes if it is eager, and else only announced.
struct Envelope {
  Posted send;
  bool is_eager = false;
  std::vector<std::byte> bytes;
};

struct Waiter {
  Thread* thread = nullptr;
  std::vector<std::uint64_t> requests;  ///< by address; any one ends the wait
  std::uint64_t call_name = 0;          ///< a C string in the process
};

/// What a rank has done, for the results.
struct RankTotals {
  std::uint64_t messages_sent = 0;
  Bytes sent;
  Time waiting{};  ///< held up by MPI calls that could not go on
};

/// Where a rank runs.
struct RankPlace {
  std::uint32_t node = 0;
  std::uint32_t process = 0;        ///< tells it from the others on its node
  std::vector<std::uint32_t> gpus;  ///< the node's number of each device that it sees
  RankGauges* gauges = nullptr;     ///< of its node
};

struct Rank {
  enum class Phase : std::uint8_t { unstarted, running, joined, left, ended, lost };

  RankPlace place;
  Phase phase = Phase::unstarted;
  Process* process = nullptr;  ///< while it lives
  models::Executor* executor = nullptr;
  bool known_lost = false;  ///< whether the others have noticed

  std::map<std::uint64_t, Posted> pending;  ///< by address
  std::list<std::uint64_t> unmatched;       ///< the receives and probes among them, oldest first
  std::list<Envelope> unexpected;           ///< oldest first
  std::vector<Waiter> waiters;
  bool threads_overlap = false;  ///< whether some may compute while others wait in MPI
  std::optional<Time> communicating_since;
  std::uint64_t posted = 0;
  Bytes buffered;  ///< of its eager messages that nobody has received yet
  RankTotals totals;
};

}  // namespace gpuvp::platform::mpi
