#include <fmt/core.h>

#include <algorithm>

#include "platform/results/cpu_summary.h"
#include "platform/results/kernel_summary.h"
#include "platform/results/node_summary.h"
#include "platform/results/summary.h"
#include "platform/results/text_table.h"

namespace gpuvp::platform {
namespace {

std::string time_or_none(Time time) { return time == Time{} ? std::string(no_value) : to_text(time); }

/// How long, and mostly behind whom.
std::string wait_cell(Time total, const std::map<std::string, Time>& behind) {
  if (behind.empty() || total == Time{}) return time_or_none(total);
  const auto longest = std::ranges::max_element(behind, {}, [](const auto& entry) { return entry.second; });
  return fmt::format("{} behind {}{}", to_text(total), longest->first, behind.size() > 1 ? " and others" : "");
}

constexpr TextColumn<TenantResult> columns[] = {
    {"tenant", [](const TenantResult& tenant) { return tenant.name; }},
    {"status", [](const TenantResult& tenant) { return std::string(status_name(tenant.status)); }},
    {"took",
     [](const TenantResult& tenant) { return time_or_none(tenant.finish.value_or(tenant.start) - tenant.start); }},
    {"slowdown",
     [](const TenantResult& tenant) {
       return tenant.slowdown ? fmt::format("{:.2f}x", *tenant.slowdown) : std::string(no_value);
     }},
    {"steps",
     [](const TenantResult& tenant) {
       return tenant.steps ? std::to_string(tenant.steps->times.count) : std::string(no_value);
     }},
    {"mean step",
     [](const TenantResult& tenant) { return time_or_none(tenant.steps ? tenant.steps->times.mean : Time{}); }},
    {"p99 latency",
     [](const TenantResult& tenant) { return time_or_none(tenant.steps ? tenant.steps->latency.p99 : Time{}); }},
    {"missed",
     [](const TenantResult& tenant) {
       const bool has_deadline = tenant.steps && tenant.steps->missed_deadlines;
       return has_deadline ? std::to_string(*tenant.steps->missed_deadlines) : std::string(no_value);
     }},
    {"kernels",
     [](const TenantResult& tenant) {
       return tenant.gpu.kernels > 0 ? std::to_string(tenant.gpu.kernels) : std::string(no_value);
     }},
    {"waited for a GPU",
     [](const TenantResult& tenant) { return wait_cell(tenant.gpu.waiting, tenant.gpu.waiting_behind); }},
    {"waited for a core",
     [](const TenantResult& tenant) { return wait_cell(tenant.cores.waiting, tenant.cores.waiting_behind); }},
};

}  // namespace

std::string summary_table(const Results& results) {
  std::string text = text_table(results.tenants, columns) + kernel_table(results) + cache_table(results);
  if (results.nodes.size() > 1) return text + node_table(results);
  for (const GpuResult& gpu : results.gpus) {
    if (gpu.statistics.contexts.empty()) continue;
    text += fmt::format("GPU {} ({}, {}): {:.0f}% busy, {} context switch{}\n", gpu.number, gpu.model, gpu.sharing,
                        100 * gpu.statistics.utilization, gpu.statistics.switches,
                        gpu.statistics.switches == 1 ? "" : "es");
  }
  return text;
}

}  // namespace gpuvp::platform
