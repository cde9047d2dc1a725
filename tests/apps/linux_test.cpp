#include <gtest/gtest.h>

#include "tests/support/errors.h"
#include "tests/support/paths.h"
#include "tests/support/workspace.h"

namespace gpuvp::tests {
namespace {

constexpr const char* linux_cases = "tests/apps/programs/linux.cpp";
constexpr const char* thread_cases = "tests/apps/programs/threads.cpp";

struct SelfCheck {
  const char* program;
  const char* name;
};

class SelfChecking : public testing::TestWithParam<SelfCheck> {};

TEST_P(SelfChecking, PassesWithAndWithoutDmi) {
  for (const char* dmi : {"cpu.dmi=true", "cpu.dmi=false"}) {
    const Workspace workspace;
    const Outcome outcome =
        workspace.run_program(GetParam().program, {GetParam().name}, {"--set", dmi, "--set", "cpu.cores=2"});
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    EXPECT_EQ(workspace.summary().size("/notices"), 0) << outcome.err;
  }
}

INSTANTIATE_TEST_SUITE_P(Programs, SelfChecking,
                         testing::Values(SelfCheck{linux_cases, "exceptions"}, SelfCheck{linux_cases, "files"},
                                         SelfCheck{linux_cases, "more_files"}, SelfCheck{thread_cases, "introspection"},
                                         SelfCheck{linux_cases, "memory"}, SelfCheck{linux_cases, "clocks"},
                                         SelfCheck{linux_cases, "signals"}, SelfCheck{thread_cases, "spinners"},
                                         SelfCheck{thread_cases, "timed_wait"}, SelfCheck{thread_cases, "cancellation"},
                                         SelfCheck{thread_cases, "exit_while_others_run"}),
                         [](const auto& check) { return check.param.name; });

TEST(Linux, StreamsArgumentsAndExitCodePassThrough) {
  const Workspace workspace;
  const Outcome outcome =
      workspace.gpuvp({"run", source_path(linux_cases), "--", "echo", "--out", "a b", "--"}, "one\ntwo");
  EXPECT_EQ(outcome.exit_code, 42);
  EXPECT_EQ(outcome.out, "[./linux][echo][--out][a b][--]<one><two>");
  EXPECT_TRUE(contains(outcome.err, "to standard error\n"));
  EXPECT_EQ(workspace.read("gpuvp-results/main.stdout"), outcome.out);
  EXPECT_EQ(workspace.summary().text("/tenants/main/status"), "failed");
  EXPECT_EQ(workspace.summary().number("/tenants/main/exit_code"), 42);
}

TEST(Linux, APromptShowsBeforeItsAnswerIsRead) {
  EXPECT_EQ(Workspace().run_program(linux_cases, {"prompt"}).out, "number? ");
}

TEST(Linux, AScenarioGivesEnvironmentAndInput) {
  const Workspace workspace;
  workspace.write("lines", "first\n");
  const Outcome outcome = workspace.run_scenario(
      "tenants: {a: {program: $SOURCE/tests/apps/programs/linux.cpp, args: [echo], env: {GREETING: hi}, stdin: "
      "lines}}");
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_EQ(workspace.read("gpuvp-results/a.stdout"), "[./linux][echo]hi<first>");
  EXPECT_EQ(workspace.read("gpuvp-results/a.stderr"), "to standard error\n");
}

TEST(Linux, AProgramReachesOnlyItsFolderAndWhatTheScenarioNames) {
  const Workspace workspace;
  for (const char* name : {"inside", "../outside", "../named/data", "../named too"}) workspace.write(name, "");
  std::filesystem::create_symlink("../outside", workspace.path("link"));
  std::filesystem::create_symlink("../not yet", workspace.path("dangling"));
  std::filesystem::create_directory_symlink("..", workspace.path("up"));
  const Outcome outcome = workspace.run_scenario(R"(
tenants:
  a:
    program: $SOURCE/tests/apps/programs/linux.cpp
    files: [../named]
    args: [reach, inside, ../named/data, up/work here/inside,
           ../outside, ../named too, link, dangling, absent/../up/outside, .., /proc/self/mem])");
  EXPECT_EQ(workspace.read("gpuvp-results/a.stdout"), "rw rw rw -- -- -- -- -- -- -- ");
  EXPECT_TRUE(contains(outcome.err, "tenant \"a\" was refused ../outside, which is outside its working folder"));
  EXPECT_FALSE(std::filesystem::exists(workspace.path("../not yet")));
}

TEST(Linux, RandomNumbersAndTheDateFollowTheSeed) {
  const Workspace workspace;
  const std::string first = workspace.run_program(linux_cases, {"random_numbers"}).out;
  EXPECT_TRUE(first.ends_with(" 1767225600")) << first;
  EXPECT_EQ(workspace.run_program(linux_cases, {"random_numbers"}).out, first);
  EXPECT_NE(workspace.run_program(linux_cases, {"random_numbers"}, {"--set", "seed=2"}).out, first);
}

TEST(Linux, AnUnknownSystemCallFailsWithOneWarning) {
  const Workspace workspace;
  EXPECT_EQ(workspace.run_program(linux_cases, {"unknown_calls"}).exit_code, 0);
  const Json summary = workspace.summary();
  ASSERT_EQ(summary.size("/notices"), 2);
  EXPECT_TRUE(contains(summary.text("/notices/0"), "system call 9999"));
  EXPECT_TRUE(contains(summary.text("/notices/1"), "fork"));
}

TEST(Linux, ACrashIsExplainedAndKeepsTheOutput) {
  const Workspace workspace;
  const Outcome null = workspace.run_program(linux_cases, {"null_pointer"});
  EXPECT_EQ(null.exit_code, 139);
  EXPECT_EQ(null.out, "printed before the crash\n");
  EXPECT_TRUE(contains(null.err, "thread 1 wrote to 0x0, through a null pointer\n  in store_through (linux.cpp:"));
  EXPECT_TRUE(contains(workspace.run_program(linux_cases, {"large_array"}).err, "beyond its stack"));
  const Outcome uncaught = workspace.run_program(linux_cases, {"uncaught"});
  EXPECT_EQ(uncaught.exit_code, 134);
  EXPECT_TRUE(contains(uncaught.err, "nobody catches this"));
  const Outcome illegal = workspace.run_program(linux_cases, {"illegal_instruction"});
  EXPECT_EQ(illegal.exit_code, 132);
  EXPECT_TRUE(contains(illegal.err, "illegal instruction: thread 1 reached 0x04a0e3e0"));
}

TEST(Linux, EmulatedInstructionsAgreeWithQemu) {
  const Workspace workspace;
  if (workspace.execute({"qemu-aarch64", "--version"}).exit_code != 0) GTEST_SKIP() << "qemu-aarch64 is not installed";
  ASSERT_EQ(
      workspace.gpuvp({"cc", "-O1", "-o", "program", source_path("tests/apps/programs/instructions.cpp")}).exit_code,
      0);
  const Outcome expected = workspace.execute({"qemu-aarch64", "program"});
  ASSERT_TRUE(contains(expected.out, "casp"));
  EXPECT_EQ(workspace.gpuvp({"run", "program"}).out, expected.out);
}

TEST(Threads, ARaceFreeProgramPrintsTheSameOnAnyPlatform) {
  const Workspace workspace;
  for (const char* cores : {"cpu.cores=1", "cpu.cores=2", "cpu.cores=7", "cpu.cores=64"}) {
    for (const char* setting : {"cpu.quantum=4us", "cpu.quantum=13ns", "cpu.dmi=false"}) {
      const Outcome outcome = workspace.run_program(thread_cases, {"counters"}, {"--set", cores, "--set", setting});
      EXPECT_EQ(outcome.out, "24012000 132000 50005000\n") << cores << ' ' << setting << '\n' << outcome.err;
    }
  }
}

TEST(Threads, CoresDivideTheTimeOfIndependentWork) {
  const Workspace workspace;
  for (const int cores : {1, 2, 4}) {
    workspace.run_program(thread_cases, {"four_equal_jobs"}, {"--set", "cpu.cores=" + std::to_string(cores)});
    // Each job has 25 million instructions, which take 10 ms. Slices may leave a core idle at the end.
    EXPECT_GE(workspace.summary().number("/simulated_seconds"), 0.040 / cores);
    EXPECT_LT(workspace.summary().number("/simulated_seconds"), 0.040 / cores + 0.0015);
    EXPECT_NEAR(workspace.summary().number("/tenants/main/instructions"), 1e8, 1e6);
  }
}

TEST(Threads, AffinityHolds) {
  const Workspace workspace;
  workspace.run_scenario(
      "cpu: {cores: 6}\ntenants: {a: {program: $SOURCE/tests/apps/programs/threads.cpp, args: [affinity], affinity: "
      "[2, 3]}}");
  EXPECT_EQ(workspace.read("gpuvp-results/a.stdout"), "6 cores, on core 2, then 3");
}

TEST(Threads, ADeadlockNamesEachWaitingThread) {
  const Outcome outcome = Workspace().run_program(thread_cases, {"deadlock"});
  EXPECT_EQ(outcome.exit_code, 125);
  EXPECT_TRUE(contains(outcome.err, "failed: deadlock"));
  EXPECT_TRUE(contains(outcome.err, "thread 1 waits for thread 2 to end"));
  EXPECT_TRUE(
      contains(outcome.err, "thread 2 waits on \"second_lock\", which thread 3 holds\n    in pthread_mutex_lock"));
  EXPECT_TRUE(contains(outcome.err, "thread 3 waits on \"first_lock\""));
}

}  // namespace
}  // namespace gpuvp::tests
