#include "platform/native/measure.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>

#include "base/error.h"
#include "platform/native/host_card.h"
#include "platform/native/measurable.h"
#include "platform/native/native_build.h"
#include "platform/native/native_tenant.h"

namespace gpuvp::platform {
namespace {

namespace fs = std::filesystem;
using observer::Clock;
using observer::Instant;
using observer::Task;

constexpr double widest_spread = 0.1;
/// For a tenant to reach the GPU, or to finish.
constexpr Time patience = 10min;
/// Enough for every tenant to wake and be spinning when its window opens.
constexpr Time notice_to_start = 30ms;
constexpr Time shortest_window = 500ms;
constexpr int steps_per_window = 10;

Instant after(Instant start, Time span) { return start + std::chrono::duration_cast<Clock::duration>(span); }

struct Entrant {
  const TenantSpec& spec;
  TenantMeasurement result;
  HostCommand command;
  observer::StreamLengths streams;
  std::optional<NativeTenant> process;

  bool is_trace() const { return std::holds_alternative<TraceSpec>(spec.work); }
};

class Session {
 public:
  Session(const Scenario& scenario, const MeasureOptions& options)
      : scenario_(scenario), options_(options), folder_(fs::canonical(options.folder / ".")), card_(options.stop) {
    if (!under_mps_ && scenario.tenants.size() > 1 && !card_.takes_many_contexts()) {
      throw UnavailableError(fmt::format(
          "this host cannot apply the policy \"time-slice\": the compute mode of its {} allows one process. Use mps",
          card_.name()));
    }
    for (const TenantSpec& spec : scenario.tenants) enter(spec);
  }

  Measurement measure() {
    for (Entrant* program : programs_) time_kernels(*program);
    start_commands();
    if (under_mps_) move_to_mps();
    const std::optional<Time> window = commands_.empty() ? std::nullopt : std::optional(window_for_commands());
    // A spread that is too wide gets a second chance, with twice the runs.
    for (std::uint32_t run = 1, runs = options_.repeats; run <= runs; ++run) {
      options_.on_progress(fmt::format("run {} of {}", run, runs));
      run_together(window);
      if (run == options_.repeats && noisiest() != nullptr) runs *= 2;
    }
    if (under_mps_) card_.require_mps_in_use();
    for (Entrant& entrant : entrants_) entrant.process.reset();
    card_.stop_mps();
    card_.require_idle();
    require_quiet();

    Measurement measurement{card_.name(), card_.driver(), today(), window};
    for (Entrant& entrant : entrants_) measurement.tenants.push_back(std::move(entrant.result));
    return measurement;
  }

 private:
  void enter(const TenantSpec& spec) {
    Entrant& entrant = entrants_.emplace_back(spec);
    entrant.result = {spec.name, settings_of(scenario_, spec)};
    entrant.command = {.words = spec.native, .folder = folder_, .cores = spec.affinity};
    if (spec.affinity.empty() && scenario_.nodes.front().cpu.cores < scenario_.tenants.size()) {
      entrant.command.cores.resize(scenario_.nodes.front().cpu.cores);
      std::iota(entrant.command.cores.begin(), entrant.command.cores.end(), 0);
    }
    const auto* program = std::get_if<ProgramSpec>(&spec.work);
    for (const fs::path& file : program != nullptr ? prepare_program(entrant, *program) : files_of_trace(spec)) {
      const fs::path place = canonical(absolute(file).parent_path()) / file.filename();
      entrant.result.sources[place.lexically_relative(folder_)] = hash_of_file(file);
    }
    for (std::string& variable : card_.environment()) entrant.command.environment.push_back(std::move(variable));
    (program != nullptr ? programs_ : commands_).push_back(&entrant);
  }

  /// Returns the files that it depends on.
  std::vector<fs::path> prepare_program(Entrant& entrant, const ProgramSpec& program) {
    HostCommand& command = entrant.command;
    std::vector<fs::path> files{program.path};
    if (command.words.empty()) {
      const auto [build, is_new] = builds_.try_emplace(program.path);
      auto& [built, inputs] = build->second;
      if (is_new) {
        options_.on_progress("building " + program.path.string());
        built = absolute(scratch_.path()) / fmt::format("{}-{}", program.path.stem().string(), builds_.size());
        inputs = build_natively(program.path, built, card_.architecture(), options_.stop);
      }
      command.words = {built};
      files.insert(files.end(), inputs.begin(), inputs.end());
    }
    command.words.insert(command.words.end(), program.args.begin(), program.args.end());
    command.environment = program.env;
    command.input = program.standard_input;
    if (!command.input.empty()) files.push_back(command.input);
    return files;
  }

  /// The trace, and the scripts that its command names.
  std::vector<fs::path> files_of_trace(const TenantSpec& spec) const {
    std::vector<fs::path> files{std::get<TraceSpec>(spec.work).path};
    for (const fs::path word : spec.native) {
      std::error_code no_path;
      if (word.is_relative() && is_regular_file(folder_ / word, no_path)) files.push_back(folder_ / word);
    }
    return files;
  }

  /// Waits until the tenant has come as far as `reached` says.
  void await(Entrant& entrant, bool (NativeTenant::*reached)()) const {
    const Instant limit = after(Clock::now(), patience);
    while (!(*entrant.process.*reached)()) {
      if (Clock::now() > limit) {
        throw Error(fmt::format("tenant \"{}\" has not {} in {}", entrant.spec.name,
                                entrant.process->page().arrived ? "ended" : "been seen to use the GPU",
                                to_text(patience)));
      }
      pause_briefly(options_.stop);
    }
  }

  void sleep_until(Instant time) const {
    while (Clock::now() < time) pause_briefly(options_.stop);
    for (Entrant* command : commands_) command->process->require_running();
  }

