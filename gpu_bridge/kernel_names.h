#pragma once

#include <string>
#include <string_view>

#include "gpu_bridge/backend.h"

namespace gpuvp::bridge {

/// As it is written at a launch: "transpose<32>" for "_Z9transposeILi32EEvPf".
std::string readable_kernel_name(const std::string& mangled);

/// "kernel blur<<<(32,32),(16,16)>>>"
std::string describe_launch(std::string_view name, Dim3 grid, Dim3 block);

}  // namespace gpuvp::bridge
