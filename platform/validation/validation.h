#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "platform/machine/run_plan.h"
#include "platform/native/measurement.h"

namespace gpuvp::platform {

struct Compared {
  Time measured{}, simulated{};

  /// Above zero if the simulation is the slower.
  double error() const { return measured > Time{} ? to_seconds(simulated) / to_seconds(measured) - 1 : 0; }
};

/// All the launches of one kernel, each alone.
struct KernelComparison {
  std::string name;
  std::uint64_t launches = 0;
  Compared time;
};

enum class Verdict : std::uint8_t {
  agrees,
  drifted,
  too_noisy,  ///< it is off, but the real runs are themselves further apart than the tolerance
};

/// Its times are a program's span from its first GPU operation to its last, or a trace's mean step time.
struct TenantComparison {
  std::string name;
  bool is_trace = false;
  std::vector<Time> runs;  ///< on the real GPU

  Compared scheduling;  ///< simulated with the costs alone that were measured. This is what is judged
  Compared overall;     ///< simulated with the back end's own costs, as `gpuvp run` does
  Compared cost;        ///< those two kinds of cost: of all its kernels, or of a trace's step
  models::CostSource cost_source = models::CostSource::recorded;
  std::vector<KernelComparison> kernels;  ///< the longest in all first
  Verdict verdict = Verdict::agrees;
};

struct Validation {
  std::string card, driver, date;  ///< of the measurement
  std::string backend, gpu_model, sharing;
  double tolerance = 0;
  std::vector<TenantComparison> tenants;
  std::vector<std::string> notices;
  Results simulation;  ///< the one that is judged

  /// Of the tenants' scheduling, without their signs.
  double mean_error() const;
  /// Drift outweighs noise.
  Verdict verdict() const;
};

/// Simulates the plan, whose scenario must be the one that was measured, and compares. Its output folder gets the
/// simulation that is judged. Throws an Error if a tenant fails, or launches other kernels than it did on the card.
Validation validate(RunPlan plan, const Measurement& measurement, double tolerance);

}  // namespace gpuvp::platform
