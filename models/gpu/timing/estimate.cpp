#include "models/gpu/timing/estimate.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>

#include "base/scaled_time.h"
#include "models/gpu/timing/l2_misses.h"

namespace gpuvp::models {
namespace {

using bridge::KernelCounters;
using enum Bottleneck;

constexpr double warp_size = 32;
constexpr double sector_bytes = 32;
constexpr double schedulers_per_sm = 4;

// From the microbenchmarks on an H100. The cycles of an SM that one thing takes:
constexpr double issue_cycles = 0.25;
constexpr double integer_cycles = 0.5;
constexpr double special_cycles = 2;
constexpr double barrier_cycles = 2;
constexpr double constant_pass_cycles = 2;
constexpr double block_start_cycles = 157;
constexpr double link_cycles_per_sector = 0.5;  // between the SM and the L2 cache
constexpr double link_cycles_per_line = 1;
// The same in the L2 cache, when every SM keeps it busy:
constexpr double l2_read_sector_cycles = 1.05;
constexpr double l2_read_line_cycles = 2;
constexpr double l2_write_sector_cycles = 2.05;
constexpr double l2_partial_write_cycles = 2;
constexpr double l2_atomic_cycles = 3.3;
// Of one slice of the L2 cache:
constexpr double atomic_turn_cycles = 1.4;
// Latencies in cycles, beyond a hit in the L1 cache:
constexpr double l2_latency = 250;
constexpr double dram_latency = 690;
// Cycles from the end of a block to the first result of the next in its place:
constexpr double block_turnover = 250;
constexpr double turnover_per_warp = 3;
/// Lone sectors get this much less of DRAM's bandwidth than whole lines do.
constexpr double cost_of_scattering = 0.2;

// Fitted to the development kernels. Limits hide each other only in part, and add up as a norm with these powers.
constexpr double overlap_of_reads_and_writes = 1.5;
constexpr double overlap_of_units = 4;  // within an SM, or within the memory system
constexpr double overlap_of_sm_and_memory = 2.5;
constexpr double overlap_with_latency = 2;
constexpr double overlap_with_block_starts = 8;
/// What filling a line and passing a store on take from the L1 cache.
constexpr double passes_per_missed_line = 1;
constexpr double passes_per_stored_sector = 0.5;
/// The largest of a hundred or so normal values lies this many standard deviations above their mean.
constexpr double deviations_of_busiest_sm = 2.4;
/// The part of an empty kernel's time that other kernels do not overlap with their first blocks.
constexpr double fixed_part_of_empty_kernel = 0.6;

double real(std::uint64_t count) { return static_cast<double>(count); }

/// Something that a kernel cannot be faster than.
struct Limit {
  Bottleneck cause;
  double cycles = 0;
};

Limit slowest(std::initializer_list<Limit> limits) { return std::ranges::max(limits, {}, &Limit::cycles); }

/// Between the sum of the limits, for an `overlap` of 1, and the slowest, for a large one.
Limit combined(double overlap, std::initializer_list<Limit> limits) {
  const Limit worst = slowest(limits);
  if (worst.cycles == 0) return worst;
  double sum = 0;
  for (const Limit& limit : limits) sum += std::pow(limit.cycles / worst.cycles, overlap);
  return {worst.cause, worst.cycles * std::pow(sum, 1 / overlap)};
}

class Estimator {
 public:
  Estimator(const KernelCounters& counters, const KernelShape& shape, const GpuDescription& gpu)
      : counters_(counters),
        gpu_(gpu),
        blocks_(real(std::max<std::uint64_t>(shape.blocks, 1))),
        warps_per_block_(std::ceil(std::max(1U, shape.threads_per_block) / warp_size)),
        blocks_of_busiest_sm_(std::ceil(blocks_ / gpu.sms)),
        resident_(std::min(blocks_of_busiest_sm_, real(std::max(1U, resident_blocks(gpu, shape))))),
        sm_share_(std::min(1.0, (blocks_of_busiest_sm_ + bad_luck()) / blocks_)),
        dram_bytes_(dram_bytes(counters, gpu.l2_cache)) {}

