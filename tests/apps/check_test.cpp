// What gpuvp run says of a kernel's mistakes, with and without --check.

#include <gtest/gtest.h>

#include <fstream>

#include "tests/support/errors.h"
#include "tests/support/server.h"

namespace gpuvp::tests {
namespace {

using Words = std::vector<std::string>;

const Words all_checks = {"--check", "races,uninitialized"};

/// "checked.cu:N", for the line whose comment names the case.
std::string marked_line(const std::string& name) {
  std::ifstream source(source_path("tests/apps/programs/checked.cu"));
  int number = 1;
  for (std::string line; std::getline(source, line) && line.find(name, line.find(";  //")) == std::string::npos;) {
    ++number;
  }
  return "checked.cu:" + std::to_string(number);
}

class CheckedRun : public testing::Test {
 protected:
  void SetUp() override {
    if (!has_cuda_toolkit()) GTEST_SKIP() << "built without the CUDA Toolkit";
  }

  Outcome run(const std::string& name, const Words& options) {
    Words command = {"run", build_path("tests/apps/checked")};
    command.insert(command.end(), options.begin(), options.end());
    command.insert(command.end(), {"--", name});
    return workspace.gpuvp(command);
  }

  void expect_finding(const Outcome& outcome, const std::string& name, const std::string& part) {
    EXPECT_TRUE(contains(outcome.err, part));
    EXPECT_TRUE(contains(outcome.err, marked_line(name)));
    EXPECT_EQ(workspace.summary().text("/tenants/main/status"), "failed");
  }

  Workspace workspace;
};

TEST_F(CheckedRun, NamesTheLineOfAFaultWithoutBeingAsked) {
  const Words on_cpu = {"--backend", "cpu"};
  expect_finding(run("overrun", on_cpu), "overrun", "thread 127 read 4 bytes");
  expect_finding(run("misaligned", on_cpu), "misaligned", "which is not a multiple of 4");
  expect_finding(run("divergent_barrier", on_cpu), "divergent_barrier", "a barrier that not all threads reach");
}

TEST_F(CheckedRun, FailsForWhatItFindsThoughTheProgramDoesNot) {
  const Outcome outcome = run("race", all_checks);
  expect_finding(outcome, "race", "kernel reverse<<<1,128>>>, block 0, thread 64 wrote 4 bytes");
  EXPECT_EQ(outcome.exit_code, 125);
  expect_finding(run("uninitialized", all_checks), "uninitialized", "thread 0 read 4 bytes of uninitialized memory");
  EXPECT_EQ(run("uninitialized", {"--check", "races"}).exit_code, 0);
}

TEST_F(CheckedRun, LeavesACorrectProgramAlone) {
  const Outcome checked = run("correct", all_checks);
  EXPECT_EQ(checked.exit_code, 0) << checked.err;
  const std::string summary = workspace.read("gpuvp-results/summary.json");
  EXPECT_EQ(run("correct", {"--backend", "cpu"}).exit_code, 0);
  EXPECT_EQ(workspace.read("gpuvp-results/summary.json"), summary);
}

TEST_F(CheckedRun, WorksThroughAServer) {
  const TestServer server;
  const Words options = {"--check",        "uninitialized", "--backend",
                         server.address(), "--token-file",  server.token_file()};
  expect_finding(run("uninitialized", options), "uninitialized", "uninitialized memory");
  EXPECT_EQ(run("correct", options).exit_code, 0);
}

TEST_F(CheckedRun, RefusesWhatItCannotDo) {
  EXPECT_TRUE(
      contains(run("race", {"--check", "race"}).err, "--check: unknown check \"race\". Did you mean \"races\"?"));
  EXPECT_TRUE(contains(run("race", {"--check", "races", "--backend", "cuda"}).err, "--check needs the cpu back end"));
}

}  // namespace
}  // namespace gpuvp::tests
