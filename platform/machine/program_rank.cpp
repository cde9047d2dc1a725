#include "platform/machine/program_rank.h"

#include <fmt/core.h>

#include <algorithm>

#include "platform/machine/backend_session.h"
#include "platform/machine/contended_lines.h"
#include "platform/toolchain/toolchain.h"

namespace gpuvp::platform {
namespace {

/// The `cpu` back end's watchdog counts instructions. This is the pace of a block that waits on each result.
constexpr double cycles_per_watchdog_instruction = 8;

}  // namespace

ProgramRank::ProgramRank(const RunPlan& plan, const TenantSpec& tenant, std::uint32_t number, Node& node, Hooks hooks)
    : plan_(plan),
      tenant_(tenant),
      program_(std::get<ProgramSpec>(tenant.work)),
      number_(number),
      name_(tenant.rank_name(number)),
      node_(node),
      hooks_(std::move(hooks)),
      executor_({.open_session =
                     [this] {
                       return open_backend_session(plan_, {tenant_.name, number_}, node_.os().events());
                     },
                 .watchdog = watchdog(),
                 .checks = plan.checks,
                 .review_cost = std::bind_front(&ProgramRank::review_cost, this)},
                hooks_) {}

Process& ProgramRank::start(CoreUsage& usage, ProcessSetup setup) {
  const std::filesystem::path name = is_source_file(program_.path) ? program_.path.stem() : program_.path.filename();
  setup.program = plan_.programs.at(program_.path);
  setup.arguments = {"./" + name.string()};
  setup.arguments.insert(setup.arguments.end(), program_.args.begin(), program_.args.end());
  setup.environment = environment();
  setup.files = {program_.working_folder, program_.files, plan_.files, plan_.unlisted_files};
  setup.gpus = {plan_.scenario.local_gpus(place()), {tenant_.sharing, tenant_.gpu_memory_limit}, &executor_};
  setup.seed = number_ == 0 ? plan_.scenario.seed : stable_hash(name_, plan_.scenario.seed);
  setup.on_instructions = [this](std::uint64_t count) { hooks_.on_progress(count, 0); };
  setup.on_network_call = hooks_.on_network_call;
  setup.on_end = [this](const ProcessEnd& ending) {
    // A GPU may be calling, and still be using the session.
    Clock& clock = node_.os().clock();
    clock.call_at(clock.now(), [this] { executor_.close_session(); });
    hooks_.on_end(ending);
  };
  process_.emplace(node_.os(), usage, std::move(setup));
  sharing_log_ = process_->memory().space()->sharing_log();
  return *process_;
}

void ProgramRank::abandon() {
  if (process_) process_->abandon();
}

void ProgramRank::finish(TenantResult& result, RunOutcome& outcome) {
  executor_.close_session();
  for (const auto& [name, total] : executor_.kernel_totals())
    add_kernels(result, {name, total.launches, total.time_alone, total.source, total.profile});
  // Each rank has the same variables, so the first stands for all.
  if (const auto& caches = plan_.scenario.nodes[place().node].cpu.caches;
      caches && process_ && !result.contended_lines) {
    result.contended_lines = name_contended_lines(*sharing_log_, process_->program(), caches->line);
  }
  outcome.measured_times[name_] = std::move(measured_times_);
  outcome.launches[name_] = std::move(launches_);
}

/// Programs read Open MPI's variables to choose a GPU before MPI_Init.
std::vector<std::string> ProgramRank::environment() const {
  std::vector<std::string> variables = program_.env;
  const std::vector<RankSpec>& ranks = tenant_.ranks;
  if (ranks.size() == 1) return variables;
  const auto neighbours_before = [&](std::size_t end) {
    return std::ranges::count(std::span(ranks).first(end), place().node, &RankSpec::node);
  };
  variables.push_back(fmt::format("OMPI_COMM_WORLD_RANK={}", number_));
  variables.push_back(fmt::format("OMPI_COMM_WORLD_SIZE={}", ranks.size()));
  variables.push_back(fmt::format("OMPI_COMM_WORLD_LOCAL_RANK={}", neighbours_before(number_)));
  variables.push_back(fmt::format("OMPI_COMM_WORLD_LOCAL_SIZE={}", neighbours_before(ranks.size())));
  return variables;
}

/// The strictest of its GPUs'.
bridge::Watchdog ProgramRank::watchdog() const {
  bridge::Watchdog strictest;
  for (const std::uint32_t index : place().gpus) {
    const GpuSpec& gpu = plan_.scenario.gpus[index];
    if (gpu.watchdog >= strictest.time) continue;
    strictest = {gpu.watchdog, static_cast<std::uint64_t>(gpu.description.clock.cycles_in(gpu.watchdog) /
                                                          cycles_per_watchdog_instruction)};
  }
  return strictest;
}

void ProgramRank::review_cost(const models::KernelKey& key, models::KernelCost& cost) {
  const bool is_measured = cost.source == models::CostSource::measured;
  if (is_measured && plan_.backend.recording) cost.source = models::CostSource::recorded;
  if (plan_.lists_launches) {
    launches_[key.stream].push_back({key.index, std::string(key.name), cost.shape.blocks, cost.shape.threads_per_block,
                                     cost.duration, cost.source});
  }
  if (const auto own = plan_.known_times.find(name_); own != plan_.known_times.end()) {
    const auto known = own->second.find({key.stream, key.index});
    if (known != own->second.end()) cost.duration = known->second;
    if (known != own->second.end() && !is_measured) cost.source = models::CostSource::recorded;
  }
  if (is_measured) measured_times_[{key.stream, key.index}] = cost.duration;
  cost.duration = node_.slowed(cost.duration);
}

}  // namespace gpuvp::platform
