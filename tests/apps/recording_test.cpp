#include <gtest/gtest.h>

#include "tests/support/errors.h"
#include "tests/support/paths.h"
#include "tests/support/workspace.h"

namespace gpuvp::tests {
namespace {

std::string program() { return build_path("tests/apps/busy_threads"); }

/// All of a summary that follows the name of its back end and card.
std::string figures(const std::string& summary) { return summary.substr(summary.find("\"simulated_seconds\"")); }

class RecordedRun : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (!has_cuda_toolkit()) GTEST_SKIP() << "built without the CUDA Toolkit";
    workspace.write("two.yaml", "tenants:\n  a: {program: '" + program() + "', args: [1]}\n  b: {program: '" +
                                    program() + "', args: [2]}\n");
    const Outcome recorded =
        workspace.gpuvp({"run", "two.yaml", "--backend", GetParam(), "--record", "two.rec", "--out", "recorded"});
    if (recorded.exit_code == 3 && GetParam() == "cuda") GTEST_SKIP() << recorded.err;
    ASSERT_EQ(recorded.exit_code, 0) << recorded.err;
  }

  Outcome replay(const std::vector<std::string>& settings = {}) const {
    std::vector<std::string> words{"run", "two.yaml", "--backend", "replay:two.rec"};
    for (const std::string& setting : settings) words.insert(words.end(), {"--set", setting});
    return workspace.gpuvp(words);
  }

  Workspace workspace;
};

INSTANTIATE_TEST_SUITE_P(Backends, RecordedRun, testing::Values("cpu", "cuda"),
                         [](const auto& name) { return name.param; });

TEST_P(RecordedRun, ReplaysWithTheSameFigures) {
  const Outcome replayed = replay();
  ASSERT_EQ(replayed.exit_code, 0) << replayed.err;
  EXPECT_EQ(workspace.summary().text("/backend"), "replay");
  std::string expected = workspace.read("recorded/summary.json");
  for (std::size_t at = 0; (at = expected.find("\"measured\"")) != std::string::npos;)
    expected.replace(at, 10, "\"recorded\"");
  EXPECT_EQ(figures(workspace.read("gpuvp-results/summary.json")), figures(expected));

  const Json contents(workspace.gpuvp({"inspect", "two.rec", "--json"}).out);
  EXPECT_EQ(contents.text("/backend"), GetParam());
  EXPECT_EQ(contents.number("/kernels"), 2 * workspace.summary().number("/tenants/a/kernels"));
  EXPECT_EQ(contents.text("/processes/1/tenant"), "b");
}

TEST_P(RecordedRun, ReplaysUnderOtherPoliciesAndCoreCounts) {
  const std::string printed = workspace.read("recorded/a.stdout");
  EXPECT_TRUE(contains(printed, "after 13 launches"));
  EXPECT_NE(printed, workspace.read("recorded/b.stdout"));
  const std::vector<std::vector<std::string>> variations{{"gpu.sharing=mps", "cpu.cores=1"},
                                                         {"gpu.sharing=fifo", "cpu.cores=8", "cpu.quantum=300ns"},
                                                         {"gpu.count=2", "cpu.clock=300MHz"}};
  for (const std::vector<std::string>& settings : variations) {
    const Outcome replayed = replay(settings);
    ASSERT_EQ(replayed.exit_code, 0) << settings.front() << replayed.err;
    EXPECT_EQ(workspace.read("gpuvp-results/a.stdout"), printed) << settings.front();
    EXPECT_EQ(workspace.read("gpuvp-results/b.stdout"), workspace.read("recorded/b.stdout")) << settings.front();
  }
}

TEST_P(RecordedRun, FailsOnlyTheTenantThatDeparts) {
  EXPECT_EQ(replay({"tenants.b.args=[3]"}).exit_code, 1);
  const Json summary = workspace.summary();
  EXPECT_EQ(summary.text("/tenants/a/status"), "finished");
  EXPECT_TRUE(contains(summary.text("/tenants/b/cause"),
                       "Square><<<8,256>>>, operation 1 of its stream, departs from the recording two.rec"));
}

TEST(Recording, OfAnotherCardThanTheModelGetsANotice) {
  if (!has_cuda_toolkit()) GTEST_SKIP() << "built without the CUDA Toolkit";
  const Workspace workspace;
  const auto told_with = [&](const std::string& model) {
    const std::filesystem::path folder = source_path("reference/validation");
    return workspace
        .gpuvp({"run", folder / "solver.yaml", "--backend", "replay:" + (folder / "saved/solver.rec").string(), "--set",
                "gpu.model=" + model})
        .err;
  };
  EXPECT_TRUE(contains(told_with("a100"), "kernel times are those of the NVIDIA H100 80GB HBM3"));
  EXPECT_EQ(told_with("h100").find("kernel times are those of"), std::string::npos);
}

TEST(Recording, NeverReplacesAnotherKindOfFileOrAGoodRecordingWithABadOne) {
  const Workspace workspace;
  workspace.write("hello.c", "int main() { return 0; }\n");
  workspace.write("one.yaml", "tenants: {main: {program: hello.c}}\n");
  const Outcome clash = workspace.gpuvp({"run", "one.yaml", "--backend", "cpu", "--record", "hello.c"});
  EXPECT_EQ(clash.exit_code, 2);
  EXPECT_TRUE(contains(clash.err, "hello.c exists and is not a recording"));
  EXPECT_EQ(workspace.gpuvp({"run", "one.yaml", "--backend", "cpu", "--record", "absent/run.rec"}).exit_code, 2);

  ASSERT_EQ(workspace.gpuvp({"run", "one.yaml", "--backend", "cpu", "--record", "run.rec"}).exit_code, 0);
  const std::string whole = workspace.read("run.rec");
  const Outcome no_room = workspace.execute(
      {"prlimit", "--fsize=20", build_path("bin/gpuvp"), "run", "one.yaml", "--backend", "cpu", "--record", "run.rec"});
  EXPECT_NE(no_room.exit_code, 0);
  EXPECT_EQ(workspace.read("run.rec"), whole);

  const Outcome of_a_replay =
      workspace.gpuvp({"run", "one.yaml", "--backend", "replay:run.rec", "--record", "run.rec"});
  EXPECT_EQ(of_a_replay.exit_code, 2);
  EXPECT_TRUE(contains(of_a_replay.err, "a replay computes nothing to record"));

  workspace.write("endless.c", "int main() { for (;;) {} }\n");
  const Outcome stopped =
      workspace.gpuvp({"run", "endless.c", "--backend", "cpu", "--record", "run.rec", "--timeout", "200ms"});
  EXPECT_TRUE(contains(stopped.err, "run.rec is as it was, since this run broke off"));
  EXPECT_EQ(workspace.gpuvp({"inspect", "run.rec.partial"}).exit_code, 0);

  workspace.write("run.rec", whole.substr(0, whole.size() - 1));
  const Outcome cut = workspace.gpuvp({"run", "one.yaml", "--backend", "replay:run.rec"});
  EXPECT_EQ(cut.exit_code, 2);
  EXPECT_TRUE(contains(cut.err, "run.rec: the recording is cut off"));
}

}  // namespace
}  // namespace gpuvp::tests
