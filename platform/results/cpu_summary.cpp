#include "platform/results/cpu_summary.h"

#include <fmt/core.h>

#include <algorithm>

#include "platform/results/text_table.h"

namespace gpuvp::platform {
namespace {

constexpr std::size_t most_printed_lines = 5;
constexpr std::size_t most_printed_functions = 3;
constexpr std::size_t longest_whole_name = 60;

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

/// A template's name may run to hundreds of letters, so a long one loses its arguments. summary.json keeps them.
std::string brief_name(std::string_view function) {
  if (function.size() <= longest_whole_name) return std::string(function);

  // A lambda that a std::thread runs is inlined into the library's function, and shows only in its arguments.
  constexpr std::string_view thread_body = "std::thread::_State_impl<std::thread::_Invoker<std::tuple<";
  // After "(*)", a lambda is only an argument of the thread's function.
  if (function.starts_with(thread_body) && function.find("::{lambda(") < function.find("(*)")) {
    function.remove_prefix(thread_body.size());
    constexpr std::string_view unnamed_namespace = "(anonymous namespace)::";
    if (function.starts_with(unnamed_namespace)) function.remove_prefix(unnamed_namespace.size());
    return fmt::format("a lambda of {}",
                       function.substr(0, std::min(function.find_first_of("(<"), function.find("::{"))));
  }

  std::string name;
  int depth = 0;
  for (const char letter : function) {
    if (letter == '>') --depth;
    if (depth == 0) name += letter;
    if (letter == '<') ++depth;
  }
  // The brackets of operator<< and its like do not pair.
  return depth == 0 ? name : std::string(function);
}

std::string line_row(const std::string& tenant, const ContendedLine& line) {
  std::string text =
      fmt::format("{}: {} sharing of {} ({:#x}) by {} cores: {} transfers, {} stalled", tenant, sharing_name(line),
                  line.name, line.address, line.cores.size(), line.transfers, to_text(line.stalled));
  for (std::size_t index = 0; index < std::min(line.functions.size(), most_printed_functions); ++index) {
    text += (index == 0 ? ", in " : ", ") + brief_name(line.functions[index]);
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
