#include "models/cache/memory_system.h"

#include <algorithm>

namespace gpuvp::models {

using Source = CoherentTags::Source;

MemorySystem::MemorySystem(const CacheConfig& config, unsigned cores)
    : config_(config),
      tags_(config, cores),
      bus_(config.bus_bandwidth.time_of(config.line)),
      memory_(config.memory_bandwidth.time_of(config.line)),
      moving_lines_(1U << slot_bits) {}

MemorySystem::Cost MemorySystem::access(unsigned core, std::uint64_t line, bool write, Time time) {
  const bool was_contended = is_contended(core, line, write, time);
  const CoherentTags::Outcome outcome = tags_.access(core, line, write);
  Cost cost{outcome.way, config_.l1.latency, outcome.coherence_miss, was_contended};
  outcome.way.contended = cost.was_contended || cost.transfer;
  if (cost.transfer) {
    MovingLine& moving = moving_lines_[slot_of(line)];
    if (moving.line != line) moving = {line};
    moving.contended_until = std::max(moving.contended_until, time + contention_window);
    any_contended_until_ = std::max(any_contended_until_, moving.contended_until);
  }
  if (outcome.source != Source::l1) cost.stall = time_of_miss(outcome, time, tags_.counters(core));
  return cost;
}

Time MemorySystem::time_of_miss(const CoherentTags::Outcome& outcome, Time time, CacheCounters& counters) {
  Time bus_wait = bus_.book(time);
  Time memory_wait{};
  Time latency = config_.l2.latency;
  if (outcome.source == Source::other_core) {
    latency = config_.transfer_latency;
    if (outcome.coherence_miss) bus_wait += wait_for_line(moving_lines_[slot_of(outcome.way.line)], time + bus_wait);
  } else if (outcome.source == Source::memory) {
    latency = config_.memory_latency;
    memory_wait = memory_.book(time + bus_wait);
  }
  // The core does not wait for what is written back, but later misses queue behind it.
  if (outcome.evicted_to_l2) bus_.book(time);
  for (unsigned line = 0; line < outcome.evicted_to_memory; ++line) memory_.book(time + bus_wait);

  const Time stall = bus_wait + memory_wait + latency;
  counters.bus_wait += bus_wait;
  counters.memory_wait += memory_wait;
  counters.stalled += stall;
  return stall;
}

/// A line goes to one core at a time. A core that is behind the others does not wait for their future.
Time MemorySystem::wait_for_line(MovingLine& moving, Time time) const {
  if (time < moving.busy_from) return {};
  if (time > moving.busy_until) moving.busy_from = moving.busy_until = time;
  const Time wait = moving.busy_until - time;
  moving.busy_until += config_.transfer_latency;
  return wait;
}

void MemorySystem::device_access(std::uint64_t address, Bytes size, bool write) {
  if (size == Bytes{}) return;
  tags_.device_access(address / config_.line.count, (address + size.count - 1) / config_.line.count, write);
}

CacheCounters MemorySystem::counters(unsigned core) {
  CacheCounters counters = tags_.counters(core);
  const auto hits = static_cast<std::int64_t>(counters.loads + counters.stores - counters.l1_misses);
  counters.stalled += hits * config_.l1.latency;
  return counters;
}

}  // namespace gpuvp::models
