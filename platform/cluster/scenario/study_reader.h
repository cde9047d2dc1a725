#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "platform/cluster/logs/job_log.h"

namespace gpuvp::platform {
class ScenarioDocument;
}

namespace gpuvp::platform::cluster {

/// A study, and what its results have to say of the files that it came from.
struct LoadedStudy {
  Study study;
  std::string log_name;  ///< without its folder
  LogContents contents;
  /// They have no run time, and are not in `study`. With `fill`, which needs none, they are.
  std::vector<Job> unstarted_jobs;
  bool counts_cores = true;  ///< false if the nodes were given enough for any job
  std::vector<std::string> notices;
};

/// Of a document that has jobs. Throws an InputError that starts with the place, or Interrupted once `stop` is set.
LoadedStudy read_study(const ScenarioDocument& document, const std::atomic<bool>* stop = nullptr);
/// The quick part of that: of the log, it reads only the header.
void check_study(const ScenarioDocument& document);

}  // namespace gpuvp::platform::cluster
