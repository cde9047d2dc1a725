#include "gpu_bridge/cpu/memory/traffic.h"

#include <algorithm>

namespace gpuvp::bridge::cpu {

u8* Footprint::marks_of(const Mapping& mapping) {
  const std::lock_guard lock(mutex_);
  const Bytes size = {divide_up(mapping.memory.size(), line_size)};
  return reinterpret_cast<u8*>(marks_.try_emplace(mapping.start, size).first->second.data());
}

/// A bank gives one word a pass, to as many lanes as want it. Wide accesses are aligned, so two of them share a bank
/// only if their first words do.
u32 Traffic::count_passes(const Lanes<u32>& words) {
  constexpr u32 banks = 32;
  std::array<LaneMask, banks> first_users{};
  std::array<u32, banks> passes{};
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    const u32 bank = words[lane] % banks;
    bool is_new = true;
    for (const unsigned earlier : LanesOf{first_users[bank]}) is_new = is_new && words[earlier] != words[lane];
    if (!is_new) continue;
    first_users[bank] |= lane_bit(lane);
    ++passes[bank];
  }
  return std::ranges::max(passes);
}

void Traffic::count_atomics(const Accesses& accesses, bool can_combine) {
  queued_atomics_.resize(atomic_queues);
  const bool is_one = can_combine && std::ranges::count(accesses.offsets, accesses.offsets[0]) == warp_size;
  for (const unsigned lane : LanesOf{is_one ? lane_bit(0) : accesses.lanes}) {
    ++counters_.global_atomics;
    ++queued_atomics_[place_of(static_cast<u32>((accesses.start + accesses.offsets[lane]) / line_size))];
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
