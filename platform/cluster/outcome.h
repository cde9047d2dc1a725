#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "platform/cluster/study.h"

namespace gpuvp::platform::cluster {

/// Where a job runs. Both lists are in order of node.
struct Allocation {
  struct OnNode {
    std::uint32_t node = 0;
    std::uint32_t parts = 1;
  };
  struct OnGpu {
    std::uint32_t node = 0;
    std::uint16_t gpu = 0;        ///< as its node numbers them
    std::uint16_t share = 0;      ///< the thousandths that it holds, which the GPU's policy may have rounded up
    std::uint32_t mig_slots = 0;  ///< a bit for each slot of its slice; 0 if it has no slice
  };

  std::vector<OnNode> nodes;
  std::vector<OnGpu> gpus;
};

enum class JobStatus : std::uint8_t {
  finished,
  running,        ///< at the end; with `fill`, every job that was placed
  waiting,        ///< at the end
  not_submitted,  ///< the run ended before its time
  never_fits,     ///< no node that is up, or will be, could hold it
  skipped,        ///< with `fill`: there was no room when its turn came
};

struct JobOutcome {
  std::uint32_t job = 0;  ///< in JobLog::jobs
  JobStatus status = JobStatus::not_submitted;
  std::uint32_t reason = none;  ///< `never_fits`: in Outcome::reasons
  std::uint32_t restarts = 0;   ///< how often a failed node sent it back to the queue
  LogTime start{};              ///< `finished` and `running`: of its last attempt
  LogTime end{};                ///< `finished`
  LogTime wait{};               ///< all its time in the queue, up to the end of the run
  Allocation allocation;        ///< `finished` and `running`: of its last attempt
};

/// Means over a span of time; with `fill`, the state at one moment. GPUs are counted with their fractions.
struct Usage {
  double gpus = 0;  ///< of the nodes that are up
  double allocated_gpus = 0;
  /// Free, but of no use to a GPU job drawn at random from the log, for its share, count, type, CPUs or memory.
  double fragmented_gpus = 0;
  double cpus = 0;
  double allocated_cpus = 0;
  double running_jobs = 0;
  double waiting_jobs = 0;
};

struct Sample {
  LogTime start{};            ///< of its span, which lasts until the next sample's start, or the end
  double requested_gpus = 0;  ///< with `fill`, in place of `start`: what the jobs so far have asked for
  Usage usage;
};

/// What the GPU model had to do with the run.
struct SharingOutcome {
  std::uint64_t jobs_with_trace = 0;     ///< of the jobs that ask for a GPU
  std::uint64_t jobs_without_trace = 0;  ///< likewise
  std::uint64_t mixes = 0;               ///< how many were simulated
  std::string assumption;                ///< a sentence on the jobs without a trace; empty if there are none
};

struct Outcome {
  static constexpr std::size_t most_samples = 400;

  /// One for each job of the log, in its order. With `fill`, one for each job drawn, in the order of their turns.
  std::vector<JobOutcome> jobs;
  std::vector<std::string> reasons;  ///< "it needs 16 GPUs on one node, and the most that a node has is 8"
  LogTime end{};
  bool cut_short = false;  ///< by the user
  /// From time zero to `end`; with `fill`, at the end. The GPU allocation is `allocated_gpus / gpus`.
  Usage usage;
  std::vector<Sample> samples;  ///< equal spans, but for the last
  SharingOutcome sharing;
  std::vector<std::string> notices;
};

}  // namespace gpuvp::platform::cluster
