// Threads that part, meet and wait for each other, in a warp, a block and a grid.

#include <bit>

#include "tests/gpu_bridge/cpu/test_device.h"

namespace gpuvp::tests {
namespace {

using std::uint32_t;

TEST(Warps, MeetAgainAfterALoopWhateverTheOrderOfTheText) {
  TestDevice device;
  device.run(R"(
      bra LOOP;
    AFTER: activemask.b32 %r2; add.u32 %r2, %r2, %r1; st.u32 [%mine], %r2; ret;
    ODD: add.u32 %r1, %r1, 2; bra LOOP;
    LOOP: setp.ge.u32 %p0, %r0, %t; @%p0 bra AFTER;
      add.u32 %r0, %r0, 1; and.b32 %r3, %t, 1; setp.eq.u32 %p1, %r3, 1; @%p1 bra ODD;
      add.u32 %r1, %r1, 1; bra LOOP;)");
  EXPECT_EQ(device.words(32), words_of(32, [](uint32_t t) { return ~0U + t * (1 + t % 2); }));
}

TEST(Warps, BranchByIndex) {
  TestDevice device;
  device.run(R"(
      LIST: .branchtargets A, B, C; rem.u32 %r0, %t, 3; brx.idx %r0, LIST;
      A: add.u32 %r1, %r1, 1; B: add.u32 %r1, %r1, 1; C: st.u32 [%mine], %r1;)");
  EXPECT_EQ(device.words(32), words_of(32, [](uint32_t t) { return 2 - t % 3; }));
}

TEST(Warps, ShuffleWithinGroups) {
  TestDevice device;
  device.run("shfl.sync.down.b32 %r0|%p0, %t, 3, 0x181F, -1; @!%p0 add.u32 %r0, %r0, 100; st.u32 [%mine], %r0;");
  EXPECT_EQ(device.words(32), words_of(32, [](uint32_t t) { return t % 8 < 5 ? t + 3 : t + 100; }));
  device.run("shfl.sync.up.b32 %r0, %t, 2, 0x1000, -1; st.u32 [%mine], %r0;");
  EXPECT_EQ(device.words(32), words_of(32, [](uint32_t t) { return t % 16 < 2 ? t : t - 2; }));
  device.run("shfl.sync.idx.b32 %r0, %t, 5, 0x1C1F, -1; st.u32 [%mine], %r0;");
  EXPECT_EQ(device.words(32), words_of(32, [](uint32_t t) { return t / 4 * 4 + 1; }));
}

TEST(Warps, ShuffleFromDifferentInstructions) {
  TestDevice device;
  device.run(R"(
      setp.lt.u32 %p0, %t, 16; @%p0 bra LOW;
      shfl.sync.bfly.b32 %r0, 7, 16, 31, -1; bra DONE;
      LOW: shfl.sync.bfly.b32 %r0, %t, 16, 31, -1;
      DONE: st.u32 [%mine], %r0;)");
  EXPECT_EQ(device.words(32), words_of(32, [](uint32_t t) { return t < 16 ? 7 : t - 16; }));
}

TEST(Warps, VoteMatchAndReduceAmongThoseThatHaveNotExited) {
  TestDevice device;
  const std::string eight_left = "setp.ge.u32 %p0, %t, 8; @%p0 bra END; rem.u32 %r1, %t, 2; setp.eq.u32 %p1, %r1, 1;";
  const auto first_result = [&](const std::string& code) {
    device.run(eight_left + code + "st.u32 [%mine], %r0; END: ret;");
    return device.words(1)[0];
  };
  EXPECT_EQ(first_result("vote.sync.ballot.b32 %r0, !%p1, -1;"), 0x55);
  EXPECT_EQ(first_result("vote.sync.all.pred %p2, !%p0, -1; selp.u32 %r0, 1, 0, %p2;"), 1);
  EXPECT_EQ(first_result("vote.sync.uni.pred %p2, %p1, -1; selp.u32 %r0, 1, 0, %p2;"), 0);
  EXPECT_EQ(first_result("match.any.sync.b32 %r0, %r1, 0xFF;"), 0x55);
  EXPECT_EQ(first_result("redux.sync.add.u32 %r0, %t, 0xFF;"), 28);
}

TEST(Warps, EndASpinLockThatTheirOwnLanesContendFor) {
  TestDevice device;
  device.run(R"(
      SPIN: atom.cas.b32 %r0, [%out], 0, 1; setp.ne.u32 %p0, %r0, 0; @%p0 bra SPIN;
      ld.u32 %r1, [%out+4]; add.u32 %r1, %r1, 1; st.u32 [%out+4], %r1; membar.gl; atom.exch.b32 %r2, [%out], 0;)",
             {3}, {80});
  EXPECT_EQ(device.words(2), (Words{0, 240}));
}

TEST(Blocks, LetAWarpWaitForALaterOne) {
  TestDevice device;
  device.run(R"(
      .shared .u32 flag; setp.eq.u32 %p0, %t, 63; @%p0 st.volatile.shared.u32 [flag], 5;
      WAIT: ld.volatile.shared.u32 %r0, [flag]; setp.eq.u32 %p1, %r0, 0; @%p1 bra WAIT;
      st.u32 [%mine], %r0;)",
             {}, {64});
  EXPECT_EQ(device.words(64), Words(64, 5));
}

