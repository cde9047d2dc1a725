#pragma once

#include <optional>
#include <string>
#include <vector>

#include "platform/sweep/sweep.h"

namespace gpuvp::platform::sweep {

/// Runs the waiting points as job arrays, and takes over those that an earlier sweep into the folder has submitted.
/// If it is stopped, the jobs go on.
void run_on_slurm(Sweep& sweep, const std::vector<std::string>& sbatch_options, std::optional<std::size_t> most_at_once,
                  const Watch& watch);

}  // namespace gpuvp::platform::sweep
