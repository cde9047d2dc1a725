#include <fmt/core.h>

#include "tests/gpu_bridge/cpu/test_device.h"

namespace gpuvp::tests {
namespace {

using bridge::KernelCounters;

KernelCounters count(const std::string& body, bridge::Dim3 grid = {}, bridge::Dim3 block = {32}) {
  return TestDevice().run(body, grid, block);
}

KernelCounters load_with_stride(int bytes) {
  return count(fmt::format("mad.wide.u32 %d0, %t, {}, %out; ld.global.u32 %r0, [%d0];", bytes));
}

/// Gives `accesses` the address %r0 in shared memory, `stride` bytes after that of the lane before.
KernelCounters in_shared(int stride, const std::string& accesses) {
  return count(fmt::format(".shared .align 16 .b8 s[8192]; mad.lo.u32 %r0, %t, {}, s; {}", stride, accesses));
}

/// Adds up `rounds` words, `stride` bytes apart.
std::string summing_loop(int rounds, int stride, const std::string& pragma = {}) {
  return fmt::format(R"(
      mov.u32 %r0, 0; mov.u64 %d0, %mine;
      LOOP: {} ld.global.u32 %r1, [%d0]; add.u32 %r2, %r2, %r1; add.u64 %d0, %d0, {};
      add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, {}; @%p0 bra LOOP;)",
                     pragma, stride, rounds);
}

TEST(Counters, ShowCoalescing) {
  const KernelCounters dense = load_with_stride(4), sparse = load_with_stride(64), same = load_with_stride(0);
  EXPECT_EQ(std::tuple(dense.global_bytes, dense.global_sectors, dense.l2_read_lines), std::tuple(128, 4, 1));
  EXPECT_EQ(std::tuple(sparse.global_bytes, sparse.global_sectors, sparse.l2_read_lines), std::tuple(128, 32, 16));
  EXPECT_EQ(std::tuple(same.global_bytes, same.global_sectors, same.l2_read_lines), std::tuple(4, 1, 1));
  EXPECT_EQ(load_with_stride(128).global_passes, 32) << "the L1 cache has banks too";
  EXPECT_EQ(load_with_stride(132).global_passes, 8);

  EXPECT_EQ(count("st.u32 [%mine], 1;").l2_partial_write_lines, 0);
  EXPECT_EQ(count("mad.wide.u32 %d0, %t, 8, %out; st.u32 [%d0], 1;").l2_partial_write_lines, 2);
}

TEST(Counters, ShowBankConflicts) {
  for (const auto& [stride, passes] : {std::pair(0, 1), {4, 1}, {8, 2}, {128, 32}, {132, 1}})
    EXPECT_EQ(in_shared(stride, "ld.shared.u32 %r1, [%r0];").shared_passes, passes) << stride;
  const KernelCounters wide = in_shared(8, "ld.shared.u64 %d1, [%r0];");
  EXPECT_EQ(std::pair(wide.shared_passes, wide.shared_conflict_passes), std::pair(2UL, 0UL));
  EXPECT_EQ(in_shared(0, "red.shared.add.u32 [%r0], %t;").shared_passes, 32);
  EXPECT_EQ(in_shared(0, "red.shared.add.u32 [%r0], 1;").shared_passes, 1);
  EXPECT_GT(in_shared(0, "red.shared.add.f32 [%r0], 1.0;").shared_passes, 1000);
}

TEST(Counters, JoinNeighbouringSharedLoadsOnlyIfTheyAreAligned) {
  const std::string four =
      "ld.shared.u32 %r1, [%r0]; ld.shared.u32 %r2, [%r0+4]; ld.shared.u32 %r3, [%r0+8]; ld.shared.u32 %r4, [%r0+12];";
  EXPECT_EQ(in_shared(16, four).shared_requests, 1);
  EXPECT_EQ(in_shared(8, four).shared_requests, 2);
  EXPECT_EQ(in_shared(20, four).shared_requests, 4);
}

TEST(Counters, ShowDivergentConstantAndLocalAccesses) {
  TestDevice device;
  device.declarations = ".const .align 4 .b8 table[128];";
  EXPECT_EQ(device.run("mad.wide.u32 %d0, %t, 4, table; ld.const.u32 %r0, [%d0];").constant_passes, 32);
  const std::string array = ".local .align 4 .b8 array[128]; mov.u64 %d0, array;";
  EXPECT_EQ(count(array + "st.local.u32 [%d0], 1;").l2_write_sectors, 4);
  EXPECT_EQ(count(array + "mad.wide.u32 %d0, %t, 4, %d0; st.local.u32 [%d0], 1;").l2_write_sectors, 32);
}

TEST(Counters, ScaleASampleUpToTheGrid) {
  constexpr std::uint64_t blocks = 3001, warps = 4 * blocks;
  const KernelCounters counters = count("ld.u32 %r0, [%out+4000000]; st.u32 [%mine], %r0;", {blocks}, {128});
  EXPECT_EQ(counters.global_requests, 2 * warps);
  EXPECT_EQ(counters.l2_write_sectors, 4 * warps);
  EXPECT_NEAR(counters.l2_read_sectors, 128, 5) << "each SM misses once";
  EXPECT_NEAR(counters.footprint_lines, warps, 2);
}

TEST(Counters, CountDataThatAllBlocksShareOnce) {
  const KernelCounters counters = count("mad.wide.u32 %mine, %t, 4, %out;" + summing_loop(100, 128), {1000});
  EXPECT_EQ(counters.footprint_lines, 100);
  EXPECT_EQ(counters.footprint_bytes, 100 * 128);
}

TEST(Counters, MissTheL1CacheOnlyIfTheDataDoesNotFit) {
  const auto misses_in_two_sweeps = [](int lines) {
    return count("AGAIN:" + summing_loop(lines, 128) + "add.u32 %r5, %r5, 1; setp.lt.u32 %p1, %r5, 2; @%p1 bra AGAIN;")
        .l2_read_lines;
  };
  EXPECT_EQ(misses_in_two_sweeps(1000), 1000);
  EXPECT_EQ(misses_in_two_sweeps(4000), 8000);
}

TEST(Counters, GoOnAfterATraceIsFull) {
  const KernelCounters counters = count(summing_loop(3000, 512) + "st.u32 [%mine+2097152], %r2;", {4}, {1024});
  EXPECT_EQ(counters.global_sectors, 4 * 128 * 3001);
  EXPECT_EQ(counters.l2_write_sectors, 4 * 128);
}

TEST(Counters, IncludeAsynchronousCopies) {
  const KernelCounters counters = in_shared(4, "cp.async.ca.shared.global [%r0], [%mine], 4; cp.async.wait_all;");
  EXPECT_EQ(counters.l2_read_sectors, 4);
}

TEST(Counters, AreTheSameOnAnyNumberOfThreads) {
  const std::string scattered = summing_loop(20, 1024) + R"(
      mul.lo.u32 %r3, %i, 2654435761; shr.u32 %r3, %r3, 14; mad.wide.u32 %d1, %r3, 4, %out;
      ld.global.u32 %r4, [%d1]; red.global.add.u32 [%d1+2097152], %r4;)";
  const KernelCounters alone = TestDevice({.host_threads = 1}).run(scattered, {2000}, {64});
  EXPECT_GT(alone.l2_irregular_lines, 0);
  EXPECT_EQ(TestDevice({.host_threads = 5}).run(scattered, {2000}, {64}), alone);
}

