#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string_view>

#include "platform/native/measurement.h"
#include "platform/scenario/scenario.h"

namespace gpuvp::platform {

struct MeasureOptions {
  std::filesystem::path folder;  ///< the scenario's
  std::uint32_t repeats = 5;
  const std::atomic<bool>* stop = nullptr;
  std::function<void(std::string_view)> on_progress = [](std::string_view /*stage*/) {};
};

/// Runs the tenants on the real GPU: each alone for what its kernels or its steps cost, and then all together.
/// Throws an UnavailableError if the card is absent, busy or noisy, and an InputError for what it cannot apply.
Measurement measure(const Scenario& scenario, const MeasureOptions& options);

}  // namespace gpuvp::platform
