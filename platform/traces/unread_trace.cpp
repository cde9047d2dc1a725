// Takes the readers' place in a build without the simulator. A GPU host may lack their libraries, and it runs a trace
// tenant's own command, never the trace.

#include "platform/traces/trace.h"

namespace gpuvp::platform {

Trace read_trace(const std::filesystem::path& /*path*/) { return {.gpus = {TraceGpu{}}}; }

std::vector<Trace> read_traces(const std::filesystem::path& path) { return {read_trace(path)}; }

}  // namespace gpuvp::platform
