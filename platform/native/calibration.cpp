#include "platform/native/calibration.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "base/child_process.h"
#include "base/error.h"
#include "platform/native/host_card.h"
#include "platform/native/native_build.h"

namespace gpuvp::platform {
namespace {

constexpr int probe_runs = 3;
/// Between the median and the run that is nearest to it.
constexpr double widest_disagreement = 0.15;
constexpr std::string_view steady_readings[] = {"launch_round_trip", "launch_period", "pinned_to_device",
                                                "pinned_to_host", "memory_bandwidth"};

std::string output_of(ChildProcess& probe, const std::atomic<bool>* stop) {
  if (probe.wait(stop) != 0) throw UnavailableError("the GPU could not be measured: " + probe.output());
  return probe.output();
}

}  // namespace

void Readings::add_run(std::string_view output) {
  std::istringstream lines{std::string(output)};
  for (std::string line; std::getline(lines, line);) {
    std::string name;
    double value = 0;
    if (!(std::istringstream(line) >> name >> value)) continue;
    std::vector<double>& values = runs_[name];
    values.insert(std::ranges::upper_bound(values, value), value);
  }
}

double Readings::operator[](std::string_view name) const {
  const auto found = runs_.find(name);
  if (found == runs_.end()) throw UnavailableError(fmt::format("the GPU could not be measured: it gave no {}", name));
  return found->second[found->second.size() / 2];
}

void Readings::require_quiet() const {
  for (const std::string_view name : steady_readings) {
    const double middle = (*this)[name];
    const std::vector<double>& values = runs_.find(name)->second;
    const auto agrees = [&](double value) { return std::abs(value - middle) <= widest_disagreement * middle; };
    if (2 * std::ranges::count_if(values, agrees) > std::ssize(values)) continue;
    throw UnavailableError(fmt::format(
        "the GPU or the host is too noisy: {} ranged from {:.3g} to {:.3g}. Try again when the machine is quiet", name,
        values.front(), values.back()));
  }
}

ProbedCard probe_card(const std::atomic<bool>* stop) {
  const HostCard card(stop);
  const TemporaryFolder scratch;
  HostCommand probe{{absolute(scratch.path()) / "probe"}, card.environment()};
  build_natively(support_file("probe.cu"), probe.words.front(), card.architecture(), stop);

  ProbedCard result{card.name(), card.driver(), today()};
  for (int run = 0; run < probe_runs; ++run) {
    ChildProcess process(probe, scratch.path() / "log");
    result.readings.add_run(output_of(process, stop));
  }
  if (card.takes_many_contexts()) {
    probe.words.emplace_back("slices");
    ChildProcess one(probe, scratch.path() / "log"), other(probe, scratch.path() / "other log");
    for (ChildProcess* process : {&one, &other}) result.readings.add_run(output_of(*process, stop));
  }
  card.require_idle();
  result.readings.require_quiet();
  return result;
}

}  // namespace gpuvp::platform
