#include "platform/cluster/model/node_state.h"

#include <algorithm>

namespace gpuvp::platform::cluster {
namespace {

std::uint16_t slots_from(std::uint32_t start, const models::MigProfile& profile) {
  return static_cast<std::uint16_t>(((1U << profile.slots) - 1) << start);
}

int ways_to_place_a_slice(const models::GpuDescription& card, std::uint32_t taken) {
  int ways = 0;
  for (const models::MigProfile& profile : card.mig_profiles) {
    for (const std::uint32_t start : profile.starts) ways += (slots_from(start, profile) & taken) == 0 ? 1 : 0;
  }
  return ways;
}

}  // namespace

bool GpuState::can_take_slice(const GpuNeed& need) const {
  const auto is_open = [&](std::uint32_t start) { return (slots_from(start, *need.profile) & slots) == 0; };
  return in_fractions == 0 && sms + need.profile->sms <= need.card->sms &&
         std::ranges::any_of(need.profile->starts, is_open);
}

std::uint16_t GpuState::slots_for(const GpuNeed& need) const {
  if (need.profile == nullptr) return 0;
  std::uint16_t best = 0;
  int most_ways = -1;
  for (const std::uint32_t start : need.profile->starts) {
    const std::uint16_t wanted = slots_from(start, *need.profile);
    if ((wanted & slots) != 0) continue;
    const int ways = ways_to_place_a_slice(*need.card, slots | wanted);
    if (ways <= most_ways) continue;
    most_ways = ways;
    best = wanted;
  }
  return best;
}

void GpuState::take(const GpuNeed& need, std::uint32_t its_slots) {
  (need.profile != nullptr ? in_slices : in_fractions) += need.share;
  if (need.profile != nullptr) sms += need.profile->sms;
  slots |= its_slots;
}

void GpuState::release(const GpuNeed& need, std::uint32_t its_slots) {
  (need.profile != nullptr ? in_slices : in_fractions) -= need.share;
  if (need.profile != nullptr) sms -= need.profile->sms;
  slots &= ~its_slots;
}

std::uint32_t NodeState::free_gpu_share() const {
  std::uint32_t sum = 0;
  for (const GpuState& gpu : gpus) sum += gpu.free_share();
  return sum;
}

std::uint32_t NodeState::parts_that_fit(const Shape& shape) const {
  const Request& request = shape.request;
  if (!is_up || milli_cpus < request.milli_cpus || memory < request.memory || gpus.size() < request.gpus) return 0;
  std::uint64_t parts = shape.most_parts_per_node();
  if (request.gpus > 0) {
    const GpuNeed& need = shape.needs[gpu_type];
    std::uint32_t usable = 0;
    for (const GpuState& gpu : gpus) usable += gpu.can_take(need) ? 1 : 0;
    if (parts == 1) return usable >= request.gpus ? 1 : 0;
    parts = std::min<std::uint64_t>(parts, usable / request.gpus);
  }
  if (parts > 1 && request.milli_cpus > 0) parts = std::min<std::uint64_t>(parts, milli_cpus / request.milli_cpus);
  if (parts > 1 && request.memory.count > 0) parts = std::min(parts, memory.count / request.memory.count);
  return static_cast<std::uint32_t>(parts);
}

void NodeState::take(const Shape& shape, std::uint32_t parts, std::span<const Allocation::OnGpu> its_gpus) {
  milli_cpus -= parts * shape.request.milli_cpus;
  memory.count -= parts * shape.request.memory.count;
  for (const Allocation::OnGpu& held : its_gpus) gpus[held.gpu].take(shape.needs[gpu_type], held.mig_slots);
}

void NodeState::release(const Shape& shape, std::uint32_t parts, std::span<const Allocation::OnGpu> its_gpus) {
  milli_cpus += parts * shape.request.milli_cpus;
  memory.count += parts * shape.request.memory.count;
  for (const Allocation::OnGpu& held : its_gpus) gpus[held.gpu].release(shape.needs[gpu_type], held.mig_slots);
}

void NodeState::intersect(const NodeState& other) {
  milli_cpus = std::min(milli_cpus, other.milli_cpus);
  memory = std::min(memory, other.memory);
  for (std::size_t index = 0; index < gpus.size(); ++index) {
    GpuState& gpu = gpus[index];
    gpu.in_fractions = std::max(gpu.in_fractions, other.gpus[index].in_fractions);
    gpu.in_slices = std::max(gpu.in_slices, other.gpus[index].in_slices);
    gpu.sms = std::max(gpu.sms, other.gpus[index].sms);
    gpu.slots |= other.gpus[index].slots;
  }
}

std::span<const Allocation::OnGpu> gpus_on(const Allocation& allocation, std::uint32_t node) {
  const auto range = std::ranges::equal_range(allocation.gpus, node, {}, &Allocation::OnGpu::node);
  return {range.begin(), range.end()};
}

}  // namespace gpuvp::platform::cluster
