#pragma once

#include <memory>
#include <string>

#include "base/draft_file.h"
#include "platform/machine/run_plan.h"

namespace gpuvp::apps {

/// The file of `--record`. An older recording of that name stays until the new one is whole.
class RecordingFile {
 public:
  /// Has the plan's run recorded. Throws an InputError if that is a replay, or if the file cannot be made, or would
  /// replace something else.
  RecordingFile(const std::string& name, platform::RunPlan& plan);

  /// Called after the run. The recording of one that was stopped, or lost its back end, goes beside an older one.
  void publish(bool run_broke_off) const;

 private:
  std::string name_;
  std::unique_ptr<DraftFile> draft_;
};

}  // namespace gpuvp::apps
