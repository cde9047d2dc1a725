#pragma once

#include "platform/input/unpacked_file.h"
#include "platform/traces/profiler_log.h"

namespace gpuvp::platform {

/// Reads the Chrome trace that the PyTorch profiler (Kineto) writes. Throws an InputError if it has no GPU work.
ProfilerLog read_pytorch_log(UnpackedFile& file);

}  // namespace gpuvp::platform
