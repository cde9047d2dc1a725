#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "models/gpu/device/executor.h"
#include "platform/machine/tenant.h"
#include "platform/traces/player/player.h"
#include "platform/traces/player/ring_port.h"

namespace gpuvp::platform {
namespace {

/// One doorbell carries the calls of this much host time. A task that loses its core meanwhile has still made them.
constexpr Time longest_burst = 500us;
/// A shorter queue of requests may be chance.
constexpr std::uint64_t least_backlog_told = 10;
constexpr std::size_t histogram_bins = 200;

TimeDistribution distribution_of(const TimeHistogram& times) {
  return {times.count(),          times.mean(),        times.percentile(0.5),       times.percentile(0.9),
          times.percentile(0.99), times.percentile(1), times.counts(histogram_bins)};
}

/// Answers for each kernel with its recorded cost.
class TraceTenant : public Tenant, private models::ContextOwner, private models::Executor {
 public:
  explicit TraceTenant(Setting setting)
      : Tenant(std::move(setting)),
        os_(node_of(0).os()),
        replay_(*plan_.replays.at(spec_.name)),
        player_(replay_, player_options(), RandomStream(plan_.scenario.seed, "arrivals of " + spec_.name), spec_.start),
        running_(replay_.trace->streams.size() + 1),
        kernels_(replay_.trace->names.size()) {}

  void start_rank(std::uint32_t /*number*/) override {
    std::vector<GpuContext> contexts;
    for (const std::uint32_t gpu : result_.ranks.front().gpus) {
      if (!contexts_.contains(gpu) && !open_context(gpu)) return;
      contexts.push_back(contexts_.at(gpu));
    }
    port_.emplace(os_, replay_, contexts);
    task_ = std::make_shared<PlayerTask>(*this);
    os_.scheduler().start(task_, priority());
    node_of(0).rank_gauges().running.change(machine_.now(), 1);
  }

  void lose_rank(std::uint32_t number) override { stop(TenantStatus::failed, loss_of(number)); }

  void end_in_deadlock() override {
    stop(TenantStatus::failed, "it waits for a GPU that another tenant never gives up");
  }

  void finish(RunOutcome& /*outcome*/) override {
    const Time end = result_.finish.value_or(os_.clock().now());
    const PlayerResults played = player_.results(end);
    StepResults& steps = result_.steps.emplace();
    steps = {distribution_of(played.steps), distribution_of(played.latency)};
    if (end > spec_.start) steps.per_second = static_cast<double>(played.steps_ended) / to_seconds(end - spec_.start);
    if (spec_.sharing.deadline) steps.missed_deadlines = played.missed_deadlines;
    if (played.backlog > std::max(least_backlog_told, played.steps_ended / 10)) {
      os_.events().notice(
          fmt::format("tenant \"{}\" cannot keep up: about {} requests were queued at the end, so its latency grows "
                      "with the duration",
                      spec_.name, played.backlog));
    }
    for (std::size_t name = 0; name < kernels_.size(); ++name) {
      if (kernels_[name].launches > 0) result_.kernels.emplace_back(kernels_[name]).name = replay_.trace->names[name];
    }
  }

 private:
  class PlayerTask : public Task {
   public:
    explicit PlayerTask(TraceTenant& tenant)
        : Task(tenant.spec_.name, tenant.result_.cores, tenant.allowed_cores(0)), tenant_(tenant) {}
    void run(models::Cpu& cpu, Time slice_end) override { tenant_.play(cpu, slice_end); }

   private:
    TraceTenant& tenant_;
  };

  PlayerOptions player_options() const {
    const auto& trace = std::get<TraceSpec>(spec_.work);
    PlayerOptions options{trace.arrivals, trace.period, spec_.sharing.deadline, plan_.trace_steps};
    if (!plan_.scenario.duration) options.steps = trace.trace->steps.size();
    return options;
  }

  bool open_context(std::uint32_t gpu) {
    const std::optional<GpuContext> context =
        os_.gpu_driver().open_context(gpu, {spec_.sharing, spec_.gpu_memory_limit}, *this, *this);
    if (context) {
      contexts_.emplace(gpu, *context);
      return true;
    }
    const Bytes needed = spec_.sharing.gpu_memory.value_or(
        plan_.scenario.gpus_of(spec_.ranks.front().node)[gpu].description.context_memory);
    stop(TenantStatus::failed,
         fmt::format("GPU {} has no room for the {} that it holds, beside the other tenants and within its limit", gpu,
                     to_text(needed)));
    return false;
  }

  void play(models::Cpu& cpu, Time slice_end) {
    const Time now = os_.clock().now();
    const Player::Next next = player_.play(now, std::min(slice_end, later_by(now, longest_burst)), *port_);
    if (std::holds_alternative<Player::Done>(next)) return stop(TenantStatus::finished);
    port_->ring_doorbells(cpu);
    if (ended()) return;

    if (const auto* work = std::get_if<Player::Work>(&next)) {
      os_.scheduler().work(*task_, std::max(work->time - (os_.clock().now() - now), Time{}));
    } else if (const auto* awaited = std::get_if<Player::AwaitStream>(&next)) {
      os_.gpu_driver().wait(*task_, cpu, port_->wait_for(*awaited));
    } else {
      os_.scheduler().block(*task_);
      os_.clock().call_at(std::get<Player::Sleep>(next).until, [this] { os_.scheduler().wake(*task_); });
    }
  }

  void stop(TenantStatus status, std::string cause = {}) {
    if (task_ && !task_->ended()) {
      os_.gpu_driver().cancel_wait(*task_);
      os_.scheduler().end(*task_);
      node_of(0).rank_gauges().running.change(machine_.now(), -1);
    }
    for (const auto& [gpu, context] : std::exchange(contexts_, {})) os_.gpu_driver().close_context(context);
    end(status, std::move(cause));
  }

  void context_faulted(abi::Fault /*kind*/, std::string_view message) override {
    stop(TenantStatus::failed, std::string(message));
  }

  models::KernelCost start_kernel(const models::KernelLaunch& launch, models::HostMemory& /*host*/) override {
    models::KernelCost cost = player_.cost_of_kernel(launch.command.kernel);
    cost.duration = node_of(0).slowed(cost.duration);
    running_[launch.command.stream] = {cost.duration, cost.source};
    return cost;
  }

  models::KernelEffects finish_kernel(const models::KernelLaunch& launch, models::HostMemory& /*host*/) override {
    KernelResult& total = kernels_[replay_.operations[launch.command.kernel].recorded->name];
    ++total.launches;
    total.time_alone += running_[launch.command.stream].duration;
    total.source = running_[launch.command.stream].source;
    advance(0, 1);
    return {};
  }

  struct RunningKernel {
    Time duration{};
    models::CostSource source{};
  };

  OperatingSystem& os_;
  const Replay& replay_;
  Player player_;
  std::map<std::uint32_t, GpuContext> contexts_;  // by GPU
  std::optional<RingPort> port_;
  std::shared_ptr<PlayerTask> task_;
  std::vector<RunningKernel> running_;  // by stream id
  std::vector<KernelResult> kernels_;   // by name
};

}  // namespace

std::unique_ptr<Tenant> make_trace_tenant(Tenant::Setting setting) {
  return std::make_unique<TraceTenant>(std::move(setting));
}

}  // namespace gpuvp::platform
