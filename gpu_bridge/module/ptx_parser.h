#pragma once

#include <string>

#include "gpu_bridge/module/ptx_syntax.h"

namespace gpuvp::bridge::ptx {

/// How deep braces may nest in a function's body.
inline constexpr unsigned nesting_limit = 256;

/// Throws a RequestError with the line if `text` is not PTX. It does not ask whether an instruction exists.
Unit parse(std::string text);

}  // namespace gpuvp::bridge::ptx
