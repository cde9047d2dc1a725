#include "platform/sweep/sweep.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/file_lock.h"
#include "base/random.h"
#include "platform/sweep/file_digest.h"

namespace gpuvp::platform::sweep {
namespace {

namespace fs = std::filesystem;

FileDescriptor take_folder(const fs::path& folder) {
  std::error_code shows_below;
  fs::create_directories(folder, shows_below);
  FileDescriptor lock = try_lock_file(folder / ".gpuvp-sweep-lock");
  if (lock) return lock;
  throw InputError(fmt::format("{}: another sweep is working here. Wait for it, or choose another folder with --out",
                               folder.parent_path().string()));
}

}  // namespace

void PointRun::collect(const std::string& otherwise) {
  cause = folder.outcome(task.fingerprint).value_or(otherwise);
  state = cause.empty() ? State::finished : State::failed;
}

Sweep::Sweep(const Plan& plan, const RunSettings& settings, const fs::path& folder)
    : folder_(fs::absolute(folder) / points_folder), lock_(take_folder(folder / points_folder)) {
  const std::string gpuvp = content_digest("/proc/self/exe") + content_digest(executable_folder() / "gpuvp-bridge");
  for (const PlannedPoint& point : plan.points) {
    const std::uint64_t fingerprint = stable_hash(
        fmt::format("{}\n{}\n{}\n{}", gpuvp, settings.backend, point.scenario_digest, point.programs_digest));
    PointRun& run =
        runs_.emplace_back(PointRun{static_cast<const Point&>(point),
                                    PointFolder(folder_ / point.name),
                                    {fmt::format("{:016x}", fingerprint), point.scenario_digest, fs::current_path(),
                                     plan.scenario, point.overrides, settings.options}});
    run.folder.check_owner();
    if (point.refusal) {
      run.state = PointRun::State::failed;
      run.cause = *point.refusal;
    } else if (run.folder.is_finished(run.task.fingerprint)) {
      run.state = PointRun::State::finished;
    }
  }
}

std::size_t Sweep::count(PointRun::State state) const { return std::ranges::count(runs_, state, &PointRun::state); }

std::vector<std::string> point_command() {
  return {fs::read_symlink("/proc/self/exe"), "sweep", std::string(point_option)};
}

}  // namespace gpuvp::platform::sweep
