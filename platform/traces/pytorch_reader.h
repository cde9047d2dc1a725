#pragma once

#include "platform/traces/profiler_log.h"
#include "platform/traces/trace_file.h"

namespace gpuvp::platform {

/// Reads the Chrome trace that the PyTorch profiler (Kineto) writes. Throws an InputError if it has no GPU work.
ProfilerLog read_pytorch_log(TraceFile& file);

}  // namespace gpuvp::platform
