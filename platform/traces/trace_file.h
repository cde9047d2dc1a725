#pragma once

#include "platform/input/unpacked_file.h"
#include "platform/traces/trace.h"

/// For a caller that takes other files too, and cannot open a pipe twice.
namespace gpuvp::platform {

/// Whether `read_trace` can read it, or tell how to make a trace of it.
bool is_from_a_profiler(const UnpackedFile& file);

/// The caller adds the file's name to an InputError.
Trace read_trace(UnpackedFile& file);

}  // namespace gpuvp::platform
