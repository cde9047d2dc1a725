#pragma once

#include <cstddef>
#include <vector>

#include "platform/scenario/plugin_reader.h"

namespace gpuvp::platform {

/// Reads the scenario's `devices`, and gives an address and a line to each that names none.
std::vector<DeviceSpec> read_devices(const Setting& root, const UsersModels& given, std::size_t gpu_count);

}  // namespace gpuvp::platform
