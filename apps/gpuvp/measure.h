#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "apps/gpuvp/command_line.h"
#include "platform/native/measurement.h"

namespace gpuvp::apps {

/// What `measure` and `validate` both take.
struct MeasuringOptions {
  std::string file;
  std::vector<std::string> overrides;
  std::uint32_t repeats = 5;

  void declare(CommandLine& line);
  /// Throws an InputError for one that no real GPU can run.
  platform::Scenario scenario() const;
  platform::Measurement measure(const platform::Scenario& scenario, const std::atomic<bool>* stop) const;
};

}  // namespace gpuvp::apps
