#pragma once

#include <filesystem>
#include <set>
#include <span>
#include <string>

#include "base/files.h"

namespace gpuvp::platform {

/// The folder of `--out`. A run writes drafts, which replace the last run's files only once all are whole.
/// The folder lists what gpuvp wrote, and nothing else in it is ever touched.
class ResultsFolder {
 public:
  /// `names` are the files that this run will write. Throws an InputError if one is there and is not gpuvp's, or if the
  /// folder cannot be written.
  ResultsFolder(std::filesystem::path folder, std::span<const std::string> names);
  ResultsFolder(const ResultsFolder&) = delete;
  ResultsFolder& operator=(const ResultsFolder&) = delete;
  ~ResultsFolder();

  const std::filesystem::path& drafts() const { return drafts_; }
  /// On a full disk a run gives up its large files for its summary, with notices that say "because it could not be
  /// written". Such results never replace earlier ones: that is an Error.
  void publish(std::span<const std::string> notices = {}) const;

 private:
  std::set<std::string> listed() const;
  void list(const std::set<std::string>& names) const;

  std::filesystem::path folder_;
  std::filesystem::path drafts_;
  FileDescriptor drafts_lock_;  ///< tells them from those of a run that was killed
  std::set<std::string> names_;
};

}  // namespace gpuvp::platform
