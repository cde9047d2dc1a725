#include <map>
#include <tuple>

#include "base/json_writer.h"
#include "platform/cluster/results/study_results.h"

namespace gpuvp::platform::cluster {
namespace {

constexpr int format_version = 1;

void write_if_known(JsonWriter& json, std::string_view name, const std::optional<double>& value) {
  if (value) json.field(name, *value);
}

template <class Values>
void write_list(JsonWriter& json, std::string_view name, const Values& values) {
  json.key(name).begin_array();
  for (const auto& value : values) json.value(value);
  json.end_array();
}

void write_distribution(JsonWriter& json, std::string_view name, const Distribution& times) {
  json.key(name).begin_object().field("count", times.count);
  if (times.count > 0) {
    json.field("mean_seconds", times.mean).field("p50_seconds", times.percentiles[50]);
    json.field("p90_seconds", times.percentiles[90]).field("p99_seconds", times.percentiles[99]);
    write_list(json.field("max_seconds", times.percentiles.back()), "quantiles_seconds", times.percentiles);
  }
  json.end_object();
}

void write_times(JsonWriter& json, const Figures& figures, const Outcome& outcome) {
  json.field("restarts", figures.restarts).field("mean_queue_length", outcome.usage.waiting_jobs);
  write_distribution(json, "wait", figures.wait);
  write_distribution(json, "completion", figures.completion);
  write_if_known(json, "mean_slowdown", figures.mean_slowdown);
  write_if_known(json, "mean_stretch", figures.mean_stretch);
  write_if_known(json, "fairness", figures.fairness);
  json.key("users").begin_array();
  for (const UserFigures& user : figures.users) {
    json.begin_object().field("name", user.name).field("jobs", user.jobs).field("gpu_seconds", user.gpu_seconds);
    write_if_known(json, "mean_wait_seconds", user.mean_wait_seconds);
    write_if_known(json, "mean_slowdown", user.mean_slowdown);
    json.end_object();
  }
  json.end_array();
}

void write_misfits(JsonWriter& json, const std::vector<Misfits>& misfits) {
  json.key("never_fit").begin_array();
  for (const Misfits& alike : misfits) {
    write_list(json.begin_object().field("reason", alike.reason).field("count", alike.count), "jobs", alike.first_jobs);
    json.end_object();
  }
  json.end_array();
}

void write_cluster(JsonWriter& json, const LoadedStudy& loaded) {
  const Study& study = loaded.study;
  std::map<std::tuple<std::uint32_t, std::uint32_t, std::uint32_t, Bytes>, std::uint32_t> groups;
  std::uint64_t gpus_in_all = 0;
  for (const Node& node : study.nodes) {
    ++groups[{node.gpu_type, node.gpus, node.milli_cpus, node.memory}];
    gpus_in_all += node.gpus;
  }
  json.key("cluster").begin_object().field("nodes", study.nodes.size()).field("gpus", gpus_in_all);
  json.key("groups").begin_array();
  for (const auto& [kind, count] : groups) {
    const auto& [type, gpus, milli_cpus, memory] = kind;
    json.begin_object().field("nodes", count);
    if (loaded.counts_cores) json.field("cores", static_cast<double>(milli_cpus) / whole);
    if (memory != Node::unlimited_memory) json.field("memory_bytes", memory.count);
    json.field("gpus", gpus);
    if (gpus > 0)
      json.field("gpu_type", study.gpu_types[type].name).field("sharing", study.gpu_types[type].sharing.policy);
    json.end_object();
  }
  json.end_array().end_object();
}

}  // namespace

void write_texts(JsonWriter& json, std::string_view name, const std::vector<std::string>& texts) {
  write_list(json, name, texts);
}

void write_skipped_rows(JsonWriter& json, const LogContents& contents) {
  json.key("skipped_rows").begin_object().field("count", contents.skipped_row_count()).key("reasons").begin_object();
  for (const auto& [reason, count] : contents.skipped_rows) json.field(reason, count);
  json.end_object().end_object().key("bad_rows").begin_array();
  for (const BadRow& row : contents.bad_rows)
    json.begin_object().field("line", row.line).field("cause", row.cause).end_object();
  json.end_array();
}

std::vector<std::string> StudyResults::notices() const {
  std::vector<std::string> all = loaded.notices;
  all.insert(all.end(), outcome.notices.begin(), outcome.notices.end());
  return all;
}

std::string StudyResults::summary_json() const {
  const Study& study = loaded.study;
  JsonWriter json;
  json.begin_object().field("version", format_version).field("seed", study.seed);
  if (!study.fill) json.field("simulated_seconds", seconds_of(outcome.end));
  json.key("jobs").begin_object().field("log", loaded.log_name).field("format", loaded.contents.format);
  study.fill ? json.field("fill", *study.fill) : json.field("queue", study.queue);
  json.field("placement", study.placement).field("count", study.log.jobs.size() + loaded.unstarted_jobs.size());
  json.key("status").begin_object();
  for (const auto& [name, count] : figures.statuses) json.field(name, count);
  json.end_object().field("gpu_allocation", figures.gpu_allocation.value_or(0));
  write_if_known(json, "gpu_fragmentation", figures.gpu_fragmentation);
  write_if_known(json, "cpu_allocation", figures.cpu_allocation);
  if (!study.fill) write_times(json, figures, outcome);
  write_misfits(json, figures.misfits);
  write_skipped_rows(json, loaded.contents);

  const SharingOutcome& sharing = outcome.sharing;
  json.field("with_trace", sharing.jobs_with_trace).field("without_trace", sharing.jobs_without_trace);
  std::vector<std::string> assumptions = loaded.contents.assumptions;
  if (!sharing.assumption.empty()) assumptions.push_back(sharing.assumption);
  write_list(json.field("mixes", sharing.mixes), "assumptions", assumptions);
  write_cluster(json.end_object(), loaded);
  write_list(json, "notices", notices());
  return json.end_object().take();
}

}  // namespace gpuvp::platform::cluster
