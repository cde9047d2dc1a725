#pragma once

#include <string>

#include "base/json_writer.h"
#include "platform/results/results.h"

// The parts of the summary that tell why kernels take the time that was estimated for them.
namespace gpuvp::platform {

/// Adds fields to a kernel's object.
void write_profile(JsonWriter& json, const models::KernelProfile& profile);
/// A row for each of the kernels that took most time. Nothing if none has a profile.
std::string kernel_table(const Results& results);

}  // namespace gpuvp::platform
