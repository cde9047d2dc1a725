#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/units.h"
#include "models/gpu/kernel_cost.h"
#include "models/gpu/kernel_profile.h"
#include "models/gpu/statistics.h"
#include "platform/os/process/process_end.h"
#include "platform/os/task.h"
#include "platform/results/cpu_results.h"
#include "platform/results/node_results.h"

namespace gpuvp::platform {

enum class TenantStatus : std::uint8_t { finished, stopped, failed };

/// The completed launches of one kernel.
struct KernelResult {
  std::string name;
  std::uint64_t launches = 0;
  Time time_alone{};
  models::CostSource source = models::CostSource::estimated;
  std::optional<models::KernelProfile> profile;
};

/// How far a tenant has come. Its slowdown compares the times at which two runs came this far.
struct Progress {
  std::uint64_t instructions = 0;
  std::uint64_t kernels = 0;
  Time reached{};
};

struct TimeDistribution {
  std::uint64_t count = 0;
  Time mean{}, p50{}, p90{}, p99{}, longest{};
  std::vector<std::uint64_t> histogram;  ///< counts in equal bins, from zero to `longest`
};

/// The completed steps of a trace.
struct StepResults {
  TimeDistribution times;    ///< from each one's start
  TimeDistribution latency;  ///< from its request's arrival
  double per_second = 0;
  std::optional<std::uint64_t> missed_deadlines;  ///< if the tenant has a deadline
};

struct TenantResult {
  std::string name;
  std::vector<RankResult> ranks;  ///< at least one
  TenantStatus status = TenantStatus::stopped;
  std::string cause;                  ///< of a failure
  std::optional<ProcessEnd> process;  ///< of a program that has ended
  Time start{};
  std::optional<Time> finish;
  Progress progress;
  std::optional<double> slowdown;
  CoreUsage cores;
  std::optional<std::vector<ContendedLine>> contended_lines;  ///< of a program, with caches
  models::ContextStatistics gpu;                              ///< the sum over its contexts
  std::vector<KernelResult> kernels;                          ///< the longest in all first
  std::optional<StepResults> steps;
};

/// Adds to the tenant's row for that kernel, or makes it.
void add_kernels(TenantResult& tenant, const KernelResult& kernels);

struct GpuResult {
  std::string model;
  std::string sharing;
  models::GpuStatistics statistics;
  std::uint32_t node = 0;
  std::uint32_t number = 0;  ///< on its node
};

/// What one simulation found. Nothing in it depends on the host.
struct Results {
  std::string backend;
  std::string card;  ///< that kernels were timed on, if any
  std::uint64_t seed = 0;
  Time simulated{};
  bool cut_short = false;  ///< by Ctrl-C or --timeout
  std::vector<TenantResult> tenants;
  std::vector<CoreResult> cores;
  std::vector<GpuResult> gpus;
  std::vector<NodeResult> nodes;  ///< none if the scenario has no use for a network
  std::vector<std::string> notices;

  // For report.html, from a run that has an output folder.
  std::string spans_json;    ///< see CompactTimeline
  std::string activity_csv;  ///< as nodes.csv, also for a lone node
};

}  // namespace gpuvp::platform
