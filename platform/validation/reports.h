#pragma once

#include <string>
#include <string_view>

#include "platform/validation/validation.h"

/// docs/validation.md describes each of these.
namespace gpuvp::platform {

std::string validation_table(const Validation& validation);
std::string validation_json(const Validation& validation);
/// A suite named `scenario`, with a test case for each tenant.
std::string validation_junit(const Validation& validation, std::string_view scenario);
/// For a validation that could not be carried out.
std::string error_junit(std::string_view message, std::string_view scenario);

}  // namespace gpuvp::platform
