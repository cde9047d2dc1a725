// What a kernel says, and how it fails.

#include <thread>

#include "base/random.h"
#include "tests/gpu_bridge/cpu/test_device.h"
#include "tests/support/errors.h"

namespace gpuvp::tests {
namespace {

using bridge::KernelFault;
using Kind = KernelFault::Kind;

void expect_fault(const bridge::LaunchResult& result, Kind kind, std::string_view part) {
  ASSERT_TRUE(result.fault);
  EXPECT_EQ(result.fault->kind, kind);
  EXPECT_TRUE(contains(result.fault->detail, part));
}

std::string text_variable(const std::string& name, std::string_view text) {
  std::string declaration = ".global .b8 " + name + "[] = {";
  for (const char character : text) declaration += std::to_string(character) + ", ";
  return declaration + "0};\n";
}

TEST(Faults, NameTheThreadTheAllocationAndTheLine) {
  const bridge::LaunchResult result =
      TestDevice().launch(".loc 1 18 3\n ld.global.u32 %r0, [%mine+4194180];", {2, 2}, {16, 2});
  ASSERT_TRUE(result.fault);
  EXPECT_EQ(result.fault->kind, Kind::illegal_address);
  EXPECT_EQ(result.fault->detail,
            "block (1,0), thread (15,0) read 4 bytes at 0x4000400000, just past a 4 MiB allocation (test.cu:18)");
}

TEST(Faults, InALibraryNameTheLineThatCalledIt) {
  TestDevice device;
  device.declarations =
      ".file 2 \"/usr/local/cuda/include/a.h\" .func inner() { trap; } .func outer() { .loc 2 5 0 call inner; }";
  expect_fault(device.launch(".loc 1 9 0 call outer;"), Kind::trap, "(test.cu:9)");
}

TEST(Faults, SayWhereAStrayAddressIs) {
  TestDevice device;
  device.declarations = ".const .u32 fixed; .global .align 8 .b8 odd[12]; .extern .shared .u32 unsized[];";
  device.backend->map(TestDevice::buffer + 0x8000000, {4000});
  const auto expect_illegal = [&](const std::string& code, std::string_view part) {
    expect_fault(device.launch(code), Kind::illegal_address, part);
  };
  expect_illegal("st.u8 [%out-1], 0;", "thread 0 wrote 1 byte at 0x3fffffffff, 1 B before a 4 MiB allocation");
  expect_illegal("red.add.u32 [8], 1;", "atomically updated 4 bytes at 0x8, a null pointer");
  expect_illegal("ld.u32 %r0, [0x400000];", "as a host pointer would be");
  expect_illegal("ld.u32 %r0, [%out-0x10000000];", "as a host pointer would be");
  expect_illegal("ld.global.u64 %d0, [odd+8];", "across the end of the 12 B of odd");
  expect_illegal("ld.u32 %r0, [%out+0x8000FA0];", "just past an allocation of 4000 B");
  expect_illegal("st.shared.u32 [unsized], 1;", "the third value in <<<...>>>");
  expect_illegal("cvta.const.u64 %d0, fixed; st.u32 [%d0], 1;", "in fixed, which is constant");
  expect_illegal(".shared .u32 s[8]; mad.lo.u32 %r0, %t, 4, s; st.shared.u32 [%r0], 1;",
                 "thread 8 wrote 4 bytes at offset 32 of its block's shared memory, which has 32 B");
  expect_illegal(".shared .u32 s; cvta.shared.u64 %d0, s; st.u32 [%d0-4], 1;",
                 "offset -4 of its block's shared memory");
  expect_illegal(".local .u32 l[2]; ld.local.u32 %r0, [l+8];", "offset 8 of its local memory");
  expect_illegal("call %out;", "not the address of a device function");
  expect_illegal(".param .b64 p; st.param.b64 [p], %out; call free, (p);", "which no malloc in a kernel gave");
}

TEST(Faults, CatchMisalignedAccesses) {
  TestDevice device;
  expect_fault(device.launch("ld.v2.u32 {%r0, %r1}, [%mine];"), Kind::misaligned_address,
               "thread 1 read 8 bytes at 0x4000000004, which is not a multiple of 8");
  expect_fault(device.launch(".shared .u32 s[8]; st.shared.u32 [s+2], 1;"), Kind::misaligned_address, "offset 2");
}

TEST(Faults, ReportTheLowestBlockWithTheOutputBeforeIt) {
  for (const unsigned threads : {1, 6}) {
    TestDevice device({.host_threads = threads});
    device.declarations = text_variable("dot", ".");
    const bridge::LaunchResult result = device.launch(R"(
        .param .b64 format, values; st.param.b64 [format], dot; call vprintf, (format, values);
        setp.gt.u32 %p0, %b, 300; @%p0 trap; setp.eq.u32 %p0, %b, 300; selp.u32 %r0, 100000, 50, %p0;
        DELAY: sub.u32 %r0, %r0, 1; setp.ne.u32 %p1, %r0, 0; @%p1 bra DELAY; @%p0 trap;)",
                                                      {1000}, {1});
    expect_fault(result, Kind::trap, "block 300, thread 0");
    EXPECT_EQ(result.standard_output, std::string(301, '.'));
  }
}

TEST(Faults, FindWaitsThatCanNeverEnd) {
  TestDevice device;
  expect_fault(device.launch("shr.u32 %r0, %t, 5; bar.sync %r0;", {}, {64}), Kind::other, "can never complete");
  expect_fault(device.launch("bar.sync 1, 96;", {}, {64}), Kind::other, "waits at barrier 1");
  expect_fault(device.launch("setp.gt.u32 %p0, %t, 3; @%p0 bar.warp.sync -1; bar.sync 0;"), Kind::other,
               "thread 4 waits for the lanes of mask 0xffffffff");
}

TEST(Faults, StopEndlessRecursion) {
  TestDevice device;
  device.declarations = ".func again() { call again; }";
  expect_fault(device.launch("call again;"), Kind::illegal_address, "overflowed its stack");
}

TEST(Faults, NameWhatIsUnsupportedOnlyOnceItIsReached) {
  TestDevice device;
  device.run("setp.eq.u32 %p0, %t, 99; @%p0 tex.1d.v4.f32.s32 {%r0, %r1, %r2, %r3}, [%d0, {%t}];");
  expect_fault(
      device.launch(".loc 1 7 0\n wgmma.fence.sync.aligned;"), Kind::unsupported,
      "\"wgmma.fence.sync.aligned\", which the cpu back end cannot run: the instruction is not supported (test.cu:7)");
  expect_fault(device.launch("add.wrongly.u32 %r0, 1, 2;"), Kind::unsupported, ".wrongly is not supported");
  expect_fault(device.launch("mov.u32 %r0, %pm0;"), Kind::unsupported, "%pm0 is not defined");
  expect_fault(device.launch("call cudaLaunchDeviceV2;"), Kind::unsupported,
               "function cudaLaunchDeviceV2 is not supported");
}

TEST(Faults, AreAllThatScrambledCodeCauses) {
  constexpr std::array opcodes = {"add",  "mad.wide", "mul.hi", "setp.lt", "selp",     "cvt",          "mov",
                                  "ld",   "ld.param", "st.v2",  "bra",     "atom.cas", "shfl.sync.up", "bar.red.or",
                                  "call", "set.eq",   "bfe",    "fma",     "shr",      "ret"};
  constexpr std::array types = {"", ".pred", ".u8", ".s16", ".u32", ".s64", ".f16", ".f16x2", ".f32", ".f64"};
  constexpr std::array operands = {"%p0", "%h0",     "%r0",   "%d0",        "%t", "-1",
                                   "1.5", "[%mine]", "[out]", "{%r0, %d1}", "L",  "()"};
  RandomStream random(1, "scrambled");
  const auto any = [&](const auto& choices) -> std::string { return choices[random.below(choices.size())]; };
  int ran = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string code = "L: " + any(opcodes);
    for (std::uint64_t count = 1 + random.below(2); count > 0; --count) code += any(types);
    code += " " + any(operands);
    for (std::uint64_t count = random.below(5); count > 0; --count) code += ", " + any(operands);
    TestDevice device({.host_threads = 1});
    device.watchdog = 100;
    ran += device.launch(code + ";").fault ? 0 : 1;
  }
  EXPECT_GT(ran, 30);
}

