#pragma once

#include <vector>

#include "models/cache/sharing_log.h"
#include "platform/os/process/executable.h"
#include "platform/results/cpu_results.h"

namespace gpuvp::platform {

/// The lines in `log` that cost the most time, in the terms of the program's source. `line` is their size.
std::vector<ContendedLine> name_contended_lines(const models::SharingLog& log, const Executable& program, Bytes line);

}  // namespace gpuvp::platform
