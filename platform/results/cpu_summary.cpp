#include "platform/results/cpu_summary.h"

#include <fmt/core.h>

#include <algorithm>

#include "platform/results/text_table.h"

namespace gpuvp::platform {
namespace {

constexpr std::size_t most_printed_lines = 5;
constexpr std::size_t most_printed_functions = 3;

void write_counters(JsonWriter& json, const models::CacheCounters& counters) {
  json.field("loads", counters.loads).field("stores", counters.stores);
  json.field("l1_misses", counters.l1_misses).field("l2_misses", counters.l2_misses);
  json.field("coherence_misses", counters.coherence_misses).field("invalidations", counters.invalidations);
  json.field("write_backs", counters.write_backs).field("stall_seconds", to_seconds(counters.stalled));
  json.field("bus_wait_seconds", to_seconds(counters.bus_wait));
  json.field("memory_wait_seconds", to_seconds(counters.memory_wait));
}

std::string_view sharing_name(const ContendedLine& line) { return line.is_false_sharing() ? "false" : "true"; }

std::string core_rows(std::span<const CoreResult> cores) {
  std::vector<std::vector<std::string>> columns{{"core"},      {"instructions"},     {"accesses"}, {"L1 misses"},
                                                {"L2 misses"}, {"coherence misses"}, {"stalled"}};
  for (std::size_t index = 0; index < cores.size(); ++index) {
    const std::optional<models::CacheCounters>& counters = cores[index].caches;
    if (!counters || cores[index].instructions == 0) continue;
    auto column = columns.begin();
    for (const std::uint64_t count : {index, cores[index].instructions, counters->loads + counters->stores,
                                      counters->l1_misses, counters->l2_misses, counters->coherence_misses}) {
      column++->push_back(std::to_string(count));
    }
    column->push_back(to_text(counters->stalled));
  }
  return columns.front().size() > 1 ? text_table(columns) : "";
}

std::string line_row(const std::string& tenant, const ContendedLine& line) {
  std::string text =
      fmt::format("{}: {} sharing of {} ({:#x}) by {} cores: {} transfers, {} stalled", tenant, sharing_name(line),
                  line.name, line.address, line.cores.size(), line.transfers, to_text(line.stalled));
  for (std::size_t index = 0; index < std::min(line.functions.size(), most_printed_functions); ++index) {
    text += (index == 0 ? ", in " : ", ") + line.functions[index];
  }
  return text + '\n';
}

}  // namespace

void write_cores(JsonWriter& json, std::span<const CoreResult> cores) {
  json.key("cores").begin_array();
  for (const CoreResult& core : cores) {
    json.begin_object()
        .field("node", core.node)
        .field("clock_hertz", core.clock.hertz)
        .field("busy_seconds", to_seconds(core.busy));
    json.field("switches", core.switches).field("instructions", core.instructions);
    if (core.caches) write_counters(json, *core.caches);
    json.end_object();
  }
  json.end_array();
}

void write_contended_lines(JsonWriter& json, std::span<const ContendedLine> lines) {
  json.key("contended_lines").begin_array();
  for (const ContendedLine& line : lines) {
    json.begin_object().field("name", line.name).field("address", fmt::format("{:#x}", line.address));
    json.field("sharing", sharing_name(line)).field("transfers", line.transfers);
    json.field("false_transfers", line.false_transfers).field("stall_seconds", to_seconds(line.stalled));
    json.key("cores").begin_array();
    for (const std::uint32_t core : line.cores) json.value(core);
    json.end_array().key("functions").begin_array();
    for (const std::string& function : line.functions) json.value(function);
    json.end_array().end_object();
  }
  json.end_array();
}

std::string cache_table(const Results& results) {
  std::vector<std::pair<const TenantResult*, const ContendedLine*>> lines;
  for (const TenantResult& tenant : results.tenants) {
    if (!tenant.contended_lines) continue;
    for (const ContendedLine& line : *tenant.contended_lines) lines.emplace_back(&tenant, &line);
  }
  std::ranges::stable_sort(lines, std::greater{}, [](const auto& entry) { return entry.second->stalled; });
  lines.resize(std::min(lines.size(), most_printed_lines));

  std::string text = core_rows(results.cores);
  for (const auto& [tenant, line] : lines) text += line_row(tenant->name, *line);
  return text;
}

}  // namespace gpuvp::platform
