#pragma once

#include <string_view>
#include <vector>

namespace gpuvp::platform::cluster {

// What Study::queue and Study::placement may be.
std::vector<std::string_view> queue_names();
std::vector<std::string_view> placement_names();

}  // namespace gpuvp::platform::cluster