TEST(Blocks, ExchangeThroughDynamicSharedMemoryAtABarrier) {
  TestDevice device;
  device.declarations = ".extern .shared .align 4 .b8 staged[];";
  device.dynamic_shared = {400};
  device.run(R"(
      .shared .u8 other; setp.ge.u32 %p0, %t, 100; @%p0 exit;
      mad.lo.u32 %r0, %t, 4, staged; st.shared.u32 [%r0], %t; st.shared.u8 [other], 255; bar.sync 0;
      mad.lo.u32 %r0, %t, -4, staged+396; ld.shared.u32 %r1, [%r0]; st.u32 [%mine], %r1;)",
             {}, {200});
  EXPECT_EQ(device.words(100), words_of(100, [](uint32_t t) { return 99 - t; }));
}

TEST(Blocks, ReduceAtABarrier) {
  TestDevice device;
  device.run(R"(
      setp.lt.u32 %p0, %t, 40; bar.red.popc.u32 %r0, 0, %p0; bar.red.and.pred %p1, 0, %p0; bar.red.or.pred %p2, 0, !%p0;
      @%p1 add.u32 %r0, %r0, 100; @%p2 add.u32 %r0, %r0, 1000; st.u32 [%mine], %r0;)",
             {}, {70});
  EXPECT_EQ(device.words(70), Words(70, 1040));
}

TEST(Blocks, PassDataFromAProducerThatOnlyArrives) {
  TestDevice device;
  device.run(R"(
      .shared .u32 item; setp.lt.u32 %p0, %t, 32; @%p0 bra CONSUME; setp.lt.u32 %p0, %t, 64; @%p0 exit;
      st.shared.u32 [item], 9; bar.arrive 3, 64; exit;
      CONSUME: bar.sync 3, 64; ld.shared.u32 %r0, [item]; st.u32 [%mine], %r0;)",
             {}, {96});
  EXPECT_EQ(device.words(32), Words(32, 9));
}

TEST(Calls, RecurseAndGoThroughPointers) {
  TestDevice device;
  device.declarations = R"(
    .func (.param .b32 r) twice(.param .b32 n) { .reg .b32 %x; ld.param.b32 %x, [n]; add.u32 %x, %x, %x; st.param.b32 [r], %x; }
    .func (.param .b32 r) triangle(.param .b32 n) {
      .reg .b32 %x, %y; .reg .pred %p; .param .b32 a, b;
      ld.param.b32 %x, [n]; setp.eq.u32 %p, %x, 0; @%p bra DONE;
      sub.u32 %y, %x, 1; st.param.b32 [a], %y; call (b), triangle, (a); ld.param.b32 %y, [b];
      DONE: add.u32 %y, %y, %x; st.param.b32 [r], %y; ret;
    }
    .global .u64 functions[2] = {twice, triangle};)";
  device.run(R"(
      .param .b32 a, b; and.b32 %r0, %t, 1; mad.wide.u32 %d0, %r0, 8, functions; ld.global.u64 %d1, [%d0];
      P: .callprototype (.param .b32 _) _ (.param .b32 _);
      st.param.b32 [a], %t; call (b), %d1, (a), P; ld.param.b32 %r1, [b];
      activemask.b32 %r2; and.b32 %r1, %r1, %r2; st.u32 [%mine], %r1;)");
  EXPECT_EQ(device.words(32), words_of(32, [](uint32_t t) { return t % 2 == 0 ? 2 * t : t * (t + 1) / 2; }));
}

