#include <gtest/gtest.h>

#include <csignal>

#include "tests/support/errors.h"
#include "tests/support/paths.h"
#include "tests/support/workspace.h"

namespace gpuvp::tests {
namespace {

std::string tenant(const std::string& name, const std::string& program, const std::string& argument) {
  return "  " + name + ": {program: $SOURCE/tests/apps/programs/" + program + ".cpp, args: [" + argument + "]}\n";
}

const std::string two_busy_tenants = "cpu: {cores: 4}\ntenants:\n" + tenant("a", "threads", "four_equal_jobs") +
                                     tenant("b", "threads", "four_equal_jobs");

TEST(Run, TenantsThatShareCoresAreSlowedBehindEachOther) {
  const Workspace workspace;
  const Outcome outcome = workspace.run_scenario(two_busy_tenants);
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_TRUE(contains(outcome.out, "slowdown"));
  const Json summary = workspace.summary();
  EXPECT_NEAR(summary.number("/tenants/a/slowdown"), 2, 0.2);
  EXPECT_NEAR(summary.number("/tenants/b/slowdown"), 2, 0.2);
  double behind = 0;
  for (const std::string& other : summary.keys("/tenants/a/core_wait_seconds_behind"))
    behind += summary.number("/tenants/a/core_wait_seconds_behind/" + other);
  EXPECT_NEAR(behind, summary.number("/tenants/a/wait_seconds/core"), 1e-12);
  EXPECT_GT(summary.number("/tenants/a/core_wait_seconds_behind/b"), 0.01);
}

TEST(Run, ADurationStopsTenantsAndStillGivesTheirSlowdown) {
  const Workspace workspace;
  const Outcome outcome =
      workspace.run_scenario("duration: 60ms\ncpu: {cores: 1}\ntenants:\n" + tenant("a", "linux", "endless") +
                             tenant("b", "linux", "endless") + tenant("c", "linux", "endless"));
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  const Json summary = workspace.summary();
  EXPECT_EQ(summary.number("/simulated_seconds"), 0.06);
  EXPECT_EQ(summary.text("/tenants/b/status"), "stopped");
  EXPECT_NEAR(summary.number("/tenants/b/slowdown"), 3, 0.3);
}

TEST(Run, ALoopOfIndirectBranchesIsPreemptedLikeAnyOther) {
  const Workspace workspace;
  workspace.run_scenario("duration: 20ms\ncpu: {cores: 1}\ntenants:\n" +
                             tenant("a", "linux", "endless_indirect_branch") + tenant("b", "linux", "exceptions"),
                         {"--timeout", "60s"});
  EXPECT_EQ(workspace.summary().text("/tenants/a/status"), "stopped");
  EXPECT_EQ(workspace.summary().text("/tenants/b/status"), "finished");
}

TEST(Run, ARunAloneFindsTheOriginalFilesAndChangesNone) {
  const Workspace workspace;
  workspace.write("input", "fresh");
  workspace.run_scenario("tenants:\n" + tenant("a", "linux", "consume_input") + tenant("b", "linux", "exceptions"));
  EXPECT_NEAR(workspace.summary().number("/tenants/a/slowdown"), 1, 0.01);
  EXPECT_EQ(workspace.read("output/log"), "ran;");
}

TEST(Run, ACrashAndADeadlockEndOnlyTheirTenants) {
  const Workspace workspace;
  const Outcome outcome =
      workspace.run_scenario("tenants:\n" + tenant("crash", "linux", "null_pointer") +
                             tenant("stuck", "threads", "deadlock") + tenant("fine", "threads", "counters"));
  EXPECT_EQ(outcome.exit_code, 1);
  const Json summary = workspace.summary();
  EXPECT_TRUE(contains(summary.text("/tenants/crash/cause"), "segmentation fault"));
  EXPECT_TRUE(contains(summary.text("/tenants/stuck/cause"), "deadlock"));
  EXPECT_EQ(summary.text("/tenants/fine/status"), "finished");
  EXPECT_EQ(workspace.read("gpuvp-results/fine.stdout"), "24012000 132000 50005000\n");
}

TEST(Run, CtrlCKeepsTheResultsAndLeavesNoProcess) {
  const Workspace workspace;
  const pid_t gpuvp = workspace.start(
      workspace.scenario_command("tenants:\n" + tenant("a", "linux", "endless"), {"--timeout", "120s"}));
  ASSERT_TRUE(workspace.await("started"));
  ::kill(-gpuvp, SIGINT);
  EXPECT_EQ(workspace.wait_for(gpuvp).exit_code, 130);
  EXPECT_EQ(workspace.summary().text("/tenants/a/status"), "stopped");
  EXPECT_GT(Json(workspace.read("gpuvp-results/timeline.json")).size("/traceEvents"), 0);
  EXPECT_NE(::kill(-gpuvp, 0), 0);
}

TEST(Run, ATimeoutFailsTheRun) {
  const Workspace workspace;
  EXPECT_EQ(workspace.run_program("tests/apps/programs/linux.cpp", {"endless"}, {"--timeout", "200ms"}).exit_code, 125);
  EXPECT_TRUE(contains(workspace.summary().text("/tenants/main/cause"), "--timeout of 200 ms"));
}

/// `shell` gets the command that runs one case of linux.cpp as "$@".
std::vector<std::string> in_shell(const Workspace& workspace, const std::string& shell, const std::string& which) {
  // A limit on file size would hit the compiler first.
  workspace.run_program("tests/apps/programs/linux.cpp", {"exceptions"});
  return {
      "bash",      "-c", shell, "bash", build_path("bin/gpuvp"), "run", source_path("tests/apps/programs/linux.cpp"),
      "--timeout", "5s", "--",  which};
}

TEST(Run, AFullResultsFolderDoesNotCutTheProgramsOutput) {
  const Workspace workspace;
  const Outcome outcome = workspace.execute(in_shell(workspace, R"(ulimit -f 64; "$@" | wc -l)", "flood"));
  EXPECT_EQ(outcome.out, "20000\n");
  EXPECT_TRUE(contains(outcome.err, "main.stdout is cut short"));
  EXPECT_EQ(workspace.summary().text("/tenants/main/status"), "finished");
}

TEST(Run, StopsThoughNobodyReadsItsOutput) {
  const Workspace workspace;
  EXPECT_EQ(workspace.execute(in_shell(workspace, R"(mkfifo pipe; "$@" 1<>pipe)", "flood")).exit_code, 125);
  EXPECT_TRUE(contains(workspace.summary().text("/tenants/main/cause"), "--timeout"));
}

TEST(Run, WorksWithClosedStandardStreams) {
  const Workspace workspace;
  EXPECT_EQ(workspace.execute(in_shell(workspace, R"("$@" <&- >&- 2>&-)", "echo")).exit_code, 42);
}

TEST(Run, ReplacesOnlyWhatItWrote) {
  const Workspace workspace;
  workspace.write("gpuvp-results/notes.txt", "mine");
  workspace.run_scenario("tenants:\n" + tenant("old", "linux", "exceptions"));
  workspace.run_scenario("tenants:\n" + tenant("new", "linux", "exceptions"));
  EXPECT_EQ(workspace.read("gpuvp-results/notes.txt"), "mine");
  EXPECT_FALSE(std::filesystem::exists(workspace.path("gpuvp-results/old.stdout")));

  workspace.write("theirs/summary.json", "mine");
  const Outcome refused =
      workspace.run_scenario("tenants:\n" + tenant("a", "linux", "exceptions"), {"--out", "theirs"});
  EXPECT_EQ(refused.exit_code, 2);
  EXPECT_TRUE(contains(refused.err, "theirs/summary.json: gpuvp did not write this file"));
  EXPECT_EQ(workspace.read("theirs/summary.json"), "mine");
}

TEST(Run, AProgramThatCannotRunIsRefusedWithTheCommandThatBuildsIt) {
  const Workspace workspace;
  workspace.write("empty.c", "int main(void) { return 0; }");
  ASSERT_EQ(workspace.execute({"aarch64-linux-gnu-gcc", "empty.c", "-o", "dynamic"}).exit_code, 0);
  ASSERT_EQ(workspace.gpuvp({"cc", "empty.c", "-o", "whole"}).exit_code, 0);
  const std::string whole = workspace.read("whole");
  workspace.write("half", whole.substr(0, whole.size() / 2));
  workspace.write("stub", whole.substr(0, 20));
  workspace.write("script", "#!/bin/sh\n");

  EXPECT_EQ(workspace.gpuvp({"run", "whole"}).exit_code, 0);
  const std::pair<std::string, std::string> refusals[] = {{build_path("bin/gpuvp"), "x86"},
                                                          {"dynamic", "dynamically linked"},
                                                          {"half", "truncated"},
                                                          {"stub", "truncated"},
                                                          {"script", "not a program"}};
  for (const auto& [file, cause] : refusals) {
    const Outcome outcome = workspace.gpuvp({"run", file});
    EXPECT_EQ(outcome.exit_code, 125);
    EXPECT_TRUE(contains(outcome.err, cause));
    EXPECT_TRUE(contains(outcome.err, "gpuvp cc -O2"));
  }
  EXPECT_EQ(workspace.run_scenario("tenants: {a: {program: half}}").exit_code, 2);
}

TEST(Run, BadInputNamesItsPlace) {
  const Workspace workspace;
  workspace.write("broken.c", "int main(void) { return missing; }");
  const Outcome compiled = workspace.gpuvp({"run", "broken.c"});
  EXPECT_EQ(compiled.exit_code, 125);
  EXPECT_TRUE(contains(compiled.err, "broken.c:1:25"));

  const Outcome misspelt = workspace.run_scenario("gpu: {sharing: fifoo}\ntenants: {a: {program: broken.c}}");
  EXPECT_EQ(misspelt.exit_code, 2);
  EXPECT_TRUE(
      contains(misspelt.err, "scenario.yaml:1:16: gpu.sharing: unknown policy \"fifoo\". Did you mean \"fifo\"?"));
  EXPECT_TRUE(contains(workspace.run_scenario(two_busy_tenants, {"--timeout", "soon"}).err, "--timeout: "));
  EXPECT_TRUE(contains(workspace.gpuvp({"run", "broken.c", "100"}).err, "arguments go after \"--\""));
  EXPECT_EQ(workspace.gpuvp({"run"}).exit_code, 2);
}

}  // namespace
}  // namespace gpuvp::tests
