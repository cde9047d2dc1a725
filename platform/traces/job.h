#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/network/description.h"
#include "platform/traces/trace.h"

namespace gpuvp::platform {

/// One collective as all its ranks see it, or one send with its receive.
struct Meeting {
  TraceCollective::Kind kind{};
  std::uint32_t group = 0;                 ///< in TraceJob::groups; that of a send is its sender and its receiver
  Bytes size;                              ///< of the whole buffer; the largest, where they differ
  std::vector<std::vector<Bytes>> splits;  ///< of an all-to-all that is uneven: by sender and receiver
};

/// Where one of a rank's collectives belongs.
struct Seat {
  std::uint32_t meeting = 0;
  std::uint32_t place = 0;  ///< in its group
};

struct RankTrace {
  std::filesystem::path path;
  std::shared_ptr<const Trace> trace;
  /// For each of Trace::collectives. One that has none joins no other rank, and keeps its recorded time.
  std::vector<std::optional<Seat>> seats;
};

/// The ranks of a job that was traced, and where they meet.
struct TraceJob {
  std::vector<RankTrace> ranks;
  /// Of NCCL's ranks. They are the job's, unless one process drives several GPUs and so is several.
  std::vector<std::vector<std::uint32_t>> groups;
  std::vector<Meeting> meetings;  ///< of all steps
  std::vector<std::string> notices;
};

/// How a collective loads the links. NCCL's ring passes pieces on as they come, so all its links are busy at once.
struct RingLoad {
  std::uint32_t hops = 1;  ///< that follow each other, each with its latency
  double share = 1;        ///< of the buffer, that a rank sends
};
RingLoad ring_load(TraceCollective::Kind kind, std::size_t ranks);

/// What a job is taken to have run on. Where its traces lack a size, its time on these links stands in.
struct AssumedLinks {
  models::LinkDescription within_node, between_nodes;
};

// Both throw an InputError that names what is missing or does not match.

/// The traces of all ranks, in any order if they say which rank they are.
TraceJob join_ranks(std::vector<RankTrace> ranks, const AssumedLinks& links);
/// So many ranks that all do as this one did.
TraceJob repeat_rank(const RankTrace& rank, std::uint32_t count, const AssumedLinks& links);

}  // namespace gpuvp::platform
