// From the probe's readings to a GPU description.

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "base/error.h"
#include "base/json_writer.h"
#include "platform/native/calibration.h"
#include "platform/scenario/gpu_description.h"

namespace gpuvp::platform {
namespace {

using models::GpuDescription;

/// The least that the kernel timer gives, and so what an empty kernel costs in a simulation on a card.
constexpr Time timed_empty_kernel = 870ns;

void assign(std::uint32_t& field, double reading) { field = static_cast<std::uint32_t>(reading); }
void assign(Time& field, double reading) { field = from_seconds(reading); }
void assign(Bytes& field, double reading) { field = {static_cast<std::uint64_t>(reading)}; }
void assign(Frequency& field, double reading) { field = {reading}; }
void assign(Bandwidth& field, double reading) { field = {reading}; }
void assign(auto& /*field*/, double /*reading*/) {}

std::string yaml(std::uint32_t count) { return std::to_string(count); }
std::string yaml(double number) { return fmt::format("{:.4g}", number); }
std::string yaml(Frequency rate) { return fmt::format("{:.0f} MHz", rate.hertz / 1e6); }
std::string yaml(Bandwidth rate) { return fmt::format("{:.4g} GB/s", rate.bytes_per_second / 1e9); }
std::string yaml(Time time) { return to_text(time); }
std::string yaml(const std::string& text) { return json_string(text); }

std::string yaml(Bytes size) {
  const auto bytes = static_cast<double>(size.count);
  return size < 1_MiB ? fmt::format("{:g} KiB", bytes / 0x1p10) : fmt::format("{:g} MiB", bytes / 0x1p20);
}

std::string yaml(const std::vector<std::uint32_t>& numbers) {
  std::string text;
  for (const std::uint32_t number : numbers) text += (text.empty() ? "" : ", ") + yaml(number);
  return '[' + text + ']';
}

std::string yaml(const std::vector<models::MigProfile>& profiles) {
  std::string text;
  for (const models::MigProfile& profile : profiles) {
    std::string fields;
    models::MigProfile::for_each(profile, [&](std::string_view key, const auto& field) {
      fields += fmt::format("{}{}: {}", fields.empty() ? "" : ", ", key, yaml(field));
    });
    text += fmt::format("{}\n    {{{}}}", text.empty() ? "" : ",", fields);
  }
  return '[' + text + ']';
}

GpuDescription nearest_builtin(const ProbedCard& card) {
  std::vector<GpuDescription> known;
  for (const std::string_view name : builtin_gpu_names()) known.push_back(builtin_gpu(name));
  const double capability = 10 * card.readings["compute_major"] + card.readings["compute_minor"];
  return std::ranges::min(known, {}, [&](const GpuDescription& gpu) {
    return std::tuple(gpu.product != card.product, std::abs(10 * gpu.compute_major + gpu.compute_minor - capability),
                      std::abs(static_cast<double>(gpu.memory.count) - card.readings["memory"]));
  });
}

class Describer {
 public:
  explicit Describer(const ProbedCard& card) : card_(card), readings_(card.readings) {
    gpu_.product = card.product;
    GpuDescription::for_each(gpu_, [&](std::string_view key, auto& field) {
      if (!readings_.has(key)) return;
      assign(field, readings_[key]);
      measured_.insert(key);
    });
    solve_latencies();
    if (readings_.has("slice_held")) solve_slices();
    if (!is_builtin()) borrow_peak_rates();
    try {
      models::check_description(gpu_);
    } catch (const InputError& error) {
      throw UnavailableError(fmt::format("the GPU could not be measured: {}", error.what()));
    }
  }

  std::string text(std::string_view name) const {
    std::string measured, others;
    GpuDescription::for_each(gpu_, [&](std::string_view key, const auto& field) {
      (measured_.contains(key) ? measured : others) += fmt::format("  {}: {}\n", key, yaml(field));
    });
    return fmt::format(
        "# Made by gpuvp calibrate on {}, with driver {}. What calls and copies cost depends on the host too.\n"
        "version: 1\nname: {}\n\nmeasured:\n{}\n# From the built-in {}{}.\nassumed:\n{}",
        card_.date, card_.driver, yaml(std::string(name)), measured, base_.name,
        is_builtin() ? "" : ", the nearest model. Check the peak rates against the card's data sheet", others);
  }

 private:
  bool is_builtin() const { return base_.product == card_.product; }
  Time time(std::string_view reading) const { return from_seconds(readings_[reading]); }

  void set(std::string_view key, Time& field, Time value) {
    field = std::max(value, Time{});
    measured_.insert(key);
  }

  /// Only sums can be timed. Each of these is what is left of one, so that the model gives that sum.
  void solve_latencies() {
    const Time there_and_back = 2 * gpu_.pcie_latency + gpu_.sync_call;
    set("kernel_gap", gpu_.kernel_gap, time("launch_period") - timed_empty_kernel);
    set("launch_latency", gpu_.launch_latency,
        time("launch_round_trip") - gpu_.launch_call - timed_empty_kernel - there_and_back);
    set("copy_setup", gpu_.copy_setup,
        time("copy_round_trip") - gpu_.launch_call / 3 - gpu_.launch_latency - there_and_back);
  }

  /// While one of two contexts waits, there are two switches and the other's slice.
  void solve_slices() {
    const Time held = time("slice_held"), held_when_full = time("full_slice_held");
    if (held == Time{} || held_when_full == Time{})
      throw UnavailableError("the GPU could not be measured: two processes did not take turns on it");
    set("time_slice", gpu_.time_slice, held);
    set("context_switch", gpu_.context_switch, (time("slice_waited") - held) / 2);
    set("block_restore", gpu_.block_restore, held - held_when_full);
    set("block_save", gpu_.block_save,
        (time("full_slice_waited") - held_when_full) / 2 - gpu_.context_switch - gpu_.block_restore);
  }

  void borrow_peak_rates() {
    const double ratio = gpu_.sms * gpu_.clock.hertz / (base_.sms * base_.clock.hertz);
    for (double* rate : {&gpu_.fp32_teraflops, &gpu_.fp64_teraflops, &gpu_.tensor_teraflops}) *rate *= ratio;
    gpu_.mig_slots = 0;
    gpu_.mig_profiles.clear();
  }

  const ProbedCard& card_;
  const Readings& readings_;
  GpuDescription base_ = nearest_builtin(card_);
  GpuDescription gpu_ = base_;
  std::set<std::string_view> measured_{"product"};
};

}  // namespace

std::string describe_card(const ProbedCard& card, std::string_view name) { return Describer(card).text(name); }

}  // namespace gpuvp::platform
