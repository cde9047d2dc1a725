#pragma once

#include "platform/traces/job.h"
#include "platform/traces/job_groups.h"

namespace gpuvp::platform {

/// Matches the ranks' collectives, step by step, by their group and their order in it. Fills in the job's seats, groups
/// and meetings, and adds notices of what it had to assume. All ranks have the same number of steps.
void find_meetings(TraceJob& job, const JobGroups& groups, const AssumedLinks& links);

/// "an all-reduce of 4 MiB"
std::string collective_text(TraceCollective::Kind kind, std::optional<Bytes> size);

}  // namespace gpuvp::platform
