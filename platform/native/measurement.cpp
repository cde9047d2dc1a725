#include "platform/native/measurement.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/random.h"

namespace gpuvp::platform {
namespace {

template <class Items>
std::string listed(const Items& items) {
  std::string text;
  for (const auto& item : items) text += fmt::format("{}{}", text.empty() ? "" : " ", item);
  return text;
}

void check_settings(const TenantMeasurement& measured, const std::map<std::string, std::string>& settings) {
  const auto shown = [](const auto& all, const std::string& key) {
    return all.contains(key) ? fmt::format("\"{}\"", all.at(key)) : "not set";
  };
  for (const auto* either : {&measured.settings, &settings}) {
    for (const auto& [key, value] : *either) {
      const std::string then = shown(measured.settings, key), now = shown(settings, key);
      if (then != now)
        throw InputError(fmt::format("{} of \"{}\" was {}, and is now {}", key, measured.name, then, now));
    }
  }
}

void check_sources(const TenantMeasurement& measured, const TenantSpec& tenant, const std::filesystem::path& folder) {
  for (const auto& [name, hash] : measured.sources) {
    const std::filesystem::path file = folder / name;
    if (!is_regular_file(file)) throw InputError(fmt::format("{} is gone", file.string()));
    if (hash_of_file(file) != hash) throw InputError(fmt::format("{} has changed", file.string()));
  }
  // The scenario may now name a file of the same name in another folder.
  const std::filesystem::path work = std::visit([](const auto& spec) { return spec.path; }, tenant.work);
  const std::uint64_t hash = hash_of_file(work);
  if (std::ranges::none_of(measured.sources, [&](const auto& source) { return source.second == hash; }))
    throw InputError(fmt::format("{} is another file than \"{}\" had", work.string(), measured.name));
}

}  // namespace

Time median(std::vector<Time> runs) {
  std::ranges::sort(runs);
  const Time low = runs[(runs.size() - 1) / 2], high = runs[runs.size() / 2];
  return low + (high - low) / 2;
}

double spread(std::vector<Time> runs) {
  std::ranges::sort(runs);
  const std::size_t quarter = runs.size() / 4;
  return to_seconds(runs[runs.size() - 1 - quarter] - runs[quarter]) / to_seconds(median(runs));
}

std::map<std::string, std::string> settings_of(const Scenario& scenario, const TenantSpec& tenant) {
  std::map<std::string, std::string> settings{{"native", listed(tenant.native)}, {"affinity", listed(tenant.affinity)}};
  if (const auto& gpus = tenant.ranks.front().gpus; !gpus.empty())
    settings["sharing"] = scenario.gpus[gpus.front()].sharing.policy;
  if (tenant.start > Time{}) settings["start"] = to_text(tenant.start);
  if (tenant.sharing.sm_share && settings["sharing"] == "mps")
    settings["sm_share"] = fmt::format("{:g}%", 100 * *tenant.sharing.sm_share);
  if (const auto* program = std::get_if<ProgramSpec>(&tenant.work)) {
    settings.insert({{"program", program->path.filename()},
                     {"args", listed(program->args)},
                     {"env", listed(program->env)},
                     {"stdin", program->standard_input.filename()}});
  } else {
    settings["trace"] = std::get<TraceSpec>(tenant.work).path.filename();
  }
  std::erase_if(settings, [](const auto& setting) { return setting.second.empty(); });
  return settings;
}

std::uint64_t hash_of_file(const std::filesystem::path& file) { return stable_hash(read_file(file, 16_GiB)); }

void check_unchanged(const Measurement& measurement, const Scenario& scenario, const std::filesystem::path& folder) {
  std::vector<std::string> then, now;
  for (const TenantMeasurement& tenant : measurement.tenants) then.push_back(tenant.name);
  for (const TenantSpec& tenant : scenario.tenants) now.push_back(tenant.name);
  if (then != now)
    throw InputError(fmt::format("the tenants were \"{}\", and are now \"{}\"", listed(then), listed(now)));
  for (std::size_t index = 0; index < now.size(); ++index) {
    check_settings(measurement.tenants[index], settings_of(scenario, scenario.tenants[index]));
    check_sources(measurement.tenants[index], scenario.tenants[index], folder);
  }
}

}  // namespace gpuvp::platform
