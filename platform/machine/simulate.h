#pragma once

#include <string>
#include <vector>

#include "platform/machine/run_plan.h"

namespace gpuvp::platform {

/// Builds the scenario's source files and checks its programs. Throws an InputError for one that cannot run.
Programs prepare_programs(const Scenario& scenario);

/// The files that a simulation of the plan writes into its `output_folder`.
std::vector<std::string> output_files(const RunPlan& plan);

/// Simulates the plan, and then each tenant alone for its slowdown. Each run has a child process: see child_run.h.
Results simulate(RunPlan plan);

}  // namespace gpuvp::platform