TEST(Calls, AllocateFromTheHeapUntilItIsFull) {
  TestDevice device;
  device.run(R"(
      .param .b64 size, block; st.param.b64 [size], 0x100000;
      AGAIN: call (block), malloc, (size); ld.param.b64 %d0, [block]; setp.ne.u64 %p0, %d0, 0;
      @%p0 st.u32 [%d0], 1; @%p0 red.add.u32 [%mine], 1; call free, (block);
      add.u32 %r0, %r0, 1; setp.lt.u32 %p1, %r0, 3; @%p1 bra AGAIN;)");
  EXPECT_EQ(device.words(32), words_of(32, [](uint32_t t) { return t < 8 ? 3 : 0; }));
}

TEST(Memory, ServesLanesThatPointIntoDifferentSpaces) {
  TestDevice device;
  device.declarations = ".const .u32 fixed = 3;";
  device.run(R"(
      .shared .u32 common; .local .u32 own; st.shared.u32 [common], 1; st.local.u32 [own], %t;
      cvta.shared.u64 %d0, common; rem.u32 %r0, %t, 3;
      setp.eq.u32 %p0, %r0, 1; @%p0 cvta.local.u64 %d0, own; setp.eq.u32 %p0, %r0, 2; @%p0 cvta.const.u64 %d0, fixed;
      ld.u32 %r1, [%d0]; st.u32 [%mine], %r1;)");
  EXPECT_EQ(device.words(32), words_of(32, [](uint32_t t) { return t % 3 == 1 ? t : 1 + t % 3; }));
}

TEST(Memory, IsSparse) {
  TestDevice device;
  constexpr bridge::DeviceAddress far = 0x80'0000'0000;
  device.backend->map(far, 80_GiB);
  device.backend->fill(far + 1, std::byte{0}, 79_GiB);
  device.run(
      "mad.wide.u32 %d0, %t, 0x90000000, 0x8000000000; st.u32 [%d0], %t; ld.u32 %r0, [%d0]; st.u32 [%mine], %r0;");
  EXPECT_EQ(device.words(32), words_of(32, [](uint32_t t) { return t; }));
}

/// Blocks of very different lengths, so that host threads finish them out of order.
const std::string uneven_delay = R"(
    mul.lo.u32 %r8, %b, 7919; rem.u32 %r8, %r8, 200;
    DELAY: sub.s32 %r8, %r8, 1; setp.gt.s32 %p8, %r8, 0; @%p8 bra DELAY;)";

TEST(Grids, AddFloatsInBlockOrderOnAnyNumberOfThreads) {
  float expected = 0;
  for (uint32_t index = 0; index < 600 * 64; ++index) expected += 1.0F / static_cast<float>(index + 1);
  const std::string code = uneven_delay + R"(
      add.u32 %r0, %i, 1; cvt.rn.f32.u32 %r0, %r0; rcp.rn.f32 %r0, %r0; atom.global.add.f32 %r1, [%out], %r0;)";
  const bridge::KernelCounters alone = TestDevice({.host_threads = 1}).run(code, {600}, {64});
  for (const unsigned threads : {1, 2, 7}) {
    TestDevice device({.host_threads = threads});
    EXPECT_EQ(device.run(code, {600}, {64}), alone);
    EXPECT_EQ(std::bit_cast<float>(device.words(1)[0]), expected);
  }
}

TEST(Grids, HandOutTicketsInBlockOrder) {
  TestDevice device({.host_threads = 5});
  device.run(uneven_delay + "atom.add.u32 %r0, [%out+1000000], 1; st.u32 [%mine], %r0;", {600});
  EXPECT_EQ(device.words(600 * 32), words_of(600 * 32, [](uint32_t index) { return index; }));
}

TEST(Grids, ShowABlockItsOwnReductions) {
  TestDevice device({.host_threads = 5});
  device.run(uneven_delay + "red.add.u32 [%mine], 2; ld.u32 %r0, [%mine]; add.u32 %r0, %r0, 1; st.u32 [%mine], %r0;",
             {600});
  EXPECT_EQ(device.words(600 * 32), Words(600 * 32, 3));
}

