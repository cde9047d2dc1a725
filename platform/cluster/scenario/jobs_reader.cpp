#include "platform/cluster/scenario/jobs_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "platform/cluster/model/choices.h"

namespace gpuvp::platform::cluster {
namespace {

constexpr std::string_view jobs_keys[] = {"log",       "queue",          "placement",       "fill", "traces", "fields",
                                          "processor", "shards_per_gpu", "ignore_gpu_types"};
constexpr std::string_view rule_keys[] = {"trace", "step_time", "gpu_share", "name", "user", "partition", "portion"};
constexpr std::string_view processors[] = {"cpu", "gpu"};
constexpr double most_fill = 10;
constexpr std::size_t most_rules = 1000;

TraceRule read_rule(const Setting& setting, const std::filesystem::path& folder) {
  setting.allow_keys(rule_keys);
  const auto pattern = [&](std::string_view key) { return setting.find(key) ? setting.require(key).text() : ""; };
  TraceRule rule{.name = pattern("name"), .user = pattern("user"), .partition = pattern("partition")};
  if (const auto portion = setting.find("portion")) rule.portion = portion->share();
  if (const auto share = setting.find("gpu_share")) rule.gpu_share = thousandths(share->share());
  if (const auto trace = setting.find("trace")) rule.trace = {.name = trace->text(), .path = trace->file(folder)};
  if (const auto step_time = setting.find("step_time")) {
    if (!rule.trace) step_time->fail_at_key("only a rule with a trace has this key. Leave it out");
    rule.trace->step_time = step_time->time(1us);
  }
  return rule;
}

LogOptions read_log_options(const Setting& jobs, const std::filesystem::path& folder) {
  LogOptions options;
  if (const auto fields = jobs.find("fields")) {
    for (const Setting& item : fields->items()) {
      std::ranges::move(parse_field_list(item.text()), std::back_inserter(options.fields));
    }
  }
  if (const auto processor = jobs.find("processor")) {
    options.processors_are_gpus = processor->choice("kind of processor", processors) == "gpu";
  }
  if (const auto shards = jobs.find("shards_per_gpu")) options.shards_per_gpu = shards->integer(1, whole);
  if (const auto ignore = jobs.find("ignore_gpu_types")) options.ignores_gpu_types = ignore->flag();
  if (const auto rules = jobs.find("traces")) {
    for (const Setting& rule : rules->items()) options.trace_rules.push_back(read_rule(rule, folder));
    if (options.trace_rules.size() > most_rules) rules->fail(fmt::format("there may be at most {} rules", most_rules));
  }
  return options;
}

}  // namespace

LogSource read_jobs(const Setting& jobs, const std::filesystem::path& folder, Study& study) {
  jobs.allow_keys(jobs_keys);
  if (const auto queue = jobs.find("queue")) study.queue = queue->choice("queue", queue_names());
  if (const auto placement = jobs.find("placement"))
    study.placement = placement->choice("placement", placement_names());
  if (const auto fill = jobs.find("fill")) study.fill = fill->share(most_fill);
  LogSource source{jobs.require("log").file(folder), read_log_options(jobs, folder)};
  source.options.seed = study.seed;
  return source;
}

}  // namespace gpuvp::platform::cluster
