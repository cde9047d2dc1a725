#include "apps/gpuvp/recording_file.h"

#include <fmt/core.h>

#include <cstdio>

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
  if (plan.backend.recording) {
    throw InputError("--record: a replay computes nothing to record. Give --backend cuda, cpu or a server instead");
  }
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

void RecordingFile::publish(bool run_broke_off) const {
  try {
    const bridge::replay::BlockFile whole(draft_->path());
  } catch (const InputError&) {
    throw Error(fmt::format("{} is as it was, since the new recording could not be written whole", name_));
  }
  if (!run_broke_off || !bridge::replay::is_recording(name_)) return draft_->publish();

  const std::string beside = name_ + ".partial";
  const bool is_kept = may_replace(beside) && std::rename(draft_->path().c_str(), beside.c_str()) == 0;
  fmt::print(stderr, "gpuvp: notice: {} is as it was, since this run broke off{}\n", name_,
             is_kept ? ". What it had recorded is in " + beside : "");
}

}  // namespace gpuvp::apps
