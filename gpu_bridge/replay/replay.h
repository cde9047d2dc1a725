#pragma once

#include <functional>
#include <memory>
#include <string>

#include "gpu_bridge/backend.h"
#include "gpu_bridge/session_owner.h"

namespace gpuvp::bridge::replay {

class Recording;

/// A session that computes nothing, and answers as the recorded one did. It throws a Divergence when it is asked
/// anything else, and tells `notice` of what it cannot check. The recording outlives it.
std::unique_ptr<Backend> open_replay(const Recording& recording, const SessionOwner& owner,
                                     std::function<void(const std::string&)> notice);

}  // namespace gpuvp::bridge::replay
