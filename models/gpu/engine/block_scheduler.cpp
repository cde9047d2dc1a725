#include "models/gpu/engine/block_scheduler.h"

#include <algorithm>
#include <cassert>
#include <utility>

#include "base/scaled_time.h"

namespace gpuvp::models {
namespace {

// Starting a kernel takes a few trips to memory. On an H100 the gap of 1us becomes 2us beside another client's matrix
// product, and 5us beside its streaming kernel.
constexpr double gap_stretch_when_shared = 1.8;
constexpr double gap_stretch_per_latency = 0.8;

// After this many waves the blocks are out of step, so however few the last wave has, it drains from a full card.
constexpr std::uint64_t waves_out_of_step = 4;
constexpr double load_while_draining = 0.75;

// Later waves go to the SMs that free up first. So a sparse one fills a few to this degree, and leaves the rest empty.
constexpr std::uint64_t later_wave_fill_percent = 40;

/// How many of the kernel's blocks fill one SM.
std::uint64_t blocks_per_sm(const GpuDescription& gpu, const KernelCost& cost) {
  // One block of a matrix product keeps an SM's arithmetic busy, so several on one SM only take turns.
  if (multiplies_matrices(cost.kind)) return 1;
  // A block that is too large for this card comes from a trace of another, and stands for a whole SM.
  return std::max(1U, resident_blocks(gpu, cost.shape));
}

}  // namespace

void BlockScheduler::add(Job& job) {
  Kernel kernel{.job = &job, .is_held = job.cost.is_open_ended};
  if (const std::uint64_t blocks = job.cost.shape.blocks; blocks > 0) {
    const std::uint64_t per_sm = blocks_per_sm(gpu_, job.cost);
    kernel.block_room = sm_room / per_sm;
    kernel.blocks_alone = std::min(blocks, per_sm * gpu_.sms);
    const double room_share = static_cast<double>(kernel.blocks_alone) / static_cast<double>(per_sm * gpu_.sms);
    kernel.demand = memory_demand(gpu_, job.cost, room_share);
    kernel.waves = {blocks, kernel.blocks_alone, job.cost.duration};
  } else {  // a small fill, which takes time and no room
    kernel.blocks_alone = 1;
    kernel.waves = {1, 1, job.cost.duration};
  }
  const int priority = job.stream->options.priority;
  auto place = queue_.end();
  while (place != queue_.begin() && (place - 1)->job->stream->options.priority > priority) --place;
  queue_.insert(place, kernel);
}

void BlockScheduler::remove_all_of(const Context& context) {
  for (Kernel& kernel : queue_) {
    if (kernel.job->context == &context) account(kernel, false);
  }
  std::erase_if(queue_, [&](const Kernel& kernel) { return kernel.job->context == &context; });
}

void BlockScheduler::advance_to(Time now, std::vector<Job*>& ended) {
  const Time elapsed = now - now_;
  now_ = now;
  const std::size_t ended_before = ended.size();
  for (Kernel& kernel : queue_) {
    if (!kernel.on_sms) continue;
    if (kernel.is_held) {
      kernel.job->cost.duration += elapsed;  // the accounts take its time on the SMs for its time alone
      continue;
    }
    // Rounding must neither miss a change nor pass one.
    const bool changes = now >= kernel.next_change;
    const Time progress = changes ? kernel.until_change : std::min(kernel.until_change, scaled(elapsed, kernel.speed));
    kernel.waves.advance(progress);
    kernel.until_change -= progress;
    if (kernel.until_change > Time{}) continue;
    account(kernel, kernel.waves.running() > 0);
    if (kernel.waves.done()) ended.push_back(kernel.job);
  }
  if (ended.size() > ended_before) std::erase_if(queue_, [](const Kernel& kernel) { return kernel.waves.done(); });
}

void BlockScheduler::account(Kernel& kernel, bool on_sms) {
  Context& context = *kernel.job->context;
  const Room started = kernel.waves.running() * kernel.block_room;
  const Room growth = (on_sms ? started : 0) - (kernel.on_sms ? kernel.started : 0);  // wraps round if it shrinks
  held_ += growth;
  context.held += growth;
  context.started += started - kernel.started;
  context.running_kernels = context.running_kernels - kernel.on_sms + on_sms;
  kernel.started = started;
  kernel.on_sms = on_sms;
  assert(held_ <= capacity_ && context.held <= context.partition.sms * sm_room);
}

Room BlockScheduler::room_for(const Context& context) const {
  return std::min(capacity_ - held_, context.partition.sms * sm_room - context.held);
}

/// Blocks are dealt round the SMs, so a kernel that leaves room leaves a little on each.
std::uint64_t BlockScheduler::Kernel::sms_touched() const {
  const bool had_all_it_wanted = most_blocks >= blocks_alone;
  Room reach = had_all_it_wanted ? job->context->partition.sms * sm_room : most_blocks * block_room;
  if (job->cost.shape.blocks > blocks_alone) reach = std::min(reach, started * 100 / later_wave_fill_percent);
  return std::min(waves.running(), divide_up(reach, sm_room));
}

std::uint64_t BlockScheduler::blocks_that_fit(const Kernel& kernel) const {
  if (kernel.block_room == 0) return 1;
  const Context& context = *kernel.job->context;
  Room free = context.partition.reserved ? room_for(context) : capacity_ - held_;
  for (const Kernel& other : queue_) {
    if (free < kernel.block_room) return 0;
    if (!other.on_sms || other.started == 0 || &other == &kernel) continue;
    if (context.partition.reserved && other.job->context != &context) continue;
    const std::uint64_t sms = other.sms_touched();
    const Room free_on_each = sm_room - other.started / sms;
    free -= std::min(free, free_on_each % kernel.block_room * sms);
  }
  return std::min(free, room_for(context)) / kernel.block_room;
}

void BlockScheduler::dispatch() {
  for (Kernel& kernel : queue_) {
    kernel.job->context->at_limit = false;
    if (kernel.on_sms && !kernel.job->context->may_run) account(kernel, false);
  }
  for (Kernel& kernel : queue_) {
    const Context& context = *kernel.job->context;
    if (kernel.is_preempted() && context.may_run && kernel.started <= room_for(context)) account(kernel, true);
  }
  place_blocks();
  set_speeds();

  next_event_ = never;
  for (Kernel& kernel : queue_) {
    if (kernel.is_held) hold(kernel);
    if (!kernel.on_sms || kernel.is_held) continue;
    if (kernel.waves.unplaced() == 0) {
      // However its blocks came to be placed, a kernel does not end sooner than it would alone.
      const Time left_alone = kernel.job->cost.duration - (now_ - kernel.job->started);
      const Time left = kernel.waves.until_end();
      if (scaled(left, 1 / kernel.speed) < left_alone) kernel.speed = to_seconds(left) / to_seconds(left_alone);
    }
    kernel.until_change = kernel.waves.until_change();
    kernel.next_change = later_by(now_, scaled(kernel.until_change, 1 / kernel.speed));
    next_event_ = std::min(next_event_, kernel.next_change);
  }
}

void BlockScheduler::hold(Kernel& kernel) {
  const Job& job = *kernel.job;
  kernel.is_held = !job.is_released;
  if (!kernel.is_held || std::exchange(kernel.told_on_sms, kernel.on_sms) == kernel.on_sms) return;
  job.context->client->kernel_moved(job.stream->id, kernel.on_sms);
}

void BlockScheduler::place_blocks() {
  bool pool_is_spoken_for = false;
  for (Kernel& kernel : queue_) {
    Context& context = *kernel.job->context;
    if (kernel.waves.unplaced() == 0 || !context.may_run || kernel.is_preempted()) continue;
    const bool held_back = kernel.block_room > 0 && (pool_is_spoken_for || context.at_limit);
    kernel.waves.set_refilling(!held_back);
    if (held_back) continue;

    const std::uint64_t fit = blocks_that_fit(kernel);
    if (fit > 0) {
      kernel.waves.place(std::min(fit, kernel.waves.unplaced()));
      kernel.most_blocks = std::max(kernel.most_blocks, kernel.waves.running());
      kernel.job->started = std::min(kernel.job->started, now_);
      account(kernel, true);
    }
    if (kernel.waves.unplaced() == 0) continue;
    const bool is_capped = context.partition.sms < gpu_.sms;
    context.at_limit =
        context.partition.reserved || (is_capped && context.held + kernel.block_room > context.partition.sms * sm_room);
    pool_is_spoken_for = !context.at_limit;
  }
}

void BlockScheduler::set_speeds() {
  share_bandwidth(nullptr, 1);
  for (const Kernel& kernel : queue_) {
    const Context& context = *kernel.job->context;
    if (kernel.on_sms && context.partition.bandwidth_share) {
      share_bandwidth(&context, *context.partition.bandwidth_share);
    }
  }
}

/// Among the kernels of `owner`, or of all contexts that have no memory system of their own.
void BlockScheduler::share_bandwidth(const Context* owner, double share) {
  const auto takes_part = [&](const Kernel& kernel) {
    const Context* context = kernel.job->context;
    return kernel.on_sms && (context->partition.bandwidth_share ? context : nullptr) == owner;
  };
  users_.clear();
  for (const Kernel& kernel : queue_) {
    if (!takes_part(kernel)) continue;
    const auto alone = static_cast<double>(kernel.blocks_alone);
    // Fewer blocks can each run faster, up to the pace of the whole kernel alone.
    const double limit = std::min(kernel.demand.top_speed, alone / static_cast<double>(kernel.most_blocks));
    auto blocks = static_cast<double>(kernel.waves.running());
    if (kernel.waves.unplaced() == 0 && kernel.job->cost.shape.blocks > waves_out_of_step * kernel.blocks_alone) {
      blocks = std::max(blocks, load_while_draining * static_cast<double>(kernel.most_blocks));
    }
    users_.push_back({kernel.demand, blocks / alone, limit});
  }
  if (users_.empty()) return;
  const bool is_as_alone = users_.size() == 1 && users_[0].speed_limit == 1 && share == 1;
  const double latency_stretch = is_as_alone ? users_[0].demand.latency_alone : share_memory(users_, share);
  if (owner == nullptr) latency_stretch_ = latency_stretch;
  const MemoryUser* user = users_.data();
  for (Kernel& kernel : queue_) {
    if (takes_part(kernel)) kernel.speed = user++->speed;
  }
}

double BlockScheduler::gap_stretch(const Context& context) const {
  if (held_ == context.held || context.partition.bandwidth_share) return 1;
  return gap_stretch_when_shared + gap_stretch_per_latency * (latency_stretch_ - 1);
}

ContextId BlockScheduler::obstacle_to(const Context& context) const {
  const Context* largest = &context;
  for (const Kernel& kernel : queue_) {
    if (kernel.job->context->held > largest->held) largest = kernel.job->context;
  }
  return largest->id;
}

}  // namespace gpuvp::models
