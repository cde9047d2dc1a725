#pragma once

#include <string>
#include <string_view>

namespace gpuvp {

/// A symbol as its author would call it: "transpose<32>" for "_Z9transposeILi32EEvPf". Other text comes back as it is.
std::string readable_name(std::string_view symbol);

}  // namespace gpuvp
