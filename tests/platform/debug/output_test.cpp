// What a run tells without GDB: backtraces, and the files of --emit.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <sstream>

#include "platform/debug/emit/bus_log.h"
#include "platform/debug/emit/waveforms.h"
#include "tests/platform/debug/debuggee.h"
#include "tests/support/errors.h"
#include "tests/support/workspace.h"

namespace gpuvp::tests {
namespace {

std::string cause_of(const std::string& name) {
  const Workspace workspace;
  workspace.run_program(debuggee, {name});
  return workspace.summary().text("/tenants/main/cause");
}

TEST(Backtrace, HasFunctionsFilesAndLinesButNoFolders) {
  const std::string cause = cause_of("crash");
  EXPECT_TRUE(contains(cause, fmt::format("null pointer\n  in store ({})\n  called from store_and_count ({})\n"
                                          "  called from crash ({})\n",
                                          line_of("bad store"), line_of("inlined call"), line_of("outer call"))));
  EXPECT_TRUE(contains(cause, "called from main (debuggee.cpp:"));
  EXPECT_EQ(cause.find('/'), std::string::npos);
}

TEST(Backtrace, LeadsThroughTheLibrariesToTheUsersLine) {
  EXPECT_TRUE(contains(cause_of("failed_assertion"), fmt::format("called from check ({})", line_of("assertion"))));
  EXPECT_TRUE(contains(cause_of("uncaught"), fmt::format("called from uncaught ({})", line_of("throw"))));
  EXPECT_TRUE(
      contains(cause_of("null_call"),
               fmt::format("in 0x0\n  called from null_call ({})\n  called from run_case", line_of("null call"))));
  EXPECT_TRUE(contains(cause_of("overflow"), fmt::format("recurse ({}), repeatedly", line_of("recursion"))));
  EXPECT_EQ(occurrences(cause_of("deadlock"), fmt::format("called from take_both ({})", line_of("second lock"))), 2);
}

TEST(Backtrace, NamesFunctionsWithoutDebugInformation) {
  const Workspace workspace;
  workspace.write("crash.c", "void f(int* p) { *p = 1; }\nint main() { f(0); }\n");
  ASSERT_EQ(workspace.gpuvp({"cc", "-o", "crash", "crash.c"}).exit_code, 0);
  EXPECT_TRUE(contains(workspace.gpuvp({"run", "crash"}).err, "\n  in f\n  called from main\n"));
  ASSERT_EQ(workspace.execute({"aarch64-linux-gnu-strip", "crash"}).exit_code, 0);
  EXPECT_TRUE(contains(workspace.gpuvp({"run", "crash"}).err, "null pointer\n  in 0x"));
}

/// The JSON pointer of a function's entry in the profile of the tenant "main".
std::string entry_of(const Json& profile, const std::string& function) {
  for (std::size_t index = 0;; ++index) {
    std::string entry = fmt::format("/tenants/main/functions/{}", index);
    if (profile.text(entry + "/name") == function) return entry;
  }
}

double sum_of(const Json& profile, const std::string& key) {
  double sum = 0;
  for (std::size_t index = 0; index < profile.size("/tenants/main/functions"); ++index)
    sum += profile.number(fmt::format("/tenants/main/functions/{}/{}", index, key));
  return sum;
}

TEST(Profile, CountsEveryInstructionAndAllTheTime) {
  const Workspace workspace;
  workspace.run_program(debuggee, {"parts"}, {"--emit", "profile", "--set", "cpu.clock=1GHz"});
  const Json profile(workspace.read("gpuvp-results/profile.json"));
  // A hundred calls, each with two instructions around its loop.
  EXPECT_EQ(profile.number(entry_of(profile, "long_part") + "/instructions"), 100 * 3002);
  EXPECT_EQ(profile.number(entry_of(profile, "short_part") + "/instructions"), 100 * 1002);
  EXPECT_NEAR(profile.number(entry_of(profile, "long_part") + "/seconds/executing"), 300.2e-6, 1e-10);
  EXPECT_NEAR(profile.number(entry_of(profile, "getppid") + "/seconds/system"), 100 * 200e-9, 1e-10);
  EXPECT_NEAR(profile.number("/tenants/main/functions/0/seconds/blocked"), 3e-3, 1e-6);
  EXPECT_EQ(sum_of(profile, "instructions"), workspace.summary().number("/tenants/main/instructions"));
  EXPECT_NEAR(sum_of(profile, "seconds/total"), workspace.summary().number("/simulated_seconds"), 1e-12);
  EXPECT_TRUE(contains(workspace.read("gpuvp-results/profile.txt"), "300200  long_part\n"));
}

TEST(Profile, KeepsTheKeysOfVersion1) {
  const Workspace workspace;
  workspace.run_program(debuggee, {"parts"}, {"--emit", "profile"});
  const Json profile(workspace.read("gpuvp-results/profile.json"));
  const Json old(read_file(source_path("tests/platform/debug/version1/profile.json"), 1_MiB));
  for (const std::string& pointer : old.leaves()) EXPECT_TRUE(profile.has(pointer)) << pointer;
}

TEST(Emit, ChangesNoResultAndRepeatsItself) {
  const std::string scenario = fmt::format(
      "cpu: {{cores: 2}}\ntenants: {{a: {{program: $SOURCE/{0}, args: [race]}}, b: {{program: $SOURCE/{0}, args: "
      "[race]}}}}",
      debuggee);
  for (const char* setting : {"cpu.caches=false", "cpu.caches=true"}) {
    const Workspace plain, first, second;
    plain.run_scenario(scenario, {"--set", setting});
    first.run_scenario(scenario, {"--set", setting, "--emit", "vcd,bus,profile"});
    second.run_scenario(scenario, {"--set", setting, "--emit", "profile,bus", "--emit", "vcd"});
    for (const std::string file : {"summary.json", "timeline.json", "a.stdout"})
      EXPECT_EQ(first.read("gpuvp-results/" + file), plain.read("gpuvp-results/" + file)) << setting;
    for (const std::string file : {"profile.json", "profile.txt", "bus.csv", "waveforms.vcd"})
      EXPECT_EQ(first.read("gpuvp-results/" + file), second.read("gpuvp-results/" + file)) << setting;
    EXPECT_TRUE(contains(first.read("gpuvp-results/profile.txt"), "Tenant \"b\""));
  }
}

TEST(Emit, TheBusLogHasLoadsAndStoresOnlyWithoutDmi) {
  const Workspace workspace;
  workspace.run_program(debuggee, {"sequence"}, {"--emit", "bus"});
  const std::string log = workspace.read("gpuvp-results/bus.csv");
  EXPECT_TRUE(log.starts_with("time_ns,initiator,target,command,address,bytes,data,latency_ns,response\n"));
  EXPECT_TRUE(contains(log, "\n0.000,core_0,interrupts,write,0x20000000100,8,0x1,0.000,ok\n"));
  EXPECT_EQ(occurrences(log, ",memory,"), 0);
  workspace.run_program(debuggee, {"sequence"}, {"--emit", "bus", "--set", "cpu.dmi=false"});
  EXPECT_GT(occurrences(workspace.read("gpuvp-results/bus.csv"), ",core_0,memory,read,"), 1000);
}

/// How often a wire of the dump went high, and for how many seconds in all.
std::pair<int, double> pulses_of(const std::string& dump, const std::string& scope, const std::string& name) {
  const std::size_t name_at = dump.find(" " + name + " $end", dump.find("$scope module " + scope));
  const std::size_t code_at = dump.rfind(' ', name_at - 1) + 1;
  const std::string code = dump.substr(code_at, name_at - code_at);
  int count = 0;
  double now = 0, rose = 0, high = 0;
  std::istringstream lines(dump.substr(dump.find("$enddefinitions")));
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with('#')) now = std::stod(line.substr(1)) * 1e-12;
    if (line == '0' + code) high += now - rose;
    if (line != '1' + code) continue;
    rose = now;
    ++count;
  }
  return {count, high};
}