TEST(Watchdog, EndsAnEndlessGridAfterOneBlock) {
  TestDevice device({.host_threads = 3});
  const bridge::LaunchResult result = device.launch("L: bra L;", {INT32_MAX, 65535}, {1024});
  expect_fault(result, Kind::watchdog, "block (0,0), thread 0 was still running");
  EXPECT_EQ(std::get<bridge::KernelCounters>(result.cost).warp_instructions, device.watchdog + 1);
}

TEST(Watchdog, CountsEachBlockAlone) {
  TestDevice device;
  device.watchdog = 10;
  EXPECT_EQ(device.run("ret;", {5000}).warp_instructions, 5000 * 7);
}

/// The instruction count of a launch that `code` makes wait for ever, which must be found long before the watchdog.
std::uint64_t instructions_until_found(const std::string& code, bridge::Dim3 block, unsigned host_threads = 1) {
  TestDevice device({.host_threads = host_threads});
  device.watchdog = 20'000'000;
  const bridge::LaunchResult result = device.launch(code, {8}, block);
  expect_fault(result, Kind::watchdog, "in a loop in which nothing changes (test.cu:5)");
  return std::get<bridge::KernelCounters>(result.cost).warp_instructions;
}

TEST(Watchdog, IsNotWaitedForByABlockThatRepeatsItself) {
  const std::string lock = ".loc 1 5 0 L: atom.cas.b32 %r0, [%out], 0, 1; setp.ne.u32 %p0, %r0, 0; @%p0 bra L;";
  instructions_until_found(lock + ".loc 1 6 0 bar.sync 0;", {1024});
  instructions_until_found(
      ".loc 1 5 0 L: bar.sync 0; ld.volatile.u32 %r0, [%out]; setp.eq.u32 %p0, %r0, 0; @%p0 bra L;", {64});

  const std::string in_shared = R"(
    .shared .u32 lock; setp.lt.u32 %p0, %b, 3; @%p0 exit;
    .loc 1 5 0 L: atom.shared.exch.b32 %r0, [lock], 1; nanosleep.u32 20; setp.ne.u32 %p0, %r0, 0; @%p0 bra L;)";
  EXPECT_EQ(instructions_until_found(in_shared, {2}, 1), instructions_until_found(in_shared, {2}, 4));
}

