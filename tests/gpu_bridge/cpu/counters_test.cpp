#include "tests/gpu_bridge/cpu/test_device.h"

namespace gpuvp::tests {
namespace {

using bridge::KernelCounters;

KernelCounters load_with_stride(int bytes) {
  return TestDevice().run("mad.wide.u32 %d0, %t, " + std::to_string(bytes) + ", %out; ld.global.u32 %r0, [%d0];");
}

TEST(Counters, ShowCoalescing) {
  const KernelCounters dense = load_with_stride(4), sparse = load_with_stride(64), same = load_with_stride(0);
  EXPECT_EQ(dense.global_bytes, 128);
  EXPECT_EQ(std::pair(dense.global_lines, dense.global_sectors), std::pair(1UL, 4UL));
  EXPECT_EQ(std::pair(sparse.global_lines, sparse.global_sectors), std::pair(16UL, 32UL));
  EXPECT_EQ(std::pair(same.global_lines, same.global_sectors), std::pair(1UL, 1UL));

  const KernelCounters alternating =
      TestDevice().run("and.b32 %r0, %t, 1; mad.wide.u32 %d0, %r0, 4096, %out; st.u32 [%d0], 1;");
  EXPECT_EQ(std::pair(alternating.l2_write_lines, alternating.l2_write_sectors), std::pair(2UL, 2UL));
}

TEST(Counters, ShowReuseWithinABlockAndInTheGrid) {
  const KernelCounters counters = TestDevice().run("ld.u32 %r0, [%out]; st.u32 [%mine+4096], %r0;", {10}, {128});
  EXPECT_EQ(counters.global_requests, 80);
  EXPECT_EQ(counters.l2_read_sectors, 10);
  EXPECT_EQ(counters.sectors_read, 1);
  EXPECT_EQ(counters.sectors_written, 160);
  EXPECT_EQ(counters.sectors_touched, 161);
}

TEST(Counters, ShowBankConflicts) {
  const auto passes = [](int stride, const std::string& load) {
    return TestDevice()
        .run(".shared .align 8 .b8 s[8192]; mad.lo.u32 %r0, %t, " + std::to_string(stride) + ", s;" + load + ", [%r0];")
        .shared_passes;
  };
  EXPECT_EQ(passes(0, "ld.shared.u32 %r1"), 1);
  EXPECT_EQ(passes(4, "ld.shared.u32 %r1"), 1);
  EXPECT_EQ(passes(8, "ld.shared.u32 %r1"), 2);
  EXPECT_EQ(passes(128, "ld.shared.u32 %r1"), 32);
  EXPECT_EQ(passes(132, "ld.shared.u32 %r1"), 1);
  EXPECT_EQ(passes(8, "ld.shared.u64 %d1"), 2);
}

TEST(Counters, ShowContendedAtomics) {
  EXPECT_EQ(TestDevice().run("red.add.f32 [%out], 1.0;", {10}).busiest_line_atomics, 320);
  EXPECT_EQ(TestDevice().run("red.add.u32 [%out], 1;", {10}).busiest_line_atomics, 10);
  const KernelCounters spread = TestDevice().run("red.add.u32 [%mine], 1;", {10});
  EXPECT_EQ(spread.global_atomics, 320);
  EXPECT_EQ(spread.busiest_line_atomics, 32);
}

TEST(Counters, ShowTheInstructionMixAndDivergence) {
  const KernelCounters counters = TestDevice().run(R"(
      setp.ne.u32 %p0, %t, 0; @%p0 bra END; add.f32 %r0, 1.0, 1.0; add.f64 %d0, 1.0, 1.0; sin.approx.f32 %r0, %r0; END: ret;)");
  EXPECT_EQ(counters.fp32_operations, 1);
  EXPECT_EQ(counters.fp64_operations, 1);
  EXPECT_EQ(counters.special_operations, 1);
  EXPECT_EQ(32 * counters.warp_instructions - counters.thread_instructions, 3 * 31);
}

TEST(Counters, TellLoadsThatOverlapFromLoadsThatDependOnEachOther) {
  EXPECT_EQ(TestDevice().run("ld.u64 %d0, [%out]; ld.u64 %d1, [%out+8];").longest_path_memory_waits, 1);
  const KernelCounters chased = TestDevice().run("ld.u64 %d0, [%out]; add.u64 %d0, %d0, %out; ld.u64 %d1, [%d0];", {3});
  EXPECT_EQ(chased.longest_path_memory_waits, 2);
  EXPECT_EQ(chased.path_memory_waits, 6);
}

TEST(Counters, HoldTheTimeThatAKernelSpinsOnTheClock) {
  const KernelCounters counters =
      TestDevice().run("L: mov.u64 %d0, %clock64; setp.lt.u64 %p0, %d0, 100000; @%p0 bra L;");
  EXPECT_NEAR(counters.longest_path_cycles, 100000, 100);
}

}  // namespace
}  // namespace gpuvp::tests
