#include "models/gpu/timing/estimate.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace gpuvp::models {
namespace {

using bridge::KernelCounters;

// What SMs and their memory system have had in common since Volta. Rates are in warp instructions per cycle and SM.
constexpr double issue_rate = 4;
constexpr double integer_rate = 2;
constexpr double special_rate = 0.5;
constexpr double l2_sectors_read_per_sm_cycle = 1;
constexpr double l2_lines_written_per_sm_cycle = 0.25;
constexpr double cycles_per_queued_atomic = 2;
constexpr double l2_latency_cycles = 270;
constexpr double dram_latency_cycles = 650;
constexpr double cycles_to_start_block = 150;
constexpr double sector_bytes = 32;

double real(std::uint64_t count) { return static_cast<double>(count); }

/// Something that a kernel cannot be faster than.
struct Limit {
  std::string_view name;
  double cycles = 0;
};

/// A footprint that fits in the L2 cache is taken to be there already, left by the kernel or copy before. A larger one
/// passes through once, and what is used again is found in the cache as often as its share of the footprint says.
double dram_bytes(const KernelCounters& counters, const GpuDescription& gpu) {
  const double footprint = real(counters.sectors_touched) * sector_bytes, cache = real(gpu.l2_cache.count);
  if (footprint <= cache) return 0;
  const double first_uses = real(counters.sectors_read + counters.sectors_written);
  const double later_uses = std::max(0.0, real(counters.l2_read_sectors + counters.l2_write_sectors) - first_uses);
  // DRAM is read two sectors at a time, so a lone sector brings an idle one along.
  const double read_sectors = std::max(1.0, real(counters.l2_read_sectors));
  const double lone_sectors = std::max(0.0, 2 * real(counters.l2_read_lines) - read_sectors);
  return (first_uses + later_uses * (1 - cache / footprint) + lone_sectors) * sector_bytes;
}

/// The cycles that one SM would need for all of the kernel's arithmetic, by its busiest pipeline.
double arithmetic_cycles(const KernelCounters& counters, const GpuDescription& gpu) {
  const auto rate_of = [&](double teraflops) { return teraflops * 1e12 / (2 * 32 * gpu.sms * gpu.clock.hertz); };
  const double issued = real(counters.integer_operations + counters.fp32_operations + counters.fp64_operations +
                             counters.special_operations + counters.exchange_operations + counters.other_operations);
  return std::max({issued / issue_rate, real(counters.integer_operations) / integer_rate,
                   real(counters.fp32_operations) / rate_of(gpu.fp32_teraflops),
                   real(counters.fp64_operations) / rate_of(gpu.fp64_teraflops),
                   real(counters.special_operations) / special_rate});
}

/// Blocks hide each other's waiting only as far as they are resident together.
double latency_cycles(const KernelCounters& counters, const KernelShape& shape, const GpuDescription& gpu,
                      double dram_share) {
  const double memory_wait = std::lerp(l2_latency_cycles, dram_latency_cycles, dram_share);
  // A wait lasts as long as its slowest load, and warps that want the same line all wait for its one miss. So a block's
  // waits are long as far as it has misses. The others are part of the path's cycles.
  const double misses = real(counters.l2_read_lines + counters.global_atomics);
  const double miss_share = std::min(1.0, misses / std::max(1.0, real(counters.path_memory_waits)));
  const auto cycles_of = [&](std::uint64_t cycles, std::uint64_t waits) {
    return real(cycles) + real(waits) * miss_share * memory_wait;
  };
  const double resident = real(std::max(1U, resident_blocks(gpu, shape))) * gpu.sms;
  return std::max(cycles_of(counters.path_cycles, counters.path_memory_waits) / resident,
                  cycles_of(counters.longest_path_cycles, counters.longest_path_memory_waits));
}

}  // namespace

KernelEstimate estimate_kernel(const KernelCounters& counters, const KernelShape& shape, const GpuDescription& gpu) {
  const double blocks = real(std::max<std::uint64_t>(shape.blocks, 1));
  const double blocks_on_busiest_sm = std::ceil(blocks / gpu.sms);
  const double sm_share = blocks_on_busiest_sm / blocks;
  const double dram = dram_bytes(counters, gpu);
  const double l2_bytes = real(counters.l2_read_sectors + counters.l2_write_sectors) * sector_bytes;
  const double dram_seconds = std::max(dram / gpu.memory_bandwidth.bytes_per_second,
                                       dram * sm_share / gpu.sm_memory_bandwidth.bytes_per_second);
  // Shared memory, the first-level cache and shuffles are one unit, which makes a pass each cycle.
  const double passes =
      real(counters.shared_passes + counters.global_lines + counters.local_requests + counters.exchange_operations);

  const std::array limits = {
      Limit{"latency", latency_cycles(counters, shape, gpu, std::min(1.0, dram / std::max(1.0, l2_bytes)))},
      Limit{"arithmetic", arithmetic_cycles(counters, gpu) * sm_share},
      Limit{"memory bandwidth", dram_seconds * gpu.clock.hertz},
      Limit{"L2 cache bandwidth", sm_share * std::max(real(counters.l2_read_sectors) / l2_sectors_read_per_sm_cycle,
                                                      real(counters.l2_write_lines) / l2_lines_written_per_sm_cycle)},
      Limit{counters.shared_passes > counters.global_lines ? "shared memory" : "L1 cache bandwidth", passes * sm_share},
      Limit{"contended atomics", real(counters.busiest_line_atomics) * cycles_per_queued_atomic},
      Limit{"starting blocks", blocks_on_busiest_sm * cycles_to_start_block},
  };
  const Limit& slowest = *std::ranges::max_element(limits, {}, &Limit::cycles);
  return {.duration = later_by(gpu.empty_kernel, gpu.clock.time_of(slowest.cycles)),
          .dram_traffic = {static_cast<std::uint64_t>(dram)},
          .bottleneck = slowest.name};
}

}  // namespace gpuvp::models
