#pragma once

#include <string>
#include <vector>

#include "platform/cluster/outcome.h"

namespace gpuvp::tests {

/// One start of a job.
struct Attempt {
  std::uint32_t job = 0;
  platform::cluster::LogTime start{};
  platform::cluster::Allocation allocation;
};

// These share no code with the model, and work everything out the slow way. Each returns the first fault, or nothing.

/// Each job got what it asked for, no resource was over-committed, and every job and every wait is accounted for.
std::string check_schedule(const platform::cluster::Study& study, const platform::cluster::Outcome& outcome,
                           const std::vector<Attempt>& attempts);

/// No job that passed the head of the queue made the earliest start that the head could expect any later, and the head
/// never waited while it fitted. For a study in which each job takes some time, and none is slowed.
std::string check_backfilling(const platform::cluster::Study& study, const platform::cluster::Outcome& outcome,
                              const std::vector<Attempt>& attempts);

}  // namespace gpuvp::tests
