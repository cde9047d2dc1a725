#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/units.h"

namespace gpuvp::models {

/// What takes most of a kernel's time.
enum class Bottleneck : std::uint8_t {
  launch,
  starting_blocks,
  too_few_blocks,
  memory_latency,
  instruction_latency,
  instruction_throughput,
  integer_arithmetic,
  fp32_arithmetic,
  fp64_arithmetic,
  special_functions,
  divergence,
  barriers,
  shared_memory,
  bank_conflicts,
  local_memory,
  constant_memory,
  l1_bandwidth,
  l2_bandwidth,
  memory_bandwidth,
  uncoalesced_access,
  atomics,
  contended_atomics,
};
inline constexpr std::size_t bottleneck_count = static_cast<std::size_t>(Bottleneck::contended_atomics) + 1;

/// In plain words, such as "memory bandwidth".
std::string_view bottleneck_name(Bottleneck bottleneck);

/// A quotient that stays right when launches are added up.
struct Ratio {
  double part = 0, whole = 0;

  /// None if there was nothing to count.
  std::optional<double> value() const { return whole > 0 ? std::optional(part / whole) : std::nullopt; }
};

/// Why some launches of a kernel took the time that was estimated for them. docs/kernel-time.md explains each figure.
struct KernelProfile {
  std::uint64_t warp_instructions = 0;
  std::uint64_t global_atomics = 0;
  Bytes dram_traffic;
  Ratio occupancy;
  Ratio active_lanes;
  Ratio coalescing;
  Ratio l1_hit_rate;
  Ratio l2_hit_rate;
  Ratio bank_conflict_ways;
  Ratio atomic_contention;
  std::array<Time, bottleneck_count> time_by_bottleneck{};

  void add(const KernelProfile& other);
  /// That of the launches that took most time.
  Bottleneck bottleneck() const;

  /// Calls `visit(key, member)` for each Ratio.
  template <class Visit>
  static void for_each_ratio(Visit visit) {
    visit("occupancy", &KernelProfile::occupancy);
    visit("active_lanes", &KernelProfile::active_lanes);
    visit("coalescing", &KernelProfile::coalescing);
    visit("l1_hit_rate", &KernelProfile::l1_hit_rate);
    visit("l2_hit_rate", &KernelProfile::l2_hit_rate);
    visit("bank_conflict_ways", &KernelProfile::bank_conflict_ways);
    visit("atomic_contention", &KernelProfile::atomic_contention);
  }
};

}  // namespace gpuvp::models
