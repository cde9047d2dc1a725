#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/units.h"
#include "platform/scenario/scenario.h"

namespace gpuvp::platform {

/// The kernels of one stream, each timed with the GPU to itself.
struct StreamKernels {
  std::uint64_t digest = 0;  ///< of their grids and blocks
  std::vector<Time> times;

  bool operator==(const StreamKernels&) const = default;
};

/// How the steps of a trace's command were told apart: by its waits for the whole device, or for streams and events.
struct StepMarks {
  bool whole_device = true;
  Time interval_alone{};  ///< the mean time from one to the next

  bool operator==(const StepMarks&) const = default;
};

struct TenantMeasurement {
  std::string name;
  std::map<std::string, std::string> settings;   ///< those of the scenario's keys that a real run obeys
  std::map<std::string, std::uint64_t> sources;  ///< their hashes, by path from the scenario's folder
  /// With all tenants on the card. Of a program, the span from the start of its first GPU operation to the end of its
  /// last. Of a trace's command, the mean time between its marks.
  std::vector<Time> runs;
  std::vector<StreamKernels> streams;  ///< of a program, in the order of the simulated runtime's labels
  std::optional<StepMarks> marks;      ///< of a trace

  bool operator==(const TenantMeasurement&) const = default;
};

/// What `gpuvp measure` found. docs/validation.md describes its file.
struct Measurement {
  std::string card, driver, date;
  std::optional<Time> window;  ///< for how long the commands of traces ran each time
  std::vector<TenantMeasurement> tenants;

  bool operator==(const Measurement&) const = default;
};

inline constexpr std::string_view measurement_format = "gpuvp measurement";

std::string measurement_text(const Measurement& measurement);
/// Throws an InputError that starts with the place.
Measurement read_measurement(const std::filesystem::path& path);

/// `runs` has one at least.
Time median(std::vector<Time> runs);
/// The range of the middle half of the runs, over their median. One run that went astray does not count.
double spread(std::vector<Time> runs);

std::map<std::string, std::string> settings_of(const Scenario& scenario, const TenantSpec& tenant);
std::uint64_t hash_of_file(const std::filesystem::path& file);

/// Throws an InputError that says what differs, unless the scenario in `folder` is the one that was measured.
void check_unchanged(const Measurement& measurement, const Scenario& scenario, const std::filesystem::path& folder);

}  // namespace gpuvp::platform
