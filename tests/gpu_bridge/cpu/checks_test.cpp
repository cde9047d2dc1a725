// Races, reads of memory that was never written, and barriers that some threads go round.

#include "tests/gpu_bridge/cpu/test_device.h"
#include "tests/support/errors.h"

namespace gpuvp::tests {
namespace {

/// %r8 is the address of the thread's own word in shared memory.
const std::string cells = ".shared .align 16 .u32 s[128]; mad.lo.u32 %r8, %t, 4, s;";

std::string read_neighbour(int distance) {
  return "xor.b32 %r7, %r8, " + std::to_string(4 * distance) + "; ld.shared.u32 %r0, [%r7]; add.u32 %r0, %r0, 1;";
}

class Checks : public testing::Test {
 protected:
  Checks() { device.checks = {.races = true, .uninitialized = true}; }

  /// What the checks say of two blocks of 128 threads.
  std::string finding(const std::string& code) {
    const bridge::LaunchResult result = device.launch(cells + code, {2}, {128});
    return result.fault ? result.fault->detail : "";
  }

  TestDevice device;
};

TEST_F(Checks, NameBothSidesOfARace) {
  EXPECT_EQ(finding(".loc 1 4 0 st.shared.u32 [%r8], %t; .loc 1 5 0 " + read_neighbour(32)),
            "block 0, thread 32 wrote 4 bytes at offset 128 of shared memory, in a race with thread 0, which read 4 "
            "bytes there at test.cu:5 with no __syncthreads() in between (test.cu:4)");
}

TEST_F(Checks, FindRacesOfEachKind) {
  const std::string filled = "st.shared.u32 [%r8], 0; bar.sync 0;";
  EXPECT_TRUE(contains(finding("st.shared.u32 [%r8], %t;" + read_neighbour(1)), "no __syncwarp() or"));
  EXPECT_TRUE(contains(finding("st.shared.u32 [s], %t;"), "thread 1 wrote 4 bytes"));
  EXPECT_TRUE(contains(finding(filled + read_neighbour(1) + "st.shared.u32 [%r8], %r0;"), "race"));
  EXPECT_TRUE(contains(finding(filled + "red.shared.add.u32 [s], 1; ld.shared.u32 %r0, [s];"), "atomically updated"));
  EXPECT_TRUE(contains(finding("st.shared.u32 [%r8], %t; bar.warp.sync -1;" + read_neighbour(64)), "race"));
  const std::string halves_meet = "and.b32 %r1, %t, 16; shl.b32 %r1, 0xFFFF, %r1; bar.warp.sync %r1;";
  EXPECT_TRUE(contains(finding("st.shared.u32 [%r8], %t;" + halves_meet + read_neighbour(16)), "race"));
  EXPECT_EQ(finding("st.shared.u32 [%r8], %t;" + halves_meet + read_neighbour(8)), "");
  const std::string last_writes = "bar.warp.sync -1; setp.eq.u32 %p0, %t, 127; @%p0 st.shared.u32 [s], 1;";
  EXPECT_TRUE(contains(finding(filled + "ld.shared.u32 %r0, [s];" + last_writes), "race"));
}

TEST_F(Checks, FindACounterThatIsZeroedWithNoBarrierBeforeItsAtomics) {
  const std::string zeroed = "setp.eq.u32 %p0, %t, 0; @%p0 st.shared.u32 [s], 0;";
  for (const std::string count :
       {"red.shared.add.u32 [s], 1;", "atom.shared.add.u32 %r0, [s], 1; st.u32 [%mine], %r0;"}) {
    EXPECT_TRUE(contains(finding(zeroed + count), "in a race with thread 0, which wrote"));
    EXPECT_EQ(finding(zeroed + "bar.sync 0;" + count), "");
  }
  EXPECT_TRUE(contains(finding(zeroed + "bar.warp.sync -1; red.shared.add.u32 [s], 1;"), "thread 32 atomically"));
}

TEST_F(Checks, AcceptWhatIsSynchronised) {
  EXPECT_EQ(finding("st.shared.u32 [%r8], %t; bar.sync 0;" + read_neighbour(64)), "");
  EXPECT_EQ(finding("st.shared.u32 [%r8], %t; bar.warp.sync -1;" + read_neighbour(5)), "");
  EXPECT_EQ(
      finding("st.shared.u32 [s], 1; bar.sync 0; red.shared.add.u32 [s], %t; bar.sync 0; ld.shared.u32 %r0, [s];"), "");
  EXPECT_EQ(finding("add.u32 %r0, %t, s; st.shared.u8 [%r0], %t;"), "");
  EXPECT_EQ(finding(R"(
      setp.ge.u32 %p0, %t, 64; @%p0 exit; setp.lt.u32 %p0, %t, 32; @%p0 bra CONSUME;
      st.shared.u32 [%r8], %t; bar.arrive 1, 64; exit;
      CONSUME: bar.sync 1, 64;)" +
                    read_neighbour(32)),
            "");
  EXPECT_EQ(finding(R"(
      st.shared.u32 [%r8], 0; bar.sync 0;
      SPIN: atom.shared.cas.b32 %r0, [s], 0, 1; setp.ne.u32 %p0, %r0, 0; @%p0 bra SPIN;
      ld.shared.u32 %r1, [s+4]; add.u32 %r1, %r1, 1; st.shared.u32 [s+4], %r1; atom.shared.exch.b32 %r2, [s], 0;)"),
            "");
}

TEST_F(Checks, FindReadsOfUnwrittenGlobalMemory) {
  const std::string use = ".loc 1 7 0 ld.u32 %r0, [%mine]; add.u32 %r0, %r0, 1; st.u32 [%mine], %r0;";
  device.backend->fill(TestDevice::buffer, std::byte{0}, {800});
  EXPECT_EQ(finding(use),
            "block 1, thread 72 read 4 bytes of uninitialized memory at 0x4000000320, offset 800 of a 4 MiB "
            "allocation: no copy, memset or kernel wrote it (test.cu:7)");
  EXPECT_TRUE(contains(finding("red.add.f32 [%out+4096], 1.0;"), "atomically updated 4 bytes of uninitialized"));
  EXPECT_TRUE(contains(finding("ld.u32 %r0, [%mine+8192]; st.u32 [%mine], %r0;"), "uninitialized"));
  device.backend->copy(TestDevice::buffer + 800, TestDevice::buffer + 1'000'000, {224});
  EXPECT_TRUE(contains(finding(use), "offset 800"));
  device.backend->copy(TestDevice::buffer + 800, TestDevice::buffer, {224});
  EXPECT_EQ(finding(use), "");
}

TEST_F(Checks, AcceptWhatKernelsWroteAndPaddingThatIsOnlyCopied) {
  device.declarations = ".global .u32 counter;";
  const std::string record = "mad.wide.u32 %d0, %i, 16, %out;";
  EXPECT_EQ(finding(record + "st.u8 [%d0], 1; st.u64 [%d0+8], 2; red.add.u32 [counter], 1;"), "");
  EXPECT_EQ(finding(record + "ld.v4.u32 {%r0, %r1, %r2, %r3}, [%d0]; st.v4.u32 [%d0+65536], {%r0, %r1, %r2, %r3};"),
            "");
  EXPECT_TRUE(contains(finding(record + "ld.u32 %r0, [%d0+4]; add.u32 %r0, %r0, 1; st.u32 [%d0], %r0;"), "offset 4"));
}

TEST_F(Checks, FindSharedMemoryThatOnlyAnotherBlockWrote) {
  EXPECT_EQ(
      finding("setp.eq.u32 %p0, %b, 0; @%p0 st.shared.u32 [%r8], 1; bar.sync 0; .loc 1 9 0 " + read_neighbour(1)),
      "block 1, thread 0 read 4 bytes of uninitialized shared memory at offset 4: no thread of its block wrote it "
      "(test.cu:9)");
}

TEST_F(Checks, AreOnlyThoseAskedFor) {
  const std::string racy = "st.shared.u32 [s], %t;", unwritten = read_neighbour(0);
  device.checks = {.uninitialized = true};
  EXPECT_EQ(finding(racy), "");
  device.checks = {.races = true};
  EXPECT_EQ(finding(unwritten), "");
}

TEST_F(Checks, AlwaysFindABarrierThatThreadsGoRound) {
  device.checks = {};
  const std::string some_wait = "setp.ge.u32 %p0, %t, 40; @%p0 bra ON; .loc 1 3 0 bar.sync 0; .loc 1 4 0 ";
  EXPECT_EQ(finding(some_wait + "ON: st.u32 [%mine], 1;"),
            "block 0, thread 0 waits at a barrier that not all threads reach: thread 40 went past it (test.cu:3)");
  EXPECT_EQ(finding(some_wait + "st.u32 [%mine], 1; ON: ret;"), "");
  // An early return, whose store the compiler has merged with the last one.
  EXPECT_EQ(finding("mov.u32 %r0, 0;" + some_wait + "ld.shared.u32 %r0, [%r8]; ON: st.u32 [%mine], %r0;"), "");
}

}  // namespace
}  // namespace gpuvp::tests
