#pragma once

/// Between the runtime and the file that generate.cmake writes from the Toolkit's headers. That file declares the
/// functions with types of its own, so it cannot include those headers.
namespace gpuvp::guest {

/// Null if there is no such error.
const char* error_name(int code);

// Each tells the user, and returns a cudaError_t.
int unsupported_call(const char* name);
int ignored_call(const char* name);

}  // namespace gpuvp::guest
