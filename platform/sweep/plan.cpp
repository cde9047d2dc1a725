#include "platform/sweep/plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/random.h"
#include "platform/scenario/scenario_document.h"
#include "platform/sweep/file_digest.h"
#include "platform/toolchain/toolchain.h"

namespace gpuvp::platform::sweep {
namespace {

namespace fs = std::filesystem;

std::vector<Axis> axes_of(const fs::path& scenario, const std::vector<std::string>& varied) {
  const std::vector<std::string> cases = ScenarioDocument(scenario, {}).case_names();
  if (varied.empty() && cases.empty()) {
    throw InputError(fmt::format(
        "{}: there is nothing to sweep. Give it `cases`, or add an option such as --vary gpu.sharing=time-slice,mps",
        scenario.string()));
  }
  if (varied.empty()) return {axis_of_cases(cases)};
  std::vector<Axis> axes;
  for (const std::string& option : varied) axes.push_back(parse_axis(option));
  return axes;
}

/// Building here shows a slip in a source file once, and spares the points from each doing the same build.
class Builds {
 public:
  /// The cache names a program after all that went into it.
  std::string name_of(const fs::path& source) {
    if (failures_.contains(source)) throw InputError(failures_[source]);
    try {
      if (!names_.contains(source)) names_.emplace(source, build_program(source).filename());
    } catch (const InputError& error) {
      failures_[source] = error.what();
      throw;
    }
    return names_[source];
  }

 private:
  std::map<fs::path, std::string> names_, failures_;
};

std::string programs_digest(const ScenarioOutline& outline, const fs::path& scenario, Builds& builds) {
  if (outline.programs.empty()) return {};
  std::string digest = fs::canonical(fs::absolute(scenario).parent_path());
  for (const fs::path& program : outline.programs) {
    if (is_source_file(program)) digest += " " + builds.name_of(program);
  }
  return digest;
}

/// The readers take every override for a --set.
std::string blaming_vary(std::string message, const std::vector<std::string>& keys) {
  constexpr std::string_view set = "--set";
  const auto is_blamed = [&](const std::string& key) { return message.starts_with(fmt::format("{} {}:", set, key)); };
  if (std::ranges::any_of(keys, is_blamed)) message.replace(0, set.size(), "--vary");
  return message;
}

void refuse_slips(const std::vector<PlannedPoint>& points) {
  std::set<std::string> usable;
  for (const PlannedPoint& point : points) {
    if (!point.refusal) usable.insert(point.overrides.begin(), point.overrides.end());
  }
  const auto is_usable = [&](const std::string& change) { return usable.contains(change); };
  for (const PlannedPoint& point : points) {
    if (point.refusal && !std::ranges::all_of(point.overrides, is_usable)) throw InputError(*point.refusal);
  }
}

}  // namespace

std::string ScenarioDigests::of(const ScenarioOutline& outline) {
  std::uint64_t digest = stable_hash(outline.settings);
  for (const fs::path& file : outline.files) {
    if (!files_.contains(file)) files_.emplace(file, content_digest(file));
    digest = stable_hash(files_[file], digest);
  }
  return fmt::format("{:016x}", digest);
}

Plan plan_sweep(const fs::path& scenario, const std::vector<std::string>& overrides,
                const std::vector<std::string>& varied) {
  const std::vector<Axis> axes = axes_of(scenario, varied);
  Plan plan{scenario};
  for (const Axis& axis : axes) plan.keys.push_back(axis.key);
  ScenarioDigests digests;
  Builds builds;
  for (Point& combination : combinations(axes)) {
    PlannedPoint& point = plan.points.emplace_back(PlannedPoint{std::move(combination)});
    point.overrides.insert(point.overrides.begin(), overrides.begin(), overrides.end());
    try {
      const ScenarioOutline outline = outline_scenario(scenario, point.overrides);
      point.scenario_digest = digests.of(outline);
      point.programs_digest = programs_digest(outline, scenario, builds);
    } catch (const InputError& error) {
      point.refusal = blaming_vary(error.what(), plan.keys);
    }
  }
  refuse_slips(plan.points);
  return plan;
}

}  // namespace gpuvp::platform::sweep
