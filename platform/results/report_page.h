#pragma once

#include <string_view>

namespace gpuvp::platform {

/// The files of page/ and the chart library as one document, with no results in it. page/assemble.cmake defines it.
extern const std::string_view report_page;

}  // namespace gpuvp::platform
