#pragma once

#include <span>
#include <string>
#include <vector>

#include "platform/toolchain/arguments.h"

namespace gpuvp::platform {

/// nvcc's option for what device code to make, in place of the -arch, -code and -gencode among `arguments`: PTX for the
/// oldest architecture that they name, and machine code made from it, which gives the register counts. With one version
/// of the code, every back end runs the same.
std::string gpu_target_option(std::span<const Argument> arguments, int cuda_major_version,
                              std::vector<std::string>& notices);

}  // namespace gpuvp::platform