  KernelEstimate estimate() const {
    const Limit sm = combined(overlap_of_units, {arithmetic(), on_chip_memory()});
    const Limit memory = combined(overlap_of_units, {l2_cache(), dram()});
    const Limit throughput = combined(overlap_of_sm_and_memory, {sm, memory});
    // A warp's own instructions are part of its latency, so only those of the other warps make it queue.
    const double others = 1 - 1 / std::max(1.0, resident_ * warps_per_block_ / schedulers_per_sm);
    const Limit queueing = combined(overlap_of_sm_and_memory, {{sm.cause, sm.cycles * others}, memory});
    const Limit running = slowest({throughput, combined(overlap_with_latency, {latency(), queueing})});
    const Limit total = combined(overlap_with_block_starts,
                                 {running,
                                  {starting_blocks, blocks_of_busiest_sm_ * block_start_cycles},
                                  {contended_atomics, real(counters_.busiest_atomic_turns) * atomic_turn_cycles}});

    const Time busy = gpu_.clock.time_of(total.cycles);
    return {
        .duration = std::max(gpu_.empty_kernel, later_by(scaled(gpu_.empty_kernel, fixed_part_of_empty_kernel), busy)),
        .dram_traffic = {static_cast<std::uint64_t>(std::min(dram_bytes_, real(INT64_MAX)))},
        .bottleneck = busy < gpu_.empty_kernel ? launch : root_of(total.cause),
        .occupancy = std::min(
            1.0, std::min(blocks_ / gpu_.sms, resident_) * warps_per_block_ * warp_size / gpu_.threads_per_sm)};
  }

 private:
  /// Where blocks differ, some SM draws long ones in its last wave. This is what it gets too much, in average blocks.
  double bad_luck() const {
    const double mean = std::max(1.0, real(counters_.path_cycles) / blocks_);
    const double likely =
        deviations_of_busiest_sm * real(counters_.path_cycles_deviation) / mean * std::sqrt(resident_);
    const double longest = std::max(0.0, real(counters_.longest_path_cycles) / mean - 1);
    return std::max(std::min(likely, longest * resident_), longest + 1 - blocks_of_busiest_sm_);
  }

  Limit on_busiest_sm(Bottleneck cause, double cycles) const { return {cause, cycles * sm_share_}; }

  /// A kernel that wastes half of what it is short of has the waste to blame.
  Bottleneck root_of(Bottleneck cause) const {
    const auto is_one_of = [&](std::initializer_list<Bottleneck> causes) {
      return std::ranges::count(causes, cause) > 0;
    };
    const double sectors = real(counters_.global_sectors);
    const bool wastes_sectors =
        2 * real(counters_.global_bytes) < sectors * sector_bytes && sectors > 4 * real(counters_.global_requests);
    const bool wastes_lanes = 2 * real(counters_.thread_instructions) < real(counters_.warp_instructions) * warp_size;
    if (is_one_of({l1_bandwidth, l2_bandwidth, memory_bandwidth}) && wastes_sectors) return uncoalesced_access;
    if (cause != contended_atomics && 2 * blocks_ <= gpu_.sms) return too_few_blocks;
    const bool computes =
        is_one_of({instruction_throughput, integer_arithmetic, fp32_arithmetic, fp64_arithmetic, special_functions});
    return computes && wastes_lanes ? divergence : cause;
  }

  Limit arithmetic() const {
    const auto cycles_at = [&](double teraflops) {
      return 2 * warp_size * gpu_.sms * gpu_.clock.hertz / (teraflops * 1e12);
    };
    const std::uint64_t integer_operations = std::max(counters_.logic_operations, counters_.multiply_operations);
    const std::initializer_list<Limit> pipelines = {
        {instruction_throughput, real(counters_.machine_instructions) * issue_cycles},
        {integer_arithmetic, real(integer_operations) * integer_cycles},
        {fp32_arithmetic, real(counters_.fp32_operations) * cycles_at(gpu_.fp32_teraflops)},
        {fp64_arithmetic, real(counters_.fp64_operations) * cycles_at(gpu_.fp64_teraflops)},
        {special_functions, real(counters_.special_operations) * special_cycles},
        {barriers, real(counters_.barriers) * barrier_cycles},
    };
    const Limit all = combined(overlap_of_units, pipelines);
    return on_busiest_sm(all.cause, all.cycles);
  }

  /// Shared memory, the L1 cache and shuffles are one unit, which makes a pass each cycle.
  Limit on_chip_memory() const {
    const double conflicts = real(counters_.shared_conflict_passes);
    const double shared = real(counters_.shared_passes + counters_.shuffles);
    const Bottleneck cause = slowest({{shared_memory, shared - conflicts},
                                      {bank_conflicts, conflicts},
                                      {local_memory, real(counters_.local_passes)},
                                      {l1_bandwidth, real(counters_.global_passes)}})
                                 .cause;
    const double refills = real(counters_.l2_read_lines) * passes_per_missed_line +
                           real(counters_.l2_write_sectors) * passes_per_stored_sector;
    return slowest({on_busiest_sm(cause, shared + real(counters_.local_passes + counters_.global_passes) + refills),
                    on_busiest_sm(constant_memory, real(counters_.constant_passes) * constant_pass_cycles)});
  }

