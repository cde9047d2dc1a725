#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "gpu_bridge/module/description.h"

namespace gpuvp::bridge::cuda {

using VariableAddresses = std::map<std::string, DeviceAddress, std::less<>>;

/// String literals, virtual tables and the like. Nothing writes them, so code may go on using the driver's copy.
bool is_compilers_own(std::string_view variable);

/// The program's __device__ variables, by the names that they have in one object of the module.
VariableAddresses variables_to_pin(std::span<const ModuleVariable> variables, std::size_t object);

/// Rewrites the functions in PTX `text` to use fixed addresses in place of these variables. The declarations stay.
std::string pin_variables(std::string_view text, const VariableAddresses& addresses);

}  // namespace gpuvp::bridge::cuda
