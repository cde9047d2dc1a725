#include "platform/results/kernel_summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "platform/results/text_table.h"

namespace gpuvp::platform {
namespace {

using models::KernelProfile;
using models::Ratio;

constexpr std::size_t most_printed_kernels = 10;
constexpr std::size_t longest_printed_name = 32;

struct Row {
  std::string tenant;  ///< `no_value` if there is only one
  const KernelResult* kernel = nullptr;
};

template <Ratio KernelProfile::*ratio>
std::string percent_cell(const Row& row) {
  const std::optional<double> value = (*row.kernel->profile.*ratio).value();
  return value ? fmt::format("{:.0f}%", 100 * *value) : std::string(no_value);
}

std::string name_cell(const Row& row) {
  const std::string& name = row.kernel->name;
  return name.size() <= longest_printed_name ? name : fmt::format("{:.{}}...", name, longest_printed_name - 3);
}

std::string banks_cell(const Row& row) {
  const std::optional<double> ways = row.kernel->profile->bank_conflict_ways.value();
  return ways ? fmt::format("{:.1f}-way", *ways) : std::string(no_value);
}

constexpr TextColumn<Row> columns[] = {
    {"kernel", name_cell},
    {"of", [](const Row& row) { return row.tenant; }},
    {"launches", [](const Row& row) { return std::to_string(row.kernel->launches); }},
    {"each",
     [](const Row& row) { return to_text(row.kernel->time_alone / static_cast<std::int64_t>(row.kernel->launches)); }},
    {"occupancy", percent_cell<&KernelProfile::occupancy>},
    {"lanes", percent_cell<&KernelProfile::active_lanes>},
    {"coalesced", percent_cell<&KernelProfile::coalescing>},
    {"L1 hits", percent_cell<&KernelProfile::l1_hit_rate>},
    {"L2 hits", percent_cell<&KernelProfile::l2_hit_rate>},
    {"banks", banks_cell},
    {"contention", percent_cell<&KernelProfile::atomic_contention>},
    {"limited by", [](const Row& row) { return std::string(bottleneck_name(row.kernel->profile->bottleneck())); }},
};

}  // namespace

void write_profile(JsonWriter& json, const KernelProfile& profile) {
  json.field("bottleneck", bottleneck_name(profile.bottleneck())).key("counters").begin_object();
  json.field("warp_instructions", profile.warp_instructions).field("global_atomics", profile.global_atomics);
  json.field("dram_bytes", profile.dram_traffic.count);
  KernelProfile::for_each_ratio([&](std::string_view key, Ratio KernelProfile::*ratio) {
    constexpr double precision = 10'000;
    if (const std::optional<double> value = (profile.*ratio).value())
      json.field(key, std::round(*value * precision) / precision);
  });
  json.end_object();
}

std::string kernel_table(const Results& results) {
  std::vector<Row> rows;
  for (const TenantResult& tenant : results.tenants) {
    for (const KernelResult& kernel : tenant.kernels) {
      if (kernel.profile) rows.push_back({results.tenants.size() > 1 ? tenant.name : std::string(no_value), &kernel});
    }
  }
  if (rows.empty()) return {};
  std::ranges::stable_sort(rows, std::greater{}, [](const Row& row) { return row.kernel->time_alone; });
  const std::size_t left_out = rows.size() - std::min(rows.size(), most_printed_kernels);
  rows.resize(rows.size() - left_out);
  return text_table(rows, columns) + (left_out > 0 ? fmt::format("and {} more in summary.json\n", left_out) : "");
}

}  // namespace gpuvp::platform
