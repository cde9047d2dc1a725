// `gpuvp validate --against`, on the H100's saved measurements. docs/accuracy.md quotes what the first test prints.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cmath>

#include "base/random.h"
#include "tests/support/errors.h"
#include "tests/support/paths.h"
#include "tests/support/workspace.h"

namespace gpuvp::tests {
namespace {

namespace fs = std::filesystem;

class Validate : public testing::Test, public Workspace {
 protected:
  void SetUp() override {
    if (!has_cuda_toolkit()) GTEST_SKIP() << "the programs need the CUDA Toolkit";
  }

  Outcome validate(const fs::path& folder, const std::string& name, std::vector<std::string> options = {}) const {
    options.insert(options.begin(),
                   {"validate", folder / (name + ".yaml"), "--against", folder / "saved" / (name + ".yaml")});
    const fs::path recording = folder / "saved" / (name + ".rec");
    options.insert(options.end(), {"--backend", exists(recording) ? "replay:" + recording.string() : "cpu"});
    return gpuvp(options);
  }

  Json results() const { return Json(read("gpuvp-results/validation.json")); }

  void replace_in(const fs::path& file, const std::string& start, const std::string& line) const {
    std::string text = read(file);
    const std::size_t at = text.find(start);
    write(file, text.replace(at, text.find('\n', at) - at, line));
  }

  const fs::path reference_ = source_path("reference/validation");
};

TEST_F(Validate, TheMeanErrorOnTheH100IsWithinFivePercent) {
  std::vector<double> errors;
  for (const std::string name : {"overlap", "tiny_kernels", "solver", "batches", "fork_join", "sliced_pair",
                                 "sliced_three", "mps_pair", "mps_shares"}) {
    // The model does not know what a measured kernel asks of memory, which decides its speed on a share of the SMs.
    const Outcome outcome = validate(reference_, name, {"--tolerance", name == "mps_shares" ? "20%" : "10%"});
    fmt::print("{}: {}\n", name, outcome.out);
    ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
    const Json json = results();
    for (const std::string& tenant : json.keys("/tenants"))
      errors.push_back(std::abs(json.number("/tenants/" + tenant + "/scheduling/error")));
  }
  double mean = 0;
  for (const double error : errors) mean += error / static_cast<double>(errors.size());
  fmt::print("The mean error of {} spans is {:.1f}%\n", errors.size(), 100 * mean);
  EXPECT_LE(mean, 0.05);
}

TEST_F(Validate, ATracesFigureIsItsStepTime) {
  const Outcome outcome = validate(reference_, "traces");
  fmt::print("{}", outcome.out);
  ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_EQ(results().text("/tenants/matmul/figure"), "step");
  EXPECT_GT(results().number("/tenants/matmul/scheduling/measured_seconds"),
            1.8 * results().number("/tenants/matmul/kernel_cost/measured_seconds"));
}

TEST_F(Validate, AWrongGpuDescriptionFails) {
  for (const auto& [name, key, value] : {std::array<std::string, 3>{"sliced_pair", "context_switch", "600us"},
                                         {"tiny_kernels", "launch_call", "10us"},
                                         {"overlap", "pcie_both_ways", "20GB/s"}}) {
    write("wrong.yaml", read_file(reference_ / "card.yaml", 1_MiB));
    replace_in("wrong.yaml", key + ":", key + ": " + value);
    const Outcome outcome =
        validate(reference_, name, {"--set", "gpu.model=./wrong.yaml", "--tolerance", "15%", "--junit", "j.xml"});
    EXPECT_EQ(outcome.exit_code, 1) << outcome.out << outcome.err;
    EXPECT_TRUE(contains(outcome.out, "has drifted"));
    EXPECT_EQ(results().text("/verdict"), "drifted");
    EXPECT_TRUE(contains(read("j.xml"), "<failure message=\"its span is"));
  }
}

TEST_F(Validate, ChangedSourcesAndSettingsAreRefused) {
  fs::copy(reference_, path("copy"), fs::copy_options::recursive);
  const auto refusal = [&](const std::vector<std::string>& options) {
    const Outcome outcome = validate(path("copy"), "sliced_pair", options);
    EXPECT_EQ(outcome.exit_code, 2);
    return outcome.err;
  };
  EXPECT_TRUE(
      contains(refusal({"--set", "gpu.sharing=mps"}), R"(sharing of "matmul" was "time-slice", and is now "mps")"));
  EXPECT_TRUE(contains(refusal({"--set", "tenants.waves.args=7"}), R"(args of "waves" was not set, and is now "7")"));
  EXPECT_TRUE(contains(refusal({"--set", "tenants.waves=null"}), R"(the tenants were "matmul waves")"));
  write("other/waves.cu", "int main() {}");
  EXPECT_TRUE(contains(refusal({"--set", "tenants.waves.program=other/waves.cu"}), "is another file"));
  write("copy/common.h", read("copy/common.h") + "\n");
  EXPECT_TRUE(contains(refusal({"--junit", "j.xml"}), "common.h has changed"));
  EXPECT_TRUE(contains(read("j.xml"), "<error message="));
}

/// Three kernels that the `cpu` back end computes in no time, and that took 10 ms each on an imagined card.
TEST_F(Validate, SavedKernelCostsReplaceTheEstimateAndTheErrorsStayApart) {
  write("own.cu",
        "__global__ void k() {}\nint main() { for (int i = 0; i < 3; ++i) k<<<1, 32>>>(); cudaDeviceSynchronize(); }");
  write("own.yaml", "tenants: {'<a & \"b\">': {program: own.cu}}");
  write("saved/own.yaml", R"(format: gpuvp measurement
version: 1
card: NVIDIA H100 80GB HBM3
driver: "580"
date: 2026-12-25
tenants:
  '<a & "b">':
    settings: {program: own.cu, sharing: time-slice}
    sources:
      own.cu: 0
    runs: [30ms, 30.1ms, 29.9ms]
    streams:
      - launches: 151aa035494b6221
        nanoseconds: 10000000 10000000 10000000
complete: true
)");
  replace_in("saved/own.yaml", "own.cu: 0", fmt::format("own.cu: {:x}", stable_hash(read("own.cu"))));
  const std::string tenant = "/tenants/<a & \"b\">";
  const Outcome outcome = validate(path(), "own", {"--junit", "j.xml"});
  ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_NEAR(results().number(tenant + "/scheduling/error"), 0, 0.001);
  EXPECT_LT(results().number(tenant + "/kernel_cost/error"), -0.99);
  EXPECT_LT(results().number(tenant + "/overall/error"), -0.99);
  EXPECT_EQ(results().number(tenant + "/kernels/0/launches"), 3);
  EXPECT_TRUE(contains(read("j.xml"), "name=\"&#60;a &#38; &#34;b&#34;&#62;\""));

  replace_in("saved/own.yaml", "runs:", "runs: [32ms, 33ms, 35ms]");
  EXPECT_EQ(validate(path(), "own").exit_code, 3) << "noise is no drift";
  replace_in("saved/own.yaml", "runs:", "runs: [33ms, 33ms, 33ms]");
  EXPECT_EQ(validate(path(), "own").exit_code, 1);
  replace_in("saved/own.yaml", "nanoseconds:", "nanoseconds: 5 5");
  EXPECT_TRUE(contains(validate(path(), "own").err, "launches other kernels"));
}

}  // namespace
}  // namespace gpuvp::tests
