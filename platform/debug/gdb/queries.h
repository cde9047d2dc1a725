#pragma once

#include <string>
#include <string_view>

#include "platform/debug/gdb/inferior.h"

namespace gpuvp::platform::gdb {

/// The answer to a packet that starts with `q`. It is empty for one that is not supported.
std::string answer_query(std::string_view packet, Inferior& inferior);

}  // namespace gpuvp::platform::gdb
