#pragma once

#include <span>
#include <string_view>

#include "platform/traces/call_order.h"
#include "platform/traces/profiler_log.h"
#include "platform/traces/step_cuts.h"

namespace gpuvp::platform {

bool is_nccl_kernel(std::string_view name);

/// By any of the names that PyTorch and NCCL give it: "_allgather_base", "nccl:all_gather", "ncclAllGather".
TraceCollective::Kind collective_named(std::string_view name);

/// Gives `trace`, which was built of these calls and cuts, what each of its NCCL kernels does. A kernel's own arguments
/// tell best, then the host's calls that led to its launch, and then its name.
void find_collectives(const ProfilerLog& log, std::span<const OrderedCall> calls, std::span<const StepCut> cuts,
                      Trace& trace);

}  // namespace gpuvp::platform
