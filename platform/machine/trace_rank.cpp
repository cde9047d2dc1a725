#include "platform/machine/trace_rank.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace gpuvp::platform {
namespace {

/// One doorbell carries the calls of this much host time. A task that loses its core meanwhile has still made them.
constexpr Time longest_burst = 500us;
/// NCCL has a block for each channel. A kernel whose grid is unknown would otherwise fill the GPU.
constexpr std::uint64_t most_nccl_blocks = 64;

}  // namespace

class TraceRank::PlayerTask : public Task {
 public:
  PlayerTask(TraceRank& rank, CoreUsage& usage, CoreMask cores)
      : Task(rank.tenant_.rank_name(rank.number_), usage, cores), rank_(rank) {}
  void run(models::Cpu& cpu, Time slice_end) override { rank_.play(cpu, slice_end); }

 private:
  TraceRank& rank_;
};

TraceRank::TraceRank(const RunPlan& plan, const TenantSpec& tenant, std::uint32_t number, Node& node,
                     Exchanges* exchanges, Hooks hooks)
    : plan_(plan),
      tenant_(tenant),
      number_(number),
      node_(node),
      os_(node.os()),
      exchanges_(exchanges),
      hooks_(std::move(hooks)),
      replay_(*plan.replays.at(tenant.rank_name(number))),
      gpus_(plan.scenario.local_gpus(tenant.ranks[number])),
      // All ranks draw the same arrivals, since a request is for them all.
      player_(replay_, player_options(), RandomStream(plan.scenario.seed, "arrivals of " + tenant.name), tenant.start),
      running_(replay_.trace->streams.size()),
      kernels_(replay_.trace->names.size()) {
  for (const std::uint32_t gpu : gpus_) senders_.emplace(gpu, node.take_process_number());
}

PlayerOptions TraceRank::player_options() const {
  const auto& trace = std::get<TraceSpec>(tenant_.work);
  PlayerOptions options{trace.arrivals, trace.period, tenant_.sharing.deadline, plan_.trace_steps};
  if (!plan_.scenario.duration) options.steps = replay_.trace->steps.size();
  return options;
}

void TraceRank::start(CoreUsage& usage, CoreMask cores, TaskPriority priority) {
  std::vector<GpuContext> contexts;
  for (const std::uint32_t gpu : gpus_) {
    if (!contexts_.contains(gpu) && !open_context(gpu)) return;
    contexts.push_back(contexts_.at(gpu));
  }
  port_.emplace(os_, replay_, contexts);
  task_ = std::make_shared<PlayerTask>(*this, usage, cores);
  os_.scheduler().start(task_, priority);
  node_.rank_gauges().running.change(now(), 1);
}

bool TraceRank::open_context(std::uint32_t gpu) {
  const std::optional<GpuContext> context =
      os_.gpu_driver().open_context(gpu, {tenant_.sharing, tenant_.gpu_memory_limit}, *this, *this);
  if (context) {
    contexts_.emplace(gpu, *context);
    return true;
  }
  const Bytes needed = tenant_.sharing.gpu_memory.value_or(
      plan_.scenario.gpus_of(tenant_.ranks[number_].node)[gpu].description.context_memory);
  hooks_.on_failure(
      fmt::format("GPU {} has no room for the {} that it holds, beside the other tenants and within its limit", gpu,
                  to_text(needed)));
  return false;
}

void TraceRank::play(models::Cpu& cpu, Time slice_end) {
  const Time start = now();
  const Player::Next next = player_.play(start, std::min(slice_end, later_by(start, longest_burst)), *port_);
  if (std::holds_alternative<Player::Done>(next)) return hooks_.on_done();
  port_->ring_doorbells(cpu);
  if (task_->ended()) return;

  if (const auto* work = std::get_if<Player::Work>(&next)) {
    os_.scheduler().work(*task_, std::max(work->time - (now() - start), Time{}));
  } else if (const auto* awaited = std::get_if<Player::AwaitStream>(&next)) {
    os_.gpu_driver().wait(*task_, cpu, port_->wait_for(*awaited));
  } else {
    os_.scheduler().block(*task_);
    os_.clock().call_at(std::get<Player::Sleep>(next).until, [this] { os_.scheduler().wake(*task_); });
  }
}

