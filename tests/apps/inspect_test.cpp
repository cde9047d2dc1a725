#include <gtest/gtest.h>

#include "tests/support/errors.h"
#include "tests/support/paths.h"
#include "tests/support/workspace.h"

namespace gpuvp::tests {
namespace {

const std::string sample = source_path("tests/platform/scenario/version1/trace.json");

TEST(Inspect, GivesScriptsTheFigures) {
  const Outcome outcome = Workspace().gpuvp({"inspect", sample, "--json"});
  ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  const Json json(outcome.out);
  EXPECT_EQ(json.number("/kernels"), 1);
  EXPECT_DOUBLE_EQ(json.number("/kernel_seconds"), 250.5e-6);
  EXPECT_EQ(json.text("/gpu_name"), "NVIDIA H100 80GB HBM3");
  EXPECT_EQ(json.text("/cut_at"), "synchronizations");
  EXPECT_DOUBLE_EQ(json.number("/replayed/mean_step_seconds"), 260e-6);
  EXPECT_EQ(json.text("/replayed/top_kernels/0/name"), "gemm");
  EXPECT_FALSE(json.has("/gpu_memory_bytes"));
}

TEST(Inspect, TellsPeopleWhatCannotBeUsed) {
  const Workspace workspace;
  workspace.write("trace", R"([{"ph": "X", "cat": "kernel", "name": "a\u001b[2J", "ts": 1, "dur": 1500},
                               {"ph": "X", "cat": "kernel", "name": "no times"}])");
  const Outcome outcome = workspace.gpuvp({"inspect", "trace"});
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_TRUE(contains(outcome.out, "Kernels     1, 1.5 ms in all"));
  EXPECT_TRUE(contains(outcome.out, "  a [2J\n"));
  EXPECT_TRUE(contains(outcome.out, "notice: cannot use 1 event with a missing or impossible time"));
}

TEST(Inspect, ReadsAPipe) {
  const Outcome outcome = Workspace().gpuvp({"inspect", "/dev/stdin", "--json"}, read_file(sample, 1_MiB));
  EXPECT_EQ(Json(outcome.out).number("/kernels"), 1);
}

TEST(Inspect, AReportGetsTheCommandThatExportsIt) {
  const Workspace workspace;
  workspace.write("run.nsys-rep", "closed");
  const Outcome outcome = workspace.gpuvp({"inspect", "run.nsys-rep", "--json"});
  EXPECT_EQ(outcome.exit_code, 2);
  EXPECT_EQ(outcome.out, "");
  EXPECT_TRUE(contains(outcome.err, "nsys export --type sqlite run.nsys-rep"));
}

}  // namespace
}  // namespace gpuvp::tests
