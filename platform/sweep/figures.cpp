#include "platform/sweep/figures.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "platform/traces/json_stream.h"

namespace gpuvp::platform::sweep {
namespace {

constexpr std::string_view keys_of_run[] = {"simulated_seconds", "load_imbalance"};
constexpr std::string_view keys_of_tenant[] = {"finish_seconds",   "slowdown", "instructions", "steps_per_second",
                                               "missed_deadlines", "steps",    "latency",      "wait_seconds",
                                               "kernel_seconds",   "kernels"};

bool is_number(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789+-.eE") == std::string_view::npos;
}

bool is_figure(JsonPath path) {
  if (path.size() == 1) return std::ranges::count(keys_of_run, path[0]) > 0;
  if (path[0] == "tenants") return path.size() > 2 && std::ranges::count(keys_of_tenant, path[2]) > 0;
  return path[0] == "jobs" && path[1] != "log" && path[1] != "skipped_rows";
}

class SummaryReader : public JsonVisitor {
 public:
  void on_value(JsonPath path, std::string_view text) override {
    if (path.empty()) return;
    if (path.size() == 1 && path[0] == "backend") summary_.backend = text;
    if (path.size() == 1 && path[0] == "notices") last_notice_ = text;
    if (path.size() == 2 && path[0] == "gpus" && path[1] == "utilization") {
      total_utilization_ += std::strtod(std::string(text).c_str(), nullptr);
      ++gpus_;
    }
    if (path.size() == 3 && path[0] == "tenants" && path[2] == "cause" && summary_.failure.empty()) {
      summary_.failure = fmt::format("tenant \"{}\" failed: {}", path[1], text);
    }
    if (open_lists_ > 0 || !is_figure(path) || !is_number(text)) return;
    std::string name = path[0];
    for (const std::string& key : path.subspan(1)) name += "." + key;
    summary_.figures.push_back({std::move(name), std::string(text)});
  }
  void on_array_start() override { ++open_lists_; }
  void on_array_end() override { --open_lists_; }
  void on_object_end(JsonPath /*path*/) override {}

  PointSummary finish() {
    if (gpus_ > 0) summary_.figures.push_back({"gpus.utilization", fmt::format("{}", total_utilization_ / gpus_)});
    // A run without tenants fails only by its --timeout, which is its last notice.
    if (summary_.failure.empty()) summary_.failure = last_notice_;
    return std::move(summary_);
  }

 private:
  PointSummary summary_;
  std::string last_notice_;
  double total_utilization_ = 0;
  int gpus_ = 0;
  int open_lists_ = 0;
};

}  // namespace

PointSummary read_summary(const std::filesystem::path& file) {
  try {
    UnpackedFile input(file);
    SummaryReader reader;
    read_json(input, reader);
    return reader.finish();
  } catch (const InputError&) {
    throw Error(fmt::format("{}: it was removed or changed during the sweep. Run the sweep again", file.string()));
  }
}

}  // namespace gpuvp::platform::sweep
