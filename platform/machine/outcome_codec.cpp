#include "platform/machine/outcome_codec.h"

#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/chrono.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/vector.hpp>

#include <sstream>

// A structured binding must name every field, so one that is added to a type and not here fails to compile.
#define SERIALIZE(Type, ...)                                            \
  template <class Archive>                                              \
  void serialize(Archive& archive, std::type_identity_t<Type>& value) { \
    auto& [__VA_ARGS__] = value;                                        \
    archive(__VA_ARGS__);                                               \
  }

namespace gpuvp {
SERIALIZE(Bytes, count)
SERIALIZE(Frequency, hertz)
}  // namespace gpuvp

namespace gpuvp::models {
SERIALIZE(CacheCounters, loads, stores, l1_misses, l2_misses, coherence_misses, invalidations, write_backs, stalled,
          bus_wait, memory_wait)
SERIALIZE(ContextStatistics, tenant, kernels, kernel_time_alone, copies, copied, open, running, copying, waiting,
          launching, idle, waiting_by_cause, waiting_behind, first_start, last_end)
SERIALIZE(Ratio, part, whole)
SERIALIZE(KernelProfile, warp_instructions, global_atomics, dram_traffic, occupancy, active_lanes, coalescing,
          l1_hit_rate, l2_hit_rate, bank_conflict_ways, atomic_contention, time_by_bottleneck)
SERIALIZE(NodeTraffic, messages_sent, messages_received, sent, received, latency_seconds)
SERIALIZE(GpuStatistics, elapsed, busy, switching, idle, switches, utilization, sm_occupancy, fairness, contexts)
}  // namespace gpuvp::models

namespace gpuvp::platform {

SERIALIZE(Incident, kind, text)
SERIALIZE(ProcessEnd, exit_code, signal, incident)
SERIALIZE(CoreResult, clock, busy, switches, instructions, caches, node)
SERIALIZE(ContendedLine, name, address, transfers, false_transfers, stalled, cores, functions)
SERIALIZE(CoreUsage, tenant, running, polling, waiting, waiting_behind)
SERIALIZE(KernelResult, name, launches, time_alone, source, profile)
SERIALIZE(Progress, instructions, kernels, reached)
SERIALIZE(TimeDistribution, count, mean, p50, p90, p99, longest, histogram)
SERIALIZE(StepResults, times, latency, per_second, missed_deadlines)
SERIALIZE(RankResult, node, gpus, finish, is_lost, messages, sent, communicating)
SERIALIZE(NodeActivity, core_seconds, gpu_seconds, rank_seconds, communication_seconds, traffic)
SERIALIZE(NodeResult, state, activity)
SERIALIZE(TenantResult, name, ranks, status, cause, process, start, finish, progress, slowdown, cores, contended_lines,
          gpu, kernels, steps)
SERIALIZE(GpuResult, model, sharing, statistics, node, number)
SERIALIZE(Results, backend, card, seed, simulated, cut_short, tenants, cores, gpus, nodes, notices, spans_json,
          activity_csv)
SERIALIZE(LaunchCost, index, name, blocks, threads_per_block, duration, source)
SERIALIZE(RunOutcome, results, measured_times, launches)

std::string encode(const RunOutcome& outcome) {
  std::ostringstream bytes;
  cereal::BinaryOutputArchive archive(bytes);
  archive(outcome);
  return std::move(bytes).str();
}

RunOutcome decode(const std::string& bytes) {
  std::istringstream stream(bytes);
  cereal::BinaryInputArchive archive(stream);
  RunOutcome outcome;
  archive(outcome);
  return outcome;
}

}  // namespace gpuvp::platform
