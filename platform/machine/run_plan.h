#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "gpu_bridge/backend_choice.h"
#include "platform/debug/options.h"
#include "platform/os/files/file_history.h"
#include "platform/results/results.h"
#include "platform/scenario/scenario.h"

namespace gpuvp::bridge::replay {
class Recorder;
}

namespace gpuvp::platform {

class Executable;
struct Replay;

/// Built and checked, by ProgramSpec::path.
using Programs = std::map<std::filesystem::path, std::shared_ptr<const Executable>>;

/// A real card's time for each launch of one tenant, by the stream's label and the index in that stream.
using MeasuredTimes = std::map<std::pair<std::uint64_t, std::uint64_t>, Time>;

/// What one launch costs alone, as its back end says.
struct LaunchCost {
  std::uint64_t index = 0;  ///< among the operations of its stream
  std::string name;
  std::uint64_t blocks = 0;
  std::uint32_t threads_per_block = 0;
  Time duration{};
  models::CostSource source{};
};
/// Those of one tenant, by the stream's label.
using Launches = std::map<std::uint64_t, std::vector<LaunchCost>>;

/// One simulation: that of the user's scenario, or that of one of its tenants alone.
struct RunPlan {
  Scenario scenario;
  Programs programs;
  bridge::BackendChoice backend;
  bridge::Checks checks;
  /// Gets the timeline, and the programs' output. With none, both are dropped.
  std::filesystem::path output_folder;
  bool passes_streams = false;  ///< whether the program also has gpuvp's own standard streams
  FileHistory files;
  std::vector<std::filesystem::path> unlisted_files;  ///< that programs do not see in their folders
  const std::atomic<bool>* stop = nullptr;
  std::function<void(Time)> on_progress;
  std::map<std::string, std::shared_ptr<const Replay>> replays;  ///< by rank name; `simulate` makes them
  std::shared_ptr<bridge::replay::Recorder> recorder;
  std::map<std::string, MeasuredTimes> known_times;  ///< by rank name; they replace the back end's
  bool lists_launches = false;
  DebugOptions debugging;  ///< a run alone has none

  // For a run alone.
  std::optional<std::uint64_t> trace_steps;  ///< a trace ends after this many
  std::optional<Progress> goal;              ///< the tenant ends when it has come this far
};

struct RunOutcome {
  Results results;
  std::map<std::string, MeasuredTimes> measured_times;  ///< by TenantSpec::rank_name
  std::map<std::string, Launches> launches;             ///< likewise, if the plan lists them
};

/// Runs in this process, which cannot simulate again afterwards. See simulate.h for the way in.
RunOutcome execute(const RunPlan& plan);

inline constexpr std::string_view timeline_file = "timeline.json";
inline constexpr std::string_view node_activity_file = "nodes.csv";
inline std::string output_file(const std::string& tenant) { return tenant + ".stdout"; }
inline std::string error_file(const std::string& tenant) { return tenant + ".stderr"; }

}  // namespace gpuvp::platform