  void time_kernels(Entrant& program) {
    options_.on_progress(fmt::format("timing the kernels of \"{}\"", program.spec.name));
    NativeTenant& process = program.process.emplace(program.spec.name, program.command, Task::time_kernels);
    process.open_window(Clock::now());
    await(program, &NativeTenant::has_finished);
    process.release();
    process.await_exit(options_.stop);
    program.result.streams = process.kernel_times();
    program.streams = process.page().streams;
  }

  void start_commands() {
    for (Entrant* command : commands_)
      command->process.emplace(command->spec.name, command->command, Task::count_steps);
    for (Entrant* command : commands_) await(*command, &NativeTenant::has_arrived);
    for (Entrant* command : commands_) {
      options_.on_progress(fmt::format("warming \"{}\" up", command->spec.name));
      const StepMarks marks = warm_up(*command->process);
      if (!command->result.marks) command->result.marks = marks;
    }
  }

  /// Lets a command run alone until it keeps the same pace in two windows in a row.
  StepMarks warm_up(NativeTenant& command) const {
    const Instant limit = after(Clock::now(), 2min);
    std::optional<Time> before;
    for (Time window = shortest_window; Clock::now() < limit;) {
      const Instant closes = after(Clock::now(), window);
      command.open_window(Clock::now(), closes);
      sleep_until(closes);
      const bool whole_device = command.interval(true).has_value();
      const std::optional<Time> now = command.interval(whole_device);
      if (now && before && std::abs(to_seconds(*now) / to_seconds(*before) - 1) < widest_spread)
        return {whole_device, *now};
      window = now ? std::max(shortest_window, steps_per_window * *now) : std::min<Time>(2 * window, 16s);
      before = now;
    }
    throw UnavailableError(fmt::format(
        "the steps of \"{}\" found no steady pace in 2 min, so the GPU or the host is too noisy", command.name()));
  }

  /// What tenants cost alone is measured without MPS, and with all the SMs.
  void move_to_mps() {
    for (Entrant& entrant : entrants_) {
      entrant.process.reset();
      entrant.command.environment.push_back(
          fmt::format("CUDA_MPS_ACTIVE_THREAD_PERCENTAGE={:g}", 100 * entrant.spec.sharing.sm_share.value_or(1)));
    }
    card_.start_mps();
    start_commands();
  }

  Time window_for_commands() const {
    Time round{}, last_start{};
    for (const Entrant* command : commands_) round += command->result.marks->interval_alone;
    for (const TenantSpec& tenant : scenario_.tenants) last_start = std::max(last_start, tenant.start);
    return scenario_.duration.value_or(last_start + std::max(2 * shortest_window, 2 * steps_per_window * round));
  }

  void run_together(std::optional<Time> window) {
    for (Entrant* program : programs_)
      program->process.emplace(program->spec.name, program->command, Task::time_span, program->streams);
    for (Entrant* program : programs_) await(*program, &NativeTenant::has_arrived);

    const Instant origin = after(Clock::now(), notice_to_start), end = after(origin, window.value_or(Time{}));
    for (Entrant& entrant : entrants_)
      entrant.process->open_window(after(origin, entrant.spec.start), entrant.is_trace() ? end : Instant::max());
    for (Entrant* program : programs_) await(*program, &NativeTenant::has_finished);
    sleep_until(end);

    for (Entrant* program : programs_) program->process->release();
    for (Entrant* program : programs_) program->process->await_exit(options_.stop);
    for (Entrant& entrant : entrants_) {
      const NativeTenant& process = *entrant.process;
      const auto time = entrant.is_trace() ? process.interval(entrant.result.marks->whole_device) : process.span();
      if (!time || (window && process.page().last_end > end)) {
        throw InputError(fmt::format("tenant \"{}\" {} within {}. Give the scenario a longer duration",
                                     entrant.spec.name, time ? "did not end" : "did too few steps", to_text(*window)));
      }
      entrant.result.runs.push_back(*time);
    }
  }

  /// The tenant whose runs are furthest apart, if they are too far.
  const TenantMeasurement* noisiest() const {
    const auto spread_of = [](const Entrant& entrant) { return spread(entrant.result.runs); };
    const Entrant& worst = *std::ranges::max_element(entrants_, {}, spread_of);
    return spread_of(worst) > widest_spread ? &worst.result : nullptr;
  }

  void require_quiet() const {
    const TenantMeasurement* tenant = noisiest();
    if (tenant == nullptr) return;
    std::string runs;
    for (const Time run : tenant->runs) runs += (runs.empty() ? "" : ", ") + to_text(run);
    throw UnavailableError(
        fmt::format("the GPU or the host is too noisy: the runs of \"{}\" spread by {:.0f}%, and {:.0f}% is the limit "
                    "({}). Try again when the machine is quiet, or give the tenant more work",
                    tenant->name, 100 * spread(tenant->runs), 100 * widest_spread, runs));
  }

  const Scenario& scenario_;
  const MeasureOptions& options_;
  bool under_mps_ = shared_gpu(scenario_).sharing.policy == "mps";
  fs::path folder_;
  TemporaryFolder scratch_;
  std::map<fs::path, std::pair<fs::path, std::vector<fs::path>>> builds_;  // by source: the program and its inputs
  HostCard card_;                 // outlasts the processes, since an MPS daemon waits for its clients
  std::deque<Entrant> entrants_;  // as in the scenario
  std::vector<Entrant*> programs_, commands_;
};

}  // namespace

Measurement measure(const Scenario& scenario, const MeasureOptions& options) {
  check_measurable(scenario);
  return Session(scenario, options).measure();
}

}  // namespace gpuvp::platform