TEST(Watchdog, SparesALongWaitThatGetsOnInRegistersInMemoryOrByTheClock) {
  TestDevice device;
  device.watchdog = 100'000'000;
  // After each poll, the barrier ends the warp's turn, and the last step leaves no trace of what was seen.
  const auto run_until = [&](const std::string& condition) {
    device.run("L: membar.gl; bar.sync 0;" + condition + "@%p0 bra L;", {}, {1});
  };
  run_until("add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 70000;");
  run_until("atom.add.u32 %r0, [%out], 1; setp.lt.u32 %p0, %r0, 70000; ld.volatile.u32 %r1, [%out+4];");
  run_until("mov.u32 %r0, %clock; setp.lt.u32 %p0, %r0, 100000000; ld.volatile.u32 %r1, [%out+4];");
}

TEST(Launch, IsInterruptedByTheStopFlag) {
  std::atomic<bool> stop = false;
  TestDevice device({.host_threads = 3, .stop = &stop});
  device.watchdog = UINT64_MAX;
  const std::jthread user([&] {
    std::this_thread::sleep_for(20ms);
    stop = true;
  });
  EXPECT_THROW(device.launch("L: ld.volatile.u32 %r0, [%out]; bra L;", {100}), Interrupted);
}

TEST(Launch, RefusesWhatNoGpuCouldRun) {
  TestDevice device;
  EXPECT_THROW(device.launch("ret;", {}, {1024, 2}), bridge::RequestError);
  EXPECT_THROW(device.launch("ret;", {0}), bridge::RequestError);
  EXPECT_THROW(device.launch(".local .b8 huge[600000];"), bridge::RequestError);
  EXPECT_THROW(device.backend->launch({.module = bridge::ModuleId{9}}), bridge::RequestError);
  const auto load_machine_code = [&] { device.backend->load({make_fatbin("ELF", 2)}, TestDevice::buffer + (1 << 30)); };
  EXPECT_TRUE(contains(message_of<bridge::RequestError>(load_machine_code), "gpuvp cc -O2 FILE.cu"));
}

TEST(Output, IsFormattedAsCudaDoes) {
  TestDevice device;
  device.declarations = text_variable("format", "%d|%-6.2f|%llx|%.2s|%*c|%p|%%|%q\n") + text_variable("word", "cuda");
  const bridge::LaunchResult result = device.launch(R"(
      .local .align 8 .b8 values[48]; .param .b64 a, b; sub.u32 %r0, %t, 1;
      st.local.u32 [values], %r0; st.local.f64 [values+8], 2.5; st.local.u64 [values+16], -1;
      st.local.u64 [values+24], word; st.local.v2.u32 [values+32], {3, 65}; st.local.u64 [values+40], %out;
      cvta.local.u64 %d0, values; st.param.b64 [a], format; st.param.b64 [b], %d0; call vprintf, (a, b);)",
                                                    {}, {2});
  EXPECT_EQ(result.standard_output,
            "-1|2.50  |ffffffffffffffff|cu|  A|0x4000000000|%|%q\n"
            "0|2.50  |ffffffffffffffff|cu|  A|0x4000000000|%|%q\n");
}

TEST(Output, OfAnAssertionIsCudas) {
  TestDevice device;
  device.declarations =
      text_variable("test", "i < n") + text_variable("file", "a.cu") + text_variable("where", "void k()");
  const bridge::LaunchResult result = device.launch(R"(
      .param .b64 a, b, c, d, e; setp.lt.u32 %p0, %i, 63; @%p0 exit;
      st.param.b64 [a], test; st.param.b64 [b], file; st.param.b32 [c], 12; st.param.b64 [d], where;
      call __assertfail, (a, b, c, d, e);)",
                                                    {2});
  expect_fault(result, Kind::assertion, "block 1, thread 31 failed the assertion `i < n`");
  EXPECT_EQ(result.standard_error, "a.cu:12: void k(): block: [1,0,0], thread: [31,0,0] Assertion `i < n` failed.\n");
}

}  // namespace
}  // namespace gpuvp::tests
