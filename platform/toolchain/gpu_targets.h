#pragma once

#include <span>
#include <string>
#include <vector>

#include "platform/toolchain/arguments.h"

namespace gpuvp::platform {

/// nvcc's options for what device code to make, in place of the -arch, -code and -gencode among `arguments`.
/// The default is PTX, which any back end can run, and machine code made from it, which gives the register counts.
std::vector<std::string> gpu_target_options(std::span<const Argument> arguments, int cuda_major_version,
                                            std::vector<std::string>& notices);

}  // namespace gpuvp::platform
