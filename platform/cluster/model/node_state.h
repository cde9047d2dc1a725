#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "platform/cluster/model/workload.h"
#include "platform/cluster/outcome.h"

namespace gpuvp::platform::cluster {

/// What is taken of one GPU. It has fractions or MIG slices, never both; an idle one may take either.
struct GpuState {
  std::uint16_t in_fractions = 0;  ///< thousandths; a whole GPU is a fraction of 1000
  std::uint16_t in_slices = 0;
  std::uint16_t slots = 0;  ///< a bit for each that a slice has
  std::uint16_t sms = 0;    ///< of the slices

  bool operator==(const GpuState&) const = default;
  std::uint32_t free_share() const { return whole - std::max(in_fractions, in_slices); }
  bool can_take(const GpuNeed& need) const {
    if (need.profile != nullptr) return can_take_slice(need);
    return need.share > 0 && slots == 0 && need.share <= free_share();
  }
  bool can_take_slice(const GpuNeed& need) const;
  /// Where a slice would go: the start that leaves the most ways to place others. 0 for a fraction.
  std::uint16_t slots_for(const GpuNeed& need) const;
  void take(const GpuNeed& need, std::uint32_t its_slots);
  void release(const GpuNeed& need, std::uint32_t its_slots);
};

/// What is free on one node.
struct NodeState {
  NodeState() = default;
  /// Up, and idle.
  explicit NodeState(const Node& node)
      : is_up(true), gpu_type(node.gpu_type), milli_cpus(node.milli_cpus), memory(node.memory), gpus(node.gpus) {}

  bool is_up = false;
  std::uint32_t gpu_type = none;
  std::uint32_t milli_cpus = 0;
  Bytes memory;
  std::vector<GpuState> gpus;

  std::uint32_t free_gpu_share() const;
  /// CPUs / 128 + GPUs / 8, in units of a thousandth of a CPU.
  std::int64_t free_in_all() const { return milli_cpus + std::int64_t{128 / 8} * free_gpu_share(); }
  /// At most what the shape may have on one node.
  std::uint32_t parts_that_fit(const Shape& shape) const;

  void take(const Shape& shape, std::uint32_t parts, std::span<const Allocation::OnGpu> its_gpus);
  void release(const Shape& shape, std::uint32_t parts, std::span<const Allocation::OnGpu> its_gpus);
  /// Leaves free only what is free in `other` too.
  void intersect(const NodeState& other);
};

std::span<const Allocation::OnGpu> gpus_on(const Allocation& allocation, std::uint32_t node);

}  // namespace gpuvp::platform::cluster