TEST(Grids, LetEachBlockWaitForTheOneBefore) {
  TestDevice device({.host_threads = 5});
  device.run(uneven_delay + R"(
      WAIT: ld.volatile.u32 %r0, [%out]; setp.ne.u32 %p0, %r0, %b; @%p0 bra WAIT;
      add.u32 %r0, %r0, 1; st.volatile.u32 [%out], %r0;)",
             {600});
  EXPECT_EQ(device.words(1)[0], 600);
}

/// Waits until all blocks have come here as often as this one, which %r9 counts.
std::string meet_all_blocks(const std::string& label) {
  return R"(bar.sync 0; mov.u32 %r7, %nctaid.x; add.u32 %r9, %r9, %r7; setp.ne.u32 %p9, %t, 0; @%p9 bra )" + label +
         "_MET; red.add.u32 [%out+1000000], 1;" + label +
         ": ld.volatile.u32 %r7, [%out+1000000]; setp.lt.u32 %p9, %r7, %r9; @%p9 bra " + label + ";" + label +
         "_MET: bar.sync 0;";
}

TEST(Grids, LetAllBlocksMeetInACooperativeLaunch) {
  constexpr uint32_t blocks = 50, threads = 64, rounds = 4;
  const std::string code = "st.u32 [%mine], %i; ROUND:" + uneven_delay + meet_all_blocks("WRITTEN") + R"(
      add.u32 %r0, %i, 64; rem.u32 %r0, %r0, 3200; mad.wide.u32 %d0, %r0, 4, %out; ld.u32 %r0, [%d0];)" +
                           meet_all_blocks("READ") + R"(
      st.u32 [%mine], %r0; add.u32 %r1, %r1, 1; setp.lt.u32 %p0, %r1, 4; @%p0 bra ROUND;)";
  std::vector<bridge::KernelCounters> counters;
  for (const unsigned host_threads : {1, 5}) {
    TestDevice device({.host_threads = host_threads});
    device.cooperative = true;
    counters.push_back(device.run(code, {blocks}, {threads}));
    EXPECT_EQ(device.words(3200), words_of(3200, [](uint32_t index) { return (index + rounds * threads) % 3200; }));
  }
  EXPECT_EQ(counters[0], counters[1]);
}

TEST(Grids, EndACooperativeLaunchThatWaitsForABlockWhichHasLeft) {
  TestDevice device;
  device.cooperative = true;
  device.watchdog = 100'000;
  const auto result = device.launch("setp.eq.u32 %p0, %b, 0; @%p0 exit;" + meet_all_blocks("WAIT"), {100});
  ASSERT_TRUE(result.fault);
  EXPECT_TRUE(result.fault->detail.starts_with("block 1, thread 0 was still waiting")) << result.fault->detail;
}

TEST(Grids, NameTheLineOfAWaitWithTwoWaysBack) {
  TestDevice device;
  device.cooperative = true;
  device.watchdog = 1000;
  const auto result = device.launch(R"(
    .loc 1 4 0 L: ld.volatile.u32 %r0, [%out]; setp.eq.u32 %p0, %r0, 0; @%p0 bra L;
    setp.eq.u32 %p0, %r0, 1; @%p0 bra L;)",
                                    {4});
  ASSERT_TRUE(result.fault);
  EXPECT_TRUE(result.fault->detail.ends_with("the watchdog's time was up (test.cu:4)")) << result.fault->detail;
}

TEST(Grids, LeaveNothingOfOneBlockToTheNext) {
  TestDevice device({.host_threads = 1});
  device.run(R"(
      .shared .u32 common; .local .u32 own; ld.shared.u32 %r1, [common]; ld.local.u32 %r2, [own];
      add.u32 %r1, %r1, %r2; add.u32 %r1, %r1, %r3; st.u32 [%mine], %r1;
      st.shared.u32 [common], 1; st.local.u32 [own], 1; mov.u32 %r3, 1;)",
             {2});
  EXPECT_EQ(device.words(64), Words(64, 0));
}

TEST(Blocks, LetAWarpWaitInALoopWithAFence) {
  TestDevice device;
  device.run(R"(
      setp.lt.u32 %p0, %t, 32; @%p0 bra wait;
      st.u32 [%out+256], 7; ret;
    wait:
      membar.gl; ld.u32 %r0, [%out+256]; setp.eq.u32 %p1, %r0, 0; @%p1 bra wait;
      st.u32 [%mine], %r0;)",
             {}, {64});
  EXPECT_EQ(device.words(32), Words(32, 7));
}

}  // namespace
}  // namespace gpuvp::tests
