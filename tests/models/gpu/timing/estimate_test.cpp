#include "models/gpu/timing/estimate.h"

#include <gtest/gtest.h>

#include "base/random.h"
#include "platform/scenario/gpu_description.h"

namespace gpuvp::tests {
namespace {

using bridge::KernelCounters;
using models::Bottleneck;

class Estimate : public testing::Test {
 protected:
  models::KernelEstimate of(const KernelCounters& counters) const { return estimate_kernel(counters, shape, gpu); }
  double seconds(const KernelCounters& counters) const { return to_seconds(of(counters).duration); }

  /// Reads `size` so many times over, in whole lines.
  static KernelCounters sweeping(Bytes size, std::uint64_t sweeps = 1) {
    const std::uint64_t lines = size.count / 128, reads = lines * sweeps;
    return {.global_requests = reads,
            .global_sectors = 4 * reads,
            .global_bytes = 128 * reads,
            .l1_read_sectors = 4 * reads,
            .l2_read_sectors = 4 * reads,
            .l2_read_lines = reads,
            .l2_lines = reads,
            .footprint_lines = lines,
            .footprint_bytes = size.count,
            .footprint_lines_in_8 = reads,
            .footprint_bytes_in_8 = 128 * reads,
            .footprint_lines_in_64 = reads,
            .footprint_bytes_in_64 = 128 * reads};
  }

