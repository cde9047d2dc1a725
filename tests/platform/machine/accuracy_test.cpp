// Predicted against measured step times, through the whole machine. docs/accuracy.md quotes what this prints.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "base/files.h"
#include "platform/machine/child_run.h"
#include "platform/scenario/gpu_description.h"
#include "platform/traces/player/preparation.h"
#include "tests/support/paths.h"

namespace gpuvp::tests {
namespace {

using namespace platform;

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

struct Limit {
  std::string table;  ///< in reference/h100
  std::string mode;
  double mean_error;
};

/// One mode of one table. A prediction gets a workload's trace and its time-slice step time alone, and nothing else.
class Comparison {
 public:
  explicit Comparison(const Limit& limit) : mode_(limit.mode) {
    const std::filesystem::path table = source_path("reference/h100") / limit.table;
    plan_.stop = &stop_;
    plan_.scenario.nodes = {{}};
    plan_.scenario.gpus = {{builtin_gpu("h100"), {mode_ == "time-slice" ? mode_ : "mps"}}};
    for (const std::string& line : split(read_file(table, 1_MiB), '\n')) {
      const std::vector<std::string> row = split(line, ',');  // mode, mix, workload, step_ms
      if (row[0] == mode_ && row[1] != row[2]) measured_[row[1]][row[2]] = std::stod(row[3]) / 1e3;
      if (row[0] != "time-slice" || row[1] != row[2]) continue;
      const std::filesystem::path trace = table.parent_path() / "traces" / (row[2] + ".json.gz");
      TenantSpec& tenant = workloads_[row[2]] = {.name = row[2], .ranks = {{0, {0}}}, .sharing = {row[2]}};
      tenant.work = TraceSpec{trace, std::make_shared<Trace>(read_trace(trace)), parse_time(row[3] + "ms")};
      if (mode_ == "mps-50") tenant.sharing.sm_share = 0.5;
      plan_.scenario.tenants.push_back(tenant);
    }
    plan_.replays = prepare_replays(plan_.scenario, plan_.scenario.notices);
  }

  /// Of each row with two or more workloads: |predicted / measured - 1|, and a line about it. The worst come first.
  std::vector<std::pair<double, std::string>> errors() {
    std::vector<std::pair<double, std::string>> rows;
    for (const auto& [mix, times] : measured_) {
      for (const TenantResult& tenant : simulate(mix)) {
        if (!times.contains(tenant.name)) continue;
        const double predicted = to_seconds(tenant.steps->times.mean), measured = times.at(tenant.name);
        rows.emplace_back(
            std::abs(predicted / measured - 1),
            fmt::format("{} in {}: {:.4g} ms, measured {:.4g}", tenant.name, mix, predicted * 1e3, measured * 1e3));
      }
    }
    std::ranges::sort(rows, std::greater{});
    return rows;
  }

 private:
  /// For long enough that each workload does a few steps.
  std::vector<TenantResult> simulate(const std::string& mix) {
    plan_.scenario.tenants.clear();
    for (const std::string& name : split(mix, '+')) plan_.scenario.tenants.push_back(workloads_.at(name));
    for (plan_.scenario.duration = 600ms;; *plan_.scenario.duration *= 4) {
      std::vector<TenantResult> tenants = execute_in_child(plan_).results.tenants;
      const auto has_enough = [](const TenantResult& tenant) { return tenant.steps->times.count >= 3; };
      if (std::ranges::all_of(tenants, has_enough) || plan_.scenario.duration > 30s) return tenants;
    }
  }

  std::string mode_;
  std::atomic<bool> stop_ = false;
  RunPlan plan_;
  std::map<std::string, TenantSpec> workloads_;
  std::map<std::string, std::map<std::string, double>> measured_;  // seconds, by mix and workload
};

class Accuracy : public testing::TestWithParam<Limit> {};

TEST_P(Accuracy, MeanErrorIsWithinItsLimit) {
  const auto rows = Comparison(GetParam()).errors();
  ASSERT_GE(rows.size(), 39);
  double sum = 0;
  for (const auto& [error, text] : rows) sum += error;
  const double mean = sum / static_cast<double>(rows.size());
  fmt::print("{} {}: mean {:.1f}%, median {:.1f}%, over {} rows; worst {:.0f}%, {}\n", GetParam().table,
             GetParam().mode, 100 * mean, 100 * rows[rows.size() / 2].first, rows.size(), 100 * rows[0].first,
             rows[0].second);
  EXPECT_LE(mean, GetParam().mean_error);
}

// The aim is 4%, 7% and 15%. Where a table misses it, the limit only keeps the error from growing.
const Limit limits[] = {
    {"corun.csv", "time-slice", 0.04},        {"corun.csv", "mps", 0.07},        {"corun.csv", "mps-50", 0.15},
    {"more/corun_2.csv", "time-slice", 0.04}, {"more/corun_2.csv", "mps", 0.07}, {"more/corun_2.csv", "mps-50", 0.15},
    {"more/corun_3.csv", "time-slice", 0.04}, {"more/corun_3.csv", "mps", 0.07}, {"more/corun_3.csv", "mps-50", 0.15},
    {"more/corun_4.csv", "time-slice", 0.06}, {"more/corun_4.csv", "mps", 0.11}, {"more/corun_4.csv", "mps-50", 0.15},
    {"more/corun_5.csv", "time-slice", 0.04}, {"more/corun_5.csv", "mps", 0.10}, {"more/corun_5.csv", "mps-50", 0.15},
};

INSTANTIATE_TEST_SUITE_P(H100, Accuracy, testing::ValuesIn(limits), [](const auto& limit) {
  std::string name = std::filesystem::path(limit.param.table).stem().string() + "_" + limit.param.mode;
  std::ranges::replace(name, '-', '_');
  return name;
});

}  // namespace
}  // namespace gpuvp::tests