TEST(Emit, AGpuShowsInAllThree) {
  if (!has_cuda_toolkit()) GTEST_SKIP() << "there is no CUDA Toolkit";
  const Workspace workspace;
  workspace.run_program(gpu_debuggee, {}, {"--emit", "vcd,bus,profile"});
  const Json summary = workspace.summary();
  const Json profile(workspace.read("gpuvp-results/profile.json"));
  EXPECT_GT(profile.number(entry_of(profile, "cudaDeviceSynchronize") + "/seconds/gpu"), 1e-6);

  const std::string log = workspace.read("gpuvp-results/bus.csv");
  EXPECT_TRUE(contains(log, ",gpu_0,memory,read,"));
  const std::string dump = workspace.read("gpuvp-results/waveforms.vcd");
  EXPECT_EQ(pulses_of(dump, "gpu_0", "doorbell").first, occurrences(log, ",gpu_0,write,0x20100001010,"));
  EXPECT_GE(pulses_of(dump, "gpu_0", "interrupt").first, 1);
  EXPECT_EQ(pulses_of(dump, "core_0", "interrupt").first, pulses_of(dump, "gpu_0", "interrupt").first);
  EXPECT_NEAR(pulses_of(dump, "gpu_0", "busy").second,
              summary.number("/gpus/0/utilization") * summary.number("/simulated_seconds"), 1e-9);

  if (workspace.execute({"vcd2fst", "--help"}).exit_code == 127) GTEST_SKIP() << "GTKWave is not installed";
  ASSERT_EQ(workspace.execute({"vcd2fst", "gpuvp-results/waveforms.vcd", "waves.fst"}).exit_code, 0);
  const std::string read_back = workspace.execute({"fst2vcd", "waves.fst"}).out;
  for (const char* name : {"busy", "interrupt", "doorbell", "copy_engine_1"})
    EXPECT_EQ(pulses_of(read_back, "gpu_0", name), pulses_of(dump, "gpu_0", name)) << name;
}

