#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "platform/sweep/plan.h"
#include "platform/sweep/point_folder.h"

namespace gpuvp::platform::sweep {

/// Within the results folder.
inline constexpr std::string_view points_folder = "points";

/// A point that has its folder, and is to be run unless it is done.
struct PointRun {
  enum class State : std::uint8_t { waiting, running, finished, failed };

  Point point;
  PointFolder folder;
  Task task;
  State state = State::waiting;
  std::string cause;  ///< of a failure

  /// Takes the outcome that its process has left. `otherwise` is why the process may have left none.
  void collect(const std::string& otherwise);
};

/// What all points are run with.
struct RunSettings {
  std::vector<std::string> options;  ///< for `gpuvp run`
  std::string backend;               ///< stands for whatever in `options` can change the results
};

/// A plan in its results folder. No other sweep can use the folder meanwhile.
class Sweep {
 public:
  /// Points that an earlier sweep has finished start as finished. Throws an InputError if the folder is in use.
  Sweep(const Plan& plan, const RunSettings& settings, const std::filesystem::path& folder);

  /// Absolute. It holds the points' folders.
  const std::filesystem::path& folder() const { return folder_; }
  std::vector<PointRun>& runs() { return runs_; }
  const std::vector<PointRun>& runs() const { return runs_; }
  std::size_t count(PointRun::State state) const;

 private:
  std::filesystem::path folder_;
  FileDescriptor lock_;
  std::vector<PointRun> runs_;
};

/// How the points' runs keep in touch with the user.
struct Watch {
  const std::atomic<bool>* stop = nullptr;  ///< once it is true, they return with what is done so far
  std::function<void()> on_progress;
  std::function<void(const std::string&)> on_notice;
};

/// The command that runs the task in a point's folder, which is to be its last word.
std::vector<std::string> point_command();
inline constexpr std::string_view point_option = "--point";

}  // namespace gpuvp::platform::sweep
