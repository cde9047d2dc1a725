#pragma once

#include <string>

#include "platform/machine/run_plan.h"

namespace gpuvp::platform {

// For the pipe from a simulation to its parent. Both are one program, so the bytes have no version.
std::string encode(const RunOutcome& outcome);
RunOutcome decode(const std::string& bytes);

}  // namespace gpuvp::platform
