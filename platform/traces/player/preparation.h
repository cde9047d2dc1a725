#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "platform/scenario/scenario.h"
#include "platform/traces/player/replay.h"

namespace gpuvp::platform {

/// The replay of each rank of each trace tenant, by TenantSpec::rank_name. It is fitted to the tenant's `step_time` on
/// the card that the trace was taken on, and then scaled to the rank's GPUs. Whatever that leaves in doubt is added to
/// `notices`.
std::map<std::string, std::shared_ptr<const Replay>> prepare_replays(const Scenario& scenario,
                                                                     std::vector<std::string>& notices);

}  // namespace gpuvp::platform
