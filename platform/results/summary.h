#pragma once

#include <string>
#include <string_view>

#include "platform/results/results.h"

namespace gpuvp::platform {

/// The text of summary.json, which docs/results.md describes.
std::string summary_json(const Results& results);

/// A few lines for the terminal: what became of each tenant, and how busy each GPU was.
std::string summary_table(const Results& results);

std::string_view status_name(TenantStatus status);

}  // namespace gpuvp::platform