struct Notices : EventSink {
  void notice(std::string_view line) override { text += line; }

  std::string text;
};

TEST(Waveforms, SortsJoinsAndCutsSpans) {
  platform::Waveforms waveforms(6);
  const auto busy = waveforms.signal("gpu.busy", 1), count = waveforms.signal("gpu.ring.count", 8);
  waveforms.hold(busy, Time{20}, Time{30});
  waveforms.hold(busy, Time{10}, Time{20});
  waveforms.set(count, Time{15}, 5);
  waveforms.set(count, Time{16}, 5);
  waveforms.set(count, Time{50}, 6);
  waveforms.hold(busy, Time{40}, Time{60});
  const Workspace workspace;
  Notices notices;
  waveforms.write(workspace.path("waves.vcd"), Time{100}, notices);
  EXPECT_EQ(workspace.read("waves.vcd"),
            "$version gpuvp waveforms 1 $end\n$timescale 1ps $end\n$scope module gpu $end\n$var wire 1 a busy $end\n"
            "$scope module ring $end\n$var wire 8 b count $end\n$upscope $end\n$upscope $end\n$enddefinitions $end\n"
            "#0\n$dumpvars\n0a\nb0 b\n$end\n#10\n1a\n#15\nb101 b\n#30\n0a\n#40\n1a\n#50\n");
  EXPECT_TRUE(contains(notices.text, "waves.vcd reached its limit of 6 changes"));
}

TEST(BusLog, EndsAtItsLimitAndSurvivesAFullDisk) {
  const Workspace workspace;
  Notices notices;
  for (const std::filesystem::path& path : {workspace.path("bus.csv"), std::filesystem::path("/dev/full")}) {
    platform::BusLog log(path, notices, 1_KiB);
    for (int entry = 0; entry < 100; ++entry) log.add({entry * 1ns, entry * 2ns, "core_0", "memory", "read"});
  }
  EXPECT_NEAR(workspace.read("bus.csv").size(), 1024, 64);
  EXPECT_TRUE(contains(notices.text, "bus.csv reached its limit of 1 KiB"));
  EXPECT_TRUE(contains(notices.text, "full is empty, because it could not be written"));
}

}  // namespace
}  // namespace gpuvp::tests