TEST(Counters, ShowContendedAtomics) {
  EXPECT_EQ(count("red.add.u64 [%out], %d0;", {1000}).busiest_atomic_turns, 32'000);
  EXPECT_EQ(count("red.add.u32 [%out], %t;", {1000}).busiest_atomic_turns, 1000) << "one lane acts for its warp";
  EXPECT_GT(count("red.add.f32 [%out], 1.0;", {1000}).busiest_atomic_turns, 64'000);
  const KernelCounters spread = count("red.add.u32 [%mine], 1;", {1000});
  EXPECT_EQ(spread.global_atomics, 32'000);
  EXPECT_LE(spread.busiest_atomic_turns, 16);
}

TEST(Counters, ShowTheInstructionMixAndDivergence) {
  const KernelCounters counters = count(R"(
      setp.ne.u32 %p0, %t, 0; @%p0 bra END;
      mul.f32 %r0, %r1, %r1; add.f32 %r2, %r0, 1.0; add.f64 %d0, 1.0, 1.0; ex2.approx.ftz.f32 %r3, %r2;
      END: ret;)");
  EXPECT_EQ(counters.fp32_operations, 1) << "the product and the sum are fused";
  EXPECT_EQ(counters.fp64_operations, 1);
  EXPECT_EQ(counters.special_operations, 1);
  EXPECT_EQ(32 * counters.warp_instructions - counters.thread_instructions, 4 * 31);
  EXPECT_GT(count("div.u32 %r0, %t, %i;").machine_instructions, count("").machine_instructions + 15);
}

TEST(Counters, TellLoadsThatOverlapFromLoadsThatWait) {
  const std::string use = "add.u64 %d2, %d0, %d1; st.u64 [%out+512], %d2;";
  EXPECT_EQ(count("ld.u64 %d0, [%out]; ld.u64 %d1, [%out+128];" + use).longest_path_misses, 1);
  EXPECT_EQ(count("ld.u64 %d0, [%out]; add.u64 %d3, %d0, %out; ld.u64 %d1, [%d3+128];" + use, {3}).path_misses, 6);
  EXPECT_EQ(count("ld.u64 %d0, [%out]; st.u64 [%mine+1024], %d0; ld.u64 %d1, [%out+128];" + use, {}, {1}).path_misses,
            2)
      << "the store might go where the second load reads";
  EXPECT_EQ(count(summing_loop(400, 128, ".pragma \"nounroll\";")).path_misses, 400);
  EXPECT_NEAR(count(summing_loop(400, 128)).path_misses, 100, 1) << "the compiler unrolls it";
}

TEST(Counters, ShowHowBlocksDiffer) {
  const std::string spin = "L: mov.u64 %d0, %clock64; setp.lt.u64 %p0, %d0, %d1; @%p0 bra L;";
  const KernelCounters counters = count("mul.wide.u32 %d1, %b, 100000;" + spin, {2});
  EXPECT_NEAR(counters.longest_path_cycles, 100'000, 200);
  EXPECT_NEAR(counters.path_cycles_deviation, 50'000, 200);
}

}  // namespace
}  // namespace gpuvp::tests
