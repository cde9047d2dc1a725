#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/files.h"
#include "platform/os/files/file_uses.h"

namespace gpuvp::platform::sweep {

/// All that a point's process needs to know, on whichever machine it starts.
struct Task {
  std::string fingerprint;  ///< of all that the results depend on, but for the files that programs open
  std::string scenario_digest;
  std::filesystem::path current_folder;
  std::filesystem::path scenario;
  std::vector<std::string> overrides;
  std::vector<std::string> options;  ///< the other words for `gpuvp run`
};

/// One point's results folder. The sweep leaves the task there, and the point's process leaves the outcome, so the two
/// need share nothing but a file system, and either may end without the other.
class PointFolder {
 public:
  explicit PointFolder(std::filesystem::path path) : path_(std::move(path)) {}

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path log() const { return path_ / "run.log"; }
  std::filesystem::path summary() const { return path_ / "summary.json"; }

  // For the sweep.

  /// Throws an InputError if the log's place holds a file that is not gpuvp's.
  void check_owner() const;
  /// Forgets any earlier outcome.
  void assign(const Task& task) const;
  /// Whether the task succeeded, and its summary and the files that its programs read are still as they were.
  bool is_finished(const std::string& fingerprint) const;
  /// None if the task has no outcome. Otherwise why it failed, which is empty if it did not.
  std::optional<std::string> outcome(const std::string& fingerprint) const;

  // For the point's process.

  /// Waits for any other process that works here.
  FileDescriptor lock() const;
  Task task() const;
  void record_success(const Task& task, const std::vector<FileUse>& uses,
                      std::filesystem::file_time_type started) const;
  void record_failure(const Task& task, const std::string& cause) const;

 private:
  std::filesystem::path path_;
};

}  // namespace gpuvp::platform::sweep
