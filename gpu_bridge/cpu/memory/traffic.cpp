#include "gpu_bridge/cpu/memory/traffic.h"

#include <algorithm>

namespace gpuvp::bridge::cpu {

u8* Footprint::marks_of(const Mapping& mapping) {
  const std::lock_guard lock(mutex_);
  const Bytes size = {divide_up(mapping.memory.size(), line_size)};
  return reinterpret_cast<u8*>(marks_.try_emplace(mapping.start, size).first->second.data());
}

void Traffic::count_atomics(const Site& site, u32 offset, bool can_combine) {
  queued_atomics_.resize(atomic_queues);
  const Pattern& pattern = site.pattern;
  const bool is_one = can_combine && pattern.lowest == pattern.highest;
  for (const unsigned lane : LanesOf{is_one ? lane_bit(0) : pattern.lanes}) {
    ++counters_.global_atomics;
    ++queued_atomics_[place_of(static_cast<u32>((site.stretch.start + offset + pattern.distances[lane]) / line_size))];
  }
}

void Traffic::add(const Traffic& other) {
  std::vector<u64> amounts;
  KernelCounters::for_each(other.counters_, [&](const char*, u64 amount) { amounts.push_back(amount); });
  auto amount = amounts.begin();
  KernelCounters::for_each(counters_, [&](const char*, u64& counter) { counter += *amount++; });

  if (!other.queued_atomics_.empty()) queued_atomics_.resize(atomic_queues);
  for (std::size_t queue = 0; queue < other.queued_atomics_.size(); ++queue) {
    queued_atomics_[queue] += other.queued_atomics_[queue];
  }
}

KernelCounters Traffic::counters() const {
  KernelCounters counters = counters_;
  if (!queued_atomics_.empty()) counters.busiest_line_atomics = std::ranges::max(queued_atomics_);
  return counters;
}

}  // namespace gpuvp::bridge::cpu
