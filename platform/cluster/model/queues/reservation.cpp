#include "platform/cluster/model/queues/reservation.h"

#include <algorithm>
#include <queue>
#include <ranges>
#include <utility>

namespace gpuvp::platform::cluster {

Reservation::Reservation(const Workload& workload, Cluster& cluster)
    : workload_(workload),
      cluster_(cluster),
      changed_(cluster.free().size()),
      outlooks_(cluster.free().size()),
      reserved_(cluster.free().size()),
      spare_(cluster.free()) {
  cluster.watch(changed_);
}

/// Looks at all nodes only if the time has moved, which most starts and ends do not make it do.
void Reservation::keep_for(JobId head) {
  const Shape& shape = workload_.shape(head);
  const std::uint32_t parts = shape.request.parts;
  bool may_choose_better = false;
  if (&shape == shape_) {
    for (const std::uint32_t node : changed_) {
      const std::uint32_t room_then = outlooks_[node].then;
      if (update_outlook(node) && (parts_then_ > parts || outlooks_[node].then != room_then)) may_choose_better = true;
    }
  }
  if (&shape != shape_ || parts_before_ >= parts || parts_then_ < parts) {
    shape_ = &shape;
    find_time();
    for (std::uint32_t node = 0; node < spare_.size(); ++node) {
      update_outlook(node);
      if (is_on(node)) changed_.add(node);
      reserved_[node] = 0;
    }
    may_choose_better = true;
  }
  if (may_choose_better) choose_nodes();
  for (const std::uint32_t node : changed_) update_spare(node);
  changed_.clear();
}

/// A quick test by sums alone, from the job that ends last.
bool Reservation::may_have_room(std::uint32_t node, LogTime time) const {
  const Node& hardware = cluster_.nodes()[node];
  const LeastNeed& need = shape_->least;
  std::int64_t cpus = std::int64_t{hardware.milli_cpus} - need.milli_cpus;
  std::int64_t gpus = std::int64_t{hardware.gpus} * whole - std::int64_t{need.gpus} * need.gpu_share;
  Bytes memory = need.memory;
  for (const Cluster::Holding& holding : std::views::reverse(cluster_.holdings(node))) {
    if (holding.expected_end <= time) break;
    cpus -= holding.milli_cpus;
    gpus -= holding.gpu_share;
    memory += holding.memory;
    if (cpus < 0 || gpus < 0) return false;
  }
  return cpus >= 0 && gpus >= 0 && memory <= hardware.memory;
}

void Reservation::release(std::uint32_t node, const Cluster::Holding& holding, NodeState& state) const {
  state.release(workload_.shape(holding.job), holding.parts, gpus_on(cluster_.allocation(holding.job), node));
}

void Reservation::find_time() {
  // The earliest gains of room so far that hold the job, with the latest of them on top.
  std::priority_queue<std::pair<LogTime, std::uint32_t>> gains;
  std::uint64_t gained = 0;
  time_ = LogTime::max();
  const auto add_gain = [&](LogTime time, std::uint32_t parts) {
    if (parts == 0) return;
    gains.emplace(time, parts);
    for (gained += parts; gained - gains.top().second >= shape_->request.parts; gains.pop())
      gained -= gains.top().second;
    if (gained >= shape_->request.parts) time_ = gains.top().first;
  };

  for (std::uint32_t node = 0; node < spare_.size(); ++node) {
    if (!may_have_room(node, time_)) continue;
    future_ = cluster_.free()[node];
    std::uint32_t parts = future_.parts_that_fit(*shape_);
    add_gain(cluster_.now(), parts);
    for (const Cluster::Holding& holding : cluster_.holdings(node)) {
      if (holding.expected_end >= time_ || parts == shape_->most_parts_per_node()) break;
      release(node, holding, future_);
      const std::uint32_t more = future_.parts_that_fit(*shape_) - parts;
      add_gain(holding.expected_end, more);
      parts += more;
    }
  }
}

/// If the node will have room, this leaves its state at the reserved time in `future_`.
Reservation::Outlook Reservation::look_ahead(std::uint32_t node) {
  if (!may_have_room(node, time_)) return {};
  const std::span<const Cluster::Holding> holdings = cluster_.holdings(node);
  auto next = holdings.begin();
  Outlook outlook;
  future_ = cluster_.free()[node];
  outlook.now = future_.parts_that_fit(*shape_);
  for (; next != holdings.end() && next->expected_end < time_; ++next) release(node, *next, future_);
  outlook.before = future_.parts_that_fit(*shape_);
  for (; next != holdings.end() && next->expected_end == time_; ++next) release(node, *next, future_);
  outlook.then = future_.parts_that_fit(*shape_);
  return outlook;
}

/// Returns whether it has changed.
bool Reservation::update_outlook(std::uint32_t node) {
  const Outlook outlook = look_ahead(node);
  const Outlook old = std::exchange(outlooks_[node], outlook);
  parts_before_ = parts_before_ - old.before + outlook.before;
  parts_then_ = parts_then_ - old.then + outlook.then;
  return outlook != old;
}

/// Takes first the room that is yet to come free, on the fullest nodes, which leaves most to spare now.
void Reservation::choose_nodes() {
  struct Choice {
    std::int64_t free_now = 0;
    std::uint32_t node = 0;
    std::uint32_t was_reserved = 0;

    auto operator<=>(const Choice&) const = default;
  };
  std::vector<Choice> choices;
  for (std::uint32_t node = 0; node < spare_.size(); ++node) {
    if (outlooks_[node].then == 0 && !is_on(node)) continue;
    choices.push_back({cluster_.free()[node].free_in_all(), node, std::exchange(reserved_[node], 0)});
  }
  std::ranges::sort(choices);

  std::uint32_t missing = shape_->request.parts;
  for (const bool free_now : {false, true}) {
    for (const Choice& choice : choices) {
      const Outlook& outlook = outlooks_[choice.node];
      const std::uint32_t parts = std::min(missing, free_now ? outlook.now : outlook.then - outlook.now);
      reserved_[choice.node] += parts;
      missing -= parts;
    }
  }
  for (const Choice& choice : choices) {
    if (reserved_[choice.node] != choice.was_reserved) changed_.add(choice.node);
  }
}

void Reservation::update_spare(std::uint32_t node) {
  const NodeState& present = cluster_.free()[node];
  if (!is_on(node)) return spare_.change(node, [&](NodeState& state) { state = present; });

  look_ahead(node);
  std::vector<Allocation::OnGpu> gpus;
  if (shape_->request.gpus > 0) {
    const GpuNeed& need = shape_->needs[present.gpu_type];
    for (std::size_t gpu = 0; gpu < future_.gpus.size(); ++gpu) {
      if (!future_.gpus[gpu].can_take(need)) continue;
      gpus.push_back({node, static_cast<std::uint16_t>(gpu), need.share, future_.gpus[gpu].slots_for(need)});
    }
    const auto fullest_now = [&](const Allocation::OnGpu& held) {
      return std::pair(present.gpus[held.gpu].free_share(), held.gpu);
    };
    std::ranges::sort(gpus, {}, fullest_now);
    gpus.resize(std::size_t{reserved_[node]} * shape_->request.gpus);
  }
  future_.take(*shape_, reserved_[node], gpus);
  future_.intersect(present);
  spare_.change(node, [&](NodeState& state) { state = future_; });
}

}  // namespace gpuvp::platform::cluster