void TraceRank::stop() {
  if (task_ && !task_->ended()) {
    os_.gpu_driver().cancel_wait(*task_);
    os_.scheduler().end(*task_);
    node_.rank_gauges().running.change(now(), -1);
  }
  for (const auto& [gpu, context] : std::exchange(contexts_, {})) os_.gpu_driver().close_context(context);
  collectives_running_ = 0;
  update_gauges();
}

std::uint32_t TraceRank::gpu_of(std::uint32_t operation) const {
  return gpus_[replay_.trace->streams[replay_.operations[operation].recorded->stream].gpu];
}

void TraceRank::release(std::uint32_t operation, Time transfer_time) {
  const std::uint32_t stream = replay_.operations[operation].recorded->stream;
  running_[stream].duration = transfer_time;
  node_.release_kernel(contexts_.at(gpu_of(operation)), RingPort::stream_id(stream));
}

void TraceRank::count_running(const RunningKernel& kernel, int change) {
  (kernel.is_collective ? collectives_running_ : others_running_) += change;
  update_gauges();
}

void TraceRank::update_gauges() {
  const bool is_communicating = collectives_running_ > 0 && others_running_ == 0;
  if (std::exchange(is_communicating_, is_communicating) == is_communicating) return;
  for (Gauge* gauge : {&communicating_, &node_.rank_gauges().communicating}) {
    gauge->change(now(), is_communicating ? 1 : -1);
  }
}

void TraceRank::context_faulted(abi::Fault /*kind*/, std::string_view message) {
  hooks_.on_failure(std::string(message));
}

models::KernelCost TraceRank::start_kernel(const models::KernelLaunch& launch, models::HostMemory& /*host*/) {
  const std::uint32_t operation = launch.command.kernel;
  models::KernelCost cost = player_.cost_of_kernel(operation);
  cost.duration = node_.slowed(cost.duration);
  if (exchanges_ != nullptr && exchanges_->joins_others({number_, operation})) {
    cost.is_open_ended = true;
    cost.duration = {};
    cost.shape.blocks = std::min(cost.shape.blocks, most_nccl_blocks);
    cost.dram_traffic = Bytes{};  // the links carry little beside the memory
    cost.source = models::CostSource::estimated;
  }
  RunningKernel& kernel = running_[replay_.operations[operation].recorded->stream];
  kernel = {cost.duration, cost.source, cost.is_open_ended};
  count_running(kernel, 1);
  return cost;
}

void TraceRank::kernel_moved(const models::KernelLaunch& launch, bool is_on_sms) {
  const std::uint32_t gpu = gpu_of(launch.command.kernel);
  exchanges_->kernel_moved({number_, launch.command.kernel}, {tenant_.ranks[number_].node, senders_.at(gpu), gpu},
                           is_on_sms);
  hooks_.on_collective_moved();
}

models::KernelEffects TraceRank::finish_kernel(const models::KernelLaunch& launch, models::HostMemory& /*host*/) {
  const TraceOperation& recorded = *replay_.operations[launch.command.kernel].recorded;
  const RunningKernel& kernel = running_[recorded.stream];
  KernelResult& total = kernels_[recorded.name];
  ++total.launches;
  total.time_alone += kernel.duration;
  total.source = kernel.source;
  count_running(kernel, -1);
  hooks_.on_kernel();
  return {};
}

void TraceRank::add_kernels_to(TenantResult& result) const {
  for (std::size_t name = 0; name < kernels_.size(); ++name) {
    if (kernels_[name].launches == 0) continue;
    KernelResult kernels = kernels_[name];
    kernels.name = replay_.trace->names[name];
    add_kernels(result, kernels);
  }
}

}  // namespace gpuvp::platform
