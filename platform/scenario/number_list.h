#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "platform/scenario/setting.h"

namespace gpuvp::platform {

/// Reads `[0, 2]`, or `0-3,8` as taskset takes it. They number the `count` cores, GPUs or nodes that `count_key` gives.
std::vector<std::uint32_t> read_numbers(const Setting& list, std::string_view what, std::string_view count_key,
                                        std::size_t count);

}  // namespace gpuvp::platform
