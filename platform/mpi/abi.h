#pragma once

#include <cstdint>

/// What the MPI library asks of its node's network interface, which matches messages and moves their bytes by itself.
/// A call is `syscall(system_call, Call, argument, ...)`. Guest code includes this file.
namespace gpuvp::mpi_abi {

/// The first of the numbers that Linux leaves to each architecture. It stands for a doorbell, so it enters no kernel.
inline constexpr long system_call = 244;
inline constexpr std::uint32_t version = 1;

enum class Call : std::uint64_t {
  join,              ///< World*
  leave,             ///< nothing
  send,              ///< Request*
  receive,           ///< Request*
  probe,             ///< Request*: as a receive, but the message stays
  cancel,            ///< Request*: a receive or a probe that has no message yet is `cancelled`
  wait,              ///< Request*[], their count, the MPI call's name: returns once one is not `pending`
  poll,              ///< nothing: lets what has happened by now show
  enter_collective,  ///< Collective*
  survive,           ///< nothing: from now on a node's failure does not end the job
  fail,              ///< a C string, an exit code: ends the job
};

enum class Algorithm : std::uint32_t { automatic, ring, tree, pairwise, naive };

struct World {
  std::uint32_t version;  ///< in: the caller's
  std::uint32_t rank, size, node;
  std::uint32_t gpu_count;
  std::uint32_t gpudirect;        ///< whether a Request may name GPU memory
  Algorithm algorithm;            ///< for collectives
  std::uint32_t threads_overlap;  ///< in: whether it asked to make calls from any thread
};

inline constexpr std::int32_t any = -1;
/// A context is a communicator's, and this bit is set in that of its collectives.
inline constexpr std::uint64_t collective_context_bit = 1;

enum class State : std::uint32_t { pending, done, cancelled, peer_lost };

/// It stays where it is until it is no longer `pending`.
struct Request {
  std::uint64_t address = 0;
  /// In: of the buffer. Out: of the message. Of a longer one, the buffer gets the start.
  std::uint64_t size = 0;
  std::uint64_t context = 0;
  std::int32_t peer = any;        ///< its rank in the world: in and out
  std::int32_t tag = any;         ///< in and out
  std::int32_t source = any;      ///< the sender's rank in the communicator: in for a send, out for a receive
  std::uint32_t gpu = 0;          ///< whose memory it is, if it is a GPU's
  std::uint32_t synchronous = 0;  ///< whether a send waits for its receive, however short it is
  State state = State::pending;
};

/// What the members of a communicator must agree on. The job fails if they do not.
struct Collective {
  std::uint64_t context = 0;
  std::uint64_t number = 0;  ///< how many came before it on the communicator
  std::uint64_t members = 0;
  std::uint64_t name = 0;  ///< a C string
  std::int64_t root = any;
  std::int64_t bytes = any;     ///< of each member's part, where they are all alike
  std::uint64_t operation = 0;  ///< a C string, or null
};

}  // namespace gpuvp::mpi_abi
