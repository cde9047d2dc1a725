#include "models/gpu/timing/estimate.h"

#include <gtest/gtest.h>

#include "platform/scenario/gpu_description.h"

namespace gpuvp::tests {
namespace {

using bridge::KernelCounters;

class Estimate : public testing::Test {
 protected:
  models::KernelEstimate of(const KernelCounters& counters) const { return estimate_kernel(counters, shape, gpu); }
  /// Beyond what an empty kernel takes.
  double seconds(const KernelCounters& counters) const { return to_seconds(of(counters).duration - gpu.empty_kernel); }

  /// Reads `size` once, in whole lines.
  static KernelCounters streaming(Bytes size) {
    const std::uint64_t sectors = size.count / 32;
    return {.global_lines = sectors / 4,
            .l2_read_lines = sectors / 4,
            .l2_read_sectors = sectors,
            .sectors_read = sectors,
            .sectors_touched = sectors};
  }

  models::GpuDescription gpu = platform::builtin_gpu("h100");
  models::KernelShape shape = {.blocks = 1320, .threads_per_block = 256};
};

TEST_F(Estimate, ReachesTheCardsPeakArithmetic) {
  constexpr std::uint64_t warp_operations = 1'000'000'000;
  const double operations = 2.0 * 32 * warp_operations;
  EXPECT_NEAR(operations / seconds({.fp32_operations = warp_operations}) / 1e12, gpu.fp32_teraflops, 0.1);
  EXPECT_NEAR(operations / seconds({.fp64_operations = warp_operations}) / 1e12, gpu.fp64_teraflops, 0.1);
  EXPECT_EQ(of({.fp32_operations = warp_operations}).bottleneck, "arithmetic");
}

TEST_F(Estimate, StreamsAtTheMemorysBandwidthUnlessTheCacheHoldsAll) {
  EXPECT_NEAR(seconds(streaming(1_GiB)), to_seconds(gpu.memory_bandwidth.time_of(1_GiB)), 1e-9);
  EXPECT_EQ(of(streaming(1_GiB)).dram_traffic, 1_GiB);
  EXPECT_EQ(of(streaming(1_GiB)).bottleneck, "memory bandwidth");
  EXPECT_EQ(of(streaming(16_MiB)).dram_traffic, Bytes{});
}

TEST_F(Estimate, LeavesSmsIdleForASmallGrid) {
  const KernelCounters work = {.shared_passes = 132'000'000};
  const double on_all_sms = seconds(work);
  shape.blocks = 1;
  EXPECT_NEAR(seconds(work) / on_all_sms, gpu.sms, 0.01);
  EXPECT_EQ(of(work).bottleneck, "shared memory");
}

TEST_F(Estimate, HidesLessLatencyAtLowOccupancy) {
  const KernelCounters waiting = {.path_cycles = 1320 * 100'000, .longest_path_cycles = 100'000};
  const double eight_resident = seconds(waiting);
  shape.shared_per_block = 200_KiB;
  EXPECT_NEAR(seconds(waiting) / eight_resident, 8, 0.01);
  EXPECT_EQ(of(waiting).bottleneck, "latency");
}

TEST_F(Estimate, MakesAllWarpsOfABlockWaitForAMissThatTheyShare) {
  shape.blocks = 1;
  KernelCounters loop = {
      .global_lines = 1000, .l2_read_lines = 1000, .path_memory_waits = 1000, .longest_path_memory_waits = 1000};
  const double one_warp = seconds(loop);
  loop.global_lines *= 8;
  EXPECT_EQ(seconds(loop), one_warp);
  loop.l2_read_lines /= 2;
  EXPECT_NEAR(seconds(loop) / one_warp, 0.5, 0.001);
}

TEST_F(Estimate, QueuesAtomicsOnOneLineHoweverManySmsThereAre) {
  const KernelCounters contended = {.busiest_line_atomics = 1'000'000};
  const double before = seconds(contended);
  gpu.sms *= 2;
  EXPECT_EQ(seconds(contended), before);
  EXPECT_EQ(of(contended).bottleneck, "contended atomics");
}

}  // namespace
}  // namespace gpuvp::tests
