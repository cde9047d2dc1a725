#include <array>

#include "base/json_writer.h"
#include "platform/results/cpu_summary.h"
#include "platform/results/kernel_summary.h"
#include "platform/results/node_summary.h"
#include "platform/results/summary.h"

namespace gpuvp::platform {
namespace {

constexpr int format_version = 1;

void write_times(JsonWriter& json, std::string_view key, const auto& named_times) {
  json.key(key).begin_object();
  for (const auto& [name, time] : named_times) json.field(name, to_seconds(time));
  json.end_object();
}

using NamedTimes = std::vector<std::pair<std::string_view, Time>>;

void write_outcome(JsonWriter& json, const TenantResult& tenant) {
  json.field("status", status_name(tenant.status));
  if (tenant.status == TenantStatus::failed) json.field("cause", tenant.cause);
  if (tenant.process && tenant.process->exit_code) json.field("exit_code", *tenant.process->exit_code);
  if (tenant.process && tenant.process->signal) json.field("signal", *tenant.process->signal);
  json.field("start_seconds", to_seconds(tenant.start));
  if (tenant.finish) json.field("finish_seconds", to_seconds(*tenant.finish));
  if (tenant.slowdown) json.field("slowdown", *tenant.slowdown);
}

void write_time_accounts(JsonWriter& json, const TenantResult& tenant) {
  const models::ContextStatistics& gpu = tenant.gpu;
  write_times(json, "wait_seconds", NamedTimes{{"gpu", gpu.waiting}, {"core", tenant.cores.waiting}});
  NamedTimes by_cause;
  for (const std::string_view cause : models::wait_cause_names)
    by_cause.emplace_back(cause, gpu.waiting_by_cause[by_cause.size()]);
  write_times(json, "gpu_wait_seconds_by_cause", by_cause);
  write_times(json, "gpu_wait_seconds_behind", gpu.waiting_behind);
  write_times(json, "core_wait_seconds_behind", tenant.cores.waiting_behind);
  write_times(json, "gpu_seconds",
              NamedTimes{{"total", gpu.open},
                         {"running", gpu.running},
                         {"copying", gpu.copying},
                         {"waiting", gpu.waiting},
                         {"launching", gpu.launching},
                         {"idle", gpu.idle}});
  write_times(json, "core_seconds",
              NamedTimes{{"total", tenant.cores.running},
                         {"working", tenant.cores.running - tenant.cores.polling},
                         {"polling", tenant.cores.polling}});
}

void write_kernels(JsonWriter& json, const TenantResult& tenant) {
  json.field("kernels", tenant.gpu.kernels).field("kernel_seconds", to_seconds(tenant.gpu.kernel_time_alone));
  json.field("copies", tenant.gpu.copies).field("copied_bytes", tenant.gpu.copied.count);
  json.key("kernel_table").begin_array();
  for (const KernelResult& kernel : tenant.kernels) {
    json.begin_object().field("name", kernel.name).field("launches", kernel.launches);
    json.field("seconds", to_seconds(kernel.time_alone));
    json.field("source", models::source_name(kernel.source));
    if (kernel.profile) write_profile(json, *kernel.profile);
    json.end_object();
  }
  json.end_array();
}

void write_distribution(JsonWriter& json, std::string_view key, const TimeDistribution& times) {
  json.key(key).begin_object().field("count", times.count);
  if (times.count > 0) {
    json.field("mean_seconds", to_seconds(times.mean)).field("p50_seconds", to_seconds(times.p50));
    json.field("p90_seconds", to_seconds(times.p90)).field("p99_seconds", to_seconds(times.p99));
    json.field("max_seconds", to_seconds(times.longest));
  }
  json.end_object();
}

void write_steps(JsonWriter& json, const StepResults& steps) {
  json.field("steps_per_second", steps.per_second);
  if (steps.missed_deadlines) json.field("missed_deadlines", *steps.missed_deadlines);
  write_distribution(json, "steps", steps.times);
  write_distribution(json, "latency", steps.latency);
}

void write_tenant(JsonWriter& json, const TenantResult& tenant) {
  json.key(tenant.name).begin_object();
  write_outcome(json, tenant);
  write_ranks(json, tenant.ranks);
  if (tenant.progress.instructions > 0) json.field("instructions", tenant.progress.instructions);
  if (tenant.steps) write_steps(json, *tenant.steps);
  write_time_accounts(json, tenant);
  if (tenant.contended_lines) write_contended_lines(json, *tenant.contended_lines);
  write_kernels(json, tenant);
  json.end_object();
}

void write_gpu(JsonWriter& json, const GpuResult& gpu) {
  const models::GpuStatistics& statistics = gpu.statistics;
  json.begin_object().field("node", gpu.node).field("model", gpu.model).field("sharing", gpu.sharing);
  json.field("utilization", statistics.utilization).field("sm_occupancy", statistics.sm_occupancy);
  json.field("switches", statistics.switches).field("fairness", statistics.fairness);
  write_times(json, "seconds",
              NamedTimes{{"total", statistics.elapsed},
                         {"busy", statistics.busy},
                         {"switching", statistics.switching},
                         {"idle", statistics.idle}});
  json.end_object();
}

}  // namespace

std::string_view status_name(TenantStatus status) {
  constexpr std::array<std::string_view, 3> names{"finished", "stopped", "failed"};
  return names[static_cast<std::size_t>(status)];
}

std::string summary_json(const Results& results) {
  JsonWriter json;
  json.begin_object().field("version", format_version).field("backend", results.backend);
  if (!results.card.empty()) json.field("card", results.card);
  json.field("seed", results.seed).field("simulated_seconds", to_seconds(results.simulated));
  json.key("tenants").begin_object();
  for (const TenantResult& tenant : results.tenants) write_tenant(json, tenant);
  write_cores(json.end_object(), results.cores);
  json.key("gpus").begin_array();
  for (const GpuResult& gpu : results.gpus) write_gpu(json, gpu);
  write_nodes(json.end_array(), results);
  json.key("notices").begin_array();
  for (const std::string& notice : results.notices) json.value(notice);
  return json.end_array().end_object().take();
}

}  // namespace gpuvp::platform
