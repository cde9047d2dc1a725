#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "platform/cluster/outcome.h"
#include "platform/cluster/scenario/study_reader.h"

namespace gpuvp::platform::cluster {

/// Of some times, in seconds.
struct Distribution {
  std::uint64_t count = 0;
  double mean = 0;
  std::array<double, 101> percentiles{};  ///< from the least to the greatest
};

struct UserFigures {
  std::string_view name;
  std::uint64_t jobs = 0;
  double gpu_seconds = 0;
  std::optional<double> mean_wait_seconds;  ///< of the jobs that were submitted and could fit
  std::optional<double> mean_slowdown;      ///< of the jobs that finished
};

struct Misfits {
  std::string_view reason;
  std::uint64_t count = 0;
  std::vector<std::string_view> first_jobs;
};

/// What the results say of an Outcome. Its names refer to the study and the outcome.
struct Figures {
  std::vector<std::pair<std::string_view, std::uint64_t>> statuses;  ///< each that can occur, and how often it does
  std::uint64_t restarts = 0;
  std::vector<Misfits> misfits;  ///< the commonest first
  // Shares of what the cluster has.
  std::optional<double> gpu_allocation, gpu_fragmentation, cpu_allocation;

  // None with `fill`.
  Distribution wait, completion;
  std::optional<double> mean_slowdown, mean_stretch, fairness;
  std::vector<UserFigures> users;  ///< those with the most GPU time first
};

Figures add_up(const LoadedStudy& loaded, const Outcome& outcome);

inline constexpr std::string_view never_started_status = "never_started";
std::string_view status_name(JobStatus status, const Study& study);
/// The time that a finished job ran, over its time alone.
std::optional<double> stretch_of(const Job& job, const JobOutcome& outcome);

}  // namespace gpuvp::platform::cluster