  Limit l2_cache() const {
    const double reads = std::max(real(counters_.l2_read_sectors) * l2_read_sector_cycles,
                                  real(counters_.l2_read_lines) * l2_read_line_cycles);
    const double writes = real(counters_.l2_write_sectors) * l2_write_sector_cycles +
                          real(counters_.l2_partial_write_lines) * l2_partial_write_cycles;
    const double updates = real(counters_.atomic_turns) * l2_atomic_cycles;
    const double link = std::max(l2_bytes(counters_) / sector_bytes * link_cycles_per_sector,
                                 real(counters_.l2_lines) * link_cycles_per_line);
    const Bottleneck cause = updates > std::max(reads, writes) ? atomics : l2_bandwidth;
    // Reads and writes cross the chip in opposite directions.
    return slowest(
        {combined(overlap_of_reads_and_writes, {{cause, reads / gpu_.sms}, {cause, (writes + updates) / gpu_.sms}}),
         on_busiest_sm(cause, link)});
  }

  Limit dram() const {
    const double sectors_per_line = l2_bytes(counters_) / sector_bytes / std::max(1.0, real(counters_.l2_lines));
    const double bytes = dram_bytes_ * (1 + cost_of_scattering * std::clamp(2 - sectors_per_line, 0.0, 1.0));
    const double seconds = std::max(bytes / gpu_.memory_bandwidth.bytes_per_second,
                                    dram_bytes_ * sm_share_ / gpu_.sm_memory_bandwidth.bytes_per_second);
    return {memory_bandwidth, seconds * gpu_.clock.hertz};
  }

  /// Blocks hide each other's waiting only as far as they are resident together.
  Limit latency() const {
    const double miss = std::lerp(l2_latency, dram_latency,
                                  std::min(1.0, dram_bytes_ / std::max(1.0, real(counters_.footprint_bytes))));
    // The warps of a block leave a barrier one after the other.
    const double overhead =
        block_turnover + turnover_per_warp * warps_per_block_ + real(counters_.barriers) * barrier_cycles / blocks_;
    const double working = real(counters_.path_cycles) / blocks_;
    const double waiting = real(counters_.path_misses) * miss / blocks_;
    const double longest = real(counters_.longest_path_cycles) + real(counters_.longest_path_misses) * miss;
    const double waves = std::ceil(blocks_of_busiest_sm_ / resident_);
    return {waiting > working ? memory_latency : instruction_latency,
            std::max(waves * (working + waiting + overhead), longest + overhead)};
  }

  const KernelCounters& counters_;
  const GpuDescription& gpu_;
  double blocks_, warps_per_block_, blocks_of_busiest_sm_;
  double resident_;  ///< blocks, on the busiest SM
  double sm_share_;  ///< the part of all work that the busiest SM gets
  double dram_bytes_;
};

}  // namespace

KernelEstimate estimate_kernel(const KernelCounters& counters, const KernelShape& shape, const GpuDescription& gpu) {
  return Estimator(counters, shape, gpu).estimate();
}

KernelProfile profile_launch(const KernelCounters& counters, const KernelEstimate& estimate) {
  const double seconds = to_seconds(estimate.duration);
  const double reads = real(counters.l1_read_sectors), past_l1 = l2_bytes(counters);
  KernelProfile profile{
      .warp_instructions = counters.warp_instructions,
      .global_atomics = counters.global_atomics,
      .dram_traffic = estimate.dram_traffic,
      .occupancy = {estimate.occupancy * seconds, seconds},
      .active_lanes = {real(counters.thread_instructions), real(counters.warp_instructions) * warp_size},
      .coalescing = {real(counters.global_bytes), real(counters.global_sectors) * sector_bytes},
      .l1_hit_rate = {std::max(0.0, reads - real(counters.l2_read_sectors)), reads},
      .l2_hit_rate = {std::max(0.0, past_l1 - real(estimate.dram_traffic.count)), past_l1},
      .bank_conflict_ways = {real(counters.shared_passes),
                             real(counters.shared_passes) - real(counters.shared_conflict_passes)},
      .atomic_contention = {real(std::min(counters.busiest_atomic_turns, counters.atomic_turns)),
                            real(counters.atomic_turns)},
  };
  profile.time_by_bottleneck[static_cast<std::size_t>(estimate.bottleneck)] = estimate.duration;
  return profile;
}

}  // namespace gpuvp::models