  models::GpuDescription gpu = platform::builtin_gpu("h100");
  models::KernelShape shape = {.blocks = 2112, .threads_per_block = 256};
};

TEST_F(Estimate, ReachesEachCardsPeaks) {
  constexpr std::uint64_t warp_operations = 1'000'000'000;
  const double teraflop = 2.0 * 32 * warp_operations / 1e12;
  for (const char* card : {"h100", "a100", "v100", "l4", "t4"}) {
    gpu = platform::builtin_gpu(card);
    shape.blocks = std::uint64_t{16} * gpu.sms;
    EXPECT_NEAR(teraflop / seconds({.fp32_operations = warp_operations}) / gpu.fp32_teraflops, 1, 0.01) << card;
    EXPECT_NEAR(teraflop / seconds({.fp64_operations = warp_operations}) / gpu.fp64_teraflops, 1, 0.01) << card;
    EXPECT_NEAR(seconds(sweeping(1_GiB)) / to_seconds(gpu.memory_bandwidth.time_of(1_GiB)), 1, 0.03) << card;
    EXPECT_EQ(of({.fp64_operations = warp_operations}).bottleneck, Bottleneck::fp64_arithmetic);
    EXPECT_EQ(of(sweeping(1_GiB)).bottleneck, Bottleneck::memory_bandwidth);
  }
}

TEST_F(Estimate, GoesToDramForWhatTheL2CacheCannotKeep) {
  EXPECT_EQ(of(sweeping(16_MiB, 4)).dram_traffic, Bytes{});
  EXPECT_EQ(of(sweeping(16_MiB, 4)).bottleneck, Bottleneck::l2_bandwidth);
  EXPECT_EQ(of(sweeping(256_MiB, 4)).dram_traffic, 1_GiB);
  EXPECT_GT(of(sweeping(48_MiB, 4)).dram_traffic, 160_MiB);

  KernelCounters soon_again = sweeping(48_MiB);
  soon_again.l2_read_sectors *= 4;
  EXPECT_EQ(of(soon_again).dram_traffic, 48_MiB);

  KernelCounters at_random = sweeping(48_MiB, 4);
  at_random.l2_irregular_lines = at_random.l2_lines;
  EXPECT_GT(of(at_random).dram_traffic, 48_MiB);
  EXPECT_LT(of(at_random).dram_traffic, 128_MiB);

  gpu = platform::builtin_gpu("t4");
  EXPECT_EQ(of(sweeping(16_MiB)).dram_traffic, 16_MiB);
}

TEST_F(Estimate, LeavesSmsIdleForASmallGridAndInTheLastWave) {
  const KernelCounters work = {.shared_passes = 1'320'000'000};
  const double on_all_sms = seconds(work);
  EXPECT_EQ(of(work).bottleneck, Bottleneck::shared_memory);
  shape.blocks = gpu.sms + 1;
  EXPECT_NEAR(seconds(work) / on_all_sms, 2, 0.02);
  shape.blocks = 1;
  EXPECT_NEAR(seconds(work) / on_all_sms, gpu.sms, 0.1);
  EXPECT_EQ(of(work).bottleneck, Bottleneck::too_few_blocks);
}

TEST_F(Estimate, HidesLessLatencyAtLowOccupancy) {
  const KernelCounters waiting = {.path_misses = shape.blocks * 1000, .longest_path_misses = 1000};
  const double eight_resident = seconds(waiting);
  EXPECT_EQ(of(waiting).occupancy, 1);
  shape.shared_per_block = 200_KiB;
  EXPECT_NEAR(seconds(waiting) / eight_resident, 8, 0.05);
  EXPECT_EQ(of(waiting).occupancy, 0.125);
  EXPECT_EQ(of(waiting).bottleneck, Bottleneck::memory_latency);
}

TEST_F(Estimate, TakesLongerIfBlocksDiffer) {
  KernelCounters work = {
      .fp32_operations = 1'000'000'000, .path_cycles = shape.blocks * 1000, .longest_path_cycles = 1000};
  const double even = seconds(work);
  work.longest_path_cycles = 4000;
  work.path_cycles_deviation = 1000;
  EXPECT_GT(seconds(work), 1.2 * even);
}

TEST_F(Estimate, QueuesAtomicsHoweverManySmsThereAre) {
  const KernelCounters contended = {.busiest_atomic_turns = 1'000'000};
  const double before = seconds(contended);
  gpu.sms *= 2;
  EXPECT_NEAR(seconds(contended) / before, 1, 1e-6);
  EXPECT_EQ(of(contended).bottleneck, Bottleneck::contended_atomics);
}

TEST_F(Estimate, BlamesWaste) {
  EXPECT_EQ(of({.warp_instructions = 1000, .thread_instructions = 4000, .machine_instructions = 1 << 30}).bottleneck,
            Bottleneck::divergence);
  KernelCounters strided = sweeping(1_GiB);
  strided.global_bytes /= 8;
  strided.global_requests /= 8;
  EXPECT_EQ(of(strided).bottleneck, Bottleneck::uncoalesced_access);
}

TEST_F(Estimate, HasAFloorForATinyKernel) {
  shape.blocks = 1;
  EXPECT_EQ(of({}).duration, gpu.empty_kernel);
  EXPECT_EQ(of({}).bottleneck, Bottleneck::launch);
  shape.blocks = 1'000'000;
  EXPECT_EQ(of({}).bottleneck, Bottleneck::starting_blocks);
}

/// A server or a recording may hold any numbers.
TEST_F(Estimate, MakesSenseOfAnyCounters) {
  RandomStream random(1, "counters");
  for (int round = 0; round < 2000; ++round) {
    KernelCounters counters;
    KernelCounters::for_each(counters, [&](const char*, std::uint64_t& counter) {
      counter = random.next() % 4 == 0 ? 0 : random.next() >> random.next() % 64;
    });
    const models::KernelEstimate estimate = of(counters);
    ASSERT_GE(estimate.duration, gpu.empty_kernel);
    const models::KernelProfile profile = profile_launch(counters, estimate);
    for (const models::Ratio& share :
         {profile.occupancy, profile.l1_hit_rate, profile.l2_hit_rate, profile.atomic_contention}) {
      ASSERT_GE(share.value().value_or(0), 0);
      ASSERT_LE(share.value().value_or(0), 1);
    }
  }
}

TEST_F(Estimate, AddsLaunchesUpByTheirWeight) {
  const KernelCounters small = {.global_sectors = 10, .global_bytes = 40}, large = sweeping(1_GiB);
  models::KernelProfile total = profile_launch(small, of(small));
  total.add(profile_launch(large, of(large)));
  EXPECT_NEAR(total.coalescing.value().value_or(0), 1, 1e-6);
  EXPECT_FALSE(total.bank_conflict_ways.value());
  EXPECT_EQ(total.dram_traffic, 1_GiB);
  EXPECT_EQ(bottleneck_name(total.bottleneck()), "memory bandwidth");
}

}  // namespace
}  // namespace gpuvp::tests
