#include "apps/gpuvp/recording_file.h"

#include <fmt/core.h>

#include "base/error.h"
#include "gpu_bridge/replay/block_file.h"
#include "gpu_bridge/replay/recorder.h"

namespace gpuvp::apps {
namespace {

bool may_replace(const std::filesystem::path& path) {
  std::error_code unknown;
  if (!exists(path, unknown)) return true;
  return is_regular_file(path, unknown) && (is_empty(path, unknown) || bridge::replay::is_recording(path));
}

}  // namespace

RecordingFile::RecordingFile(const std::string& name, platform::RunPlan& plan) : name_(name) {
  if (name.empty()) throw InputError("--record: it needs a file's name");
  if (!may_replace(name)) {
    throw InputError(fmt::format("--record: {} exists and is not a recording, so it stays. Choose another name", name));
  }
  try {
    draft_ = std::make_unique<DraftFile>(name);
  } catch (const Error& error) {
    throw InputError(fmt::format("--record: {}", error.what()));
  }
  const bool on_a_card = plan.backend.kind == bridge::BackendChoice::Kind::cuda;
  plan.recorder =
      std::make_shared<bridge::replay::Recorder>(draft_->descriptor(), on_a_card ? "cuda" : "cpu", plan.backend.card);
  plan.unlisted_files.insert(plan.unlisted_files.end(), {name, draft_->path()});
}

void RecordingFile::publish() const {
  try {
    const bridge::replay::BlockFile whole(draft_->path());
  } catch (const InputError&) {
    throw Error(fmt::format("{} is as it was, since the new recording could not be written whole", name_));
  }
  draft_->publish();
}

}  // namespace gpuvp::apps
