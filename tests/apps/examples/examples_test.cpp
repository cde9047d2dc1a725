#include <gtest/gtest.h>

#include <iostream>

#include "tests/support/errors.h"
#include "tests/support/paths.h"
#include "tests/support/workspace.h"

namespace gpuvp::tests {
namespace {

using Words = std::vector<std::string>;

double number_after(const std::string& text, const std::string& words) {
  return std::stod(text.substr(text.find(words) + words.size()));
}

class Examples : public testing::Test {
 protected:
  Outcome run(const std::string& scenario, const Words& settings, const std::string& backend = "cpu") const {
    Words command{"run", source_path("apps/examples/" + scenario), "--backend", backend};
    for (const std::string& setting : settings) command.insert(command.end(), {"--set", setting});
    return workspace.gpuvp(command);
  }

  /// What the scenario's one tenant printed. It has to have found its result right.
  Outcome simulate(const std::string& scenario, const Words& settings, const std::string& backend = "cpu") const {
    const Outcome outcome = run(scenario, settings, backend);
    EXPECT_EQ(outcome.exit_code, 0) << outcome.out << outcome.err;
    Outcome printed{outcome.exit_code, output("stdout"), output("stderr")};
    EXPECT_TRUE(printed.out.ends_with(": right\n")) << printed.out << printed.err;
    return printed;
  }

  // Of the last run.
  std::string tenant() const { return workspace.summary().keys("/tenants").front(); }
  std::string output(const std::string& stream) const {
    return workspace.read("gpuvp-results/" + tenant() + "." + stream);
  }

  Workspace workspace;
};

/// The answers of docs/studies.md, most at smaller sizes.
class Studies : public Examples {
 protected:
  void choose(const std::string& scenario, const Words& common = {}) {
    scenario_ = scenario;
    common_ = common;
    result_.clear();
  }

  /// The time that the program prints. Its result must be the same in every case.
  double microseconds(Words settings) {
    settings.insert(settings.end(), common_.begin(), common_.end());
    const Outcome printed = simulate(scenario_, settings);
    if (result_.empty()) result_ = printed.out;
    EXPECT_EQ(printed.out, result_);
    const bool is_in_milliseconds = printed.err.find(" ms\n") != std::string::npos;
    return number_after(printed.err, " took ") * (is_in_milliseconds ? 1000 : 1);
  }

 private:
  std::string scenario_, result_;
  Words common_;
};

class CudaStudies : public Studies {
 protected:
  void SetUp() override {
    if (!has_cuda_toolkit()) GTEST_SKIP() << "built without the CUDA Toolkit";
  }
};

TEST_F(CudaStudies, ThreeNodesMultiplyFasterOnlyWithSlowGpusAndAFastNetwork) {
  choose("matrix_product/three_nodes.yaml", {"tenants.product.args=500"});
  const double one_t4 = microseconds({"case=one_node"});
  EXPECT_LT(microseconds({"case=infiniband"}), 0.9 * one_t4);
  EXPECT_GT(microseconds({"case=ethernet"}), 1.5 * one_t4);
  EXPECT_GT(microseconds({"case=infiniband", "gpu.model=h100"}), 2 * microseconds({"case=one_node", "gpu.model=h100"}));
}

TEST_F(CudaStudies, GpudirectHalvesAStepOfTheSolver) {
  choose("shallow_water/gpudirect.yaml", {"tenants.water={args: 128, ranks: 3}"});
  const double copied = microseconds({"case=copied_by_mpi"});
  EXPECT_LT(microseconds({"case=gpudirect"}), copied / 2);
  EXPECT_NEAR(microseconds({"case=copied_by_program"}) / copied, 1, 0.1);
}

TEST_F(CudaStudies, AParameterServerSlowsWithEachGpuAndARingLevelsOff) {
  choose("gradients/server_or_ring.yaml", {"tenants.training.args=200001"});
  const auto growth = [&](const std::string& which) {
    return microseconds({which, "tenants.training.ranks=6"}) / microseconds({which, "tenants.training.ranks=2"});
  };
  EXPECT_GT(growth("case=parameter_server"), 3);
  EXPECT_LT(growth("case=ring"), 2) << "each rank sends less than twice its gradient, however many there are";
}

TEST_F(Studies, AnAllToAllInARingsOrderIsFaster) {
  choose("all_to_all/ring_or_naive.yaml", {"tenants.transpose={args: 16384, ranks: 6}"});
  EXPECT_GT(microseconds({"case=naive"}), 1.5 * microseconds({"case=ring"}));
}

TEST_F(CudaStudies, OneSlowNodeCostsTheNeedlesMoreThanEthernetDoes) {
  choose("buffon/slow_node.yaml", {"tenants.needles.args=640"});
  const double usual = microseconds({"case=infiniband"}), slowed = microseconds({"case=slow_node"});
  EXPECT_NEAR(slowed / usual, 2, 0.25);
  EXPECT_LT(microseconds({"case=ethernet"}) - usual, (slowed - usual) / 2);
}

TEST_F(CudaStudies, CoresAreFastestForFewMoleculesAndTheGpuForMany) {
  choose("molecules/three_ways.yaml", {"tenants.molecules.args=2"});
  EXPECT_LT(microseconds({"case=threads"}), microseconds({"case=gpu"}));
  choose("molecules/three_ways.yaml", {"tenants.molecules.args=63 4"});
  const double on_the_gpu = microseconds({"case=gpu"});
  EXPECT_GT(microseconds({"case=threads"}), 2 * on_the_gpu);
  EXPECT_GT(microseconds({"case=dataflow"}), 1.5 * on_the_gpu);
}

TEST_F(CudaStudies, UnlikeGpusGainFromEachMoreDynamicMapping) {
  choose("batched_products/unlike_gpus.yaml");
  const double central = microseconds({"tenants.products.args=central 48"});
  EXPECT_LT(central, 0.8 * microseconds({"tenants.products.args=static 48"}));
  EXPECT_LT(microseconds({"tenants.products.args=two-level 48"}), central);
}

TEST_F(CudaStudies, DynamicMappingsThatLoseANodeShowTheWholeVideoSoonerThanTheStaticOneWithAll) {
  const std::string scenario = "video/failing_node.yaml";
  choose(scenario);
  const double fixed = microseconds({"case=static"});
  EXPECT_TRUE(contains(output("stdout"), "128 pictures were shown, 128 of them exactly"));
  for (const std::string which : {"case=central_fails", "case=two_level_fails"}) {
    EXPECT_LT(microseconds({which}), 0.75 * fixed) << which;
    EXPECT_GT(number_after(output("stderr"), "on its GPU, "), 0) << "no task was lost in " << which;
  }
  EXPECT_EQ(run(scenario, {"case=static_fails"}).exit_code, 1);
  EXPECT_TRUE(contains(output("stderr"), "the static mapping has no other place"));
}

TEST_F(CudaStudies, TwoLevelsShareANodesTasksBetweenItsCoresAndItsGpu) {
  const Outcome alone = simulate("video/failing_node.yaml", {"tenants.video.ranks=1", "nodes=[{cpu: {cores: 16}}, {}]",
                                                             "tenants.video.args=two-level 48"});
  // Each picture's entropy code is for the cores. What they do beyond that, they took from the GPU.
  EXPECT_GT(number_after(alone.err, "rank 0: "), 48) << alone.err;
  EXPECT_GT(number_after(alone.err, "on its cores, "), 0) << alone.err;
}

TEST_F(Examples, RefuseABadArgumentByName) {
  const Outcome outcome = workspace.run_program("apps/examples/molecules/threads.cpp", {"4", "many"});
  EXPECT_EQ(outcome.exit_code, 2);
  EXPECT_TRUE(contains(outcome.err, "argument 2, STEPS: expected a whole number from 1 to"));
}

struct Example {
  std::string scenario, which_case;
  std::filesystem::path source;  ///< beside the scenario
};

/// Builds each example for this host too, and runs it under Open MPI with as many ranks as its scenario has.
class UnderOpenMpi : public Examples, public testing::WithParamInterface<Example> {
 protected:
  void SetUp() override {
    if (workspace.execute({"ompi_info", "--version"}).exit_code != 0 || !has("mpicxx"))
      GTEST_SKIP() << "Open MPI and its mpicxx are not installed";
    if (uses_gpu && (!has_cuda_toolkit() || !has("nvcc") || workspace.execute({"nvidia-smi", "-L"}).exit_code != 0))
      GTEST_SKIP() << "there is no GPU, or no nvcc on the PATH";
  }

  bool has(const std::string& compiler) const { return workspace.execute({compiler, "--version"}).exit_code == 0; }

  Outcome run_natively(std::size_t ranks) const {
    Words build = uses_gpu ? Words{"nvcc", "-ccbin", "mpicxx", "-arch=native"} : Words{"mpicxx", "-fopenmp"};
    build.insert(build.end(), {"-O2", "-o", "native", source});
    if (read_file(source, 1_MiB).find("<gpuvp/dataflow.h>") != std::string::npos) {
      const std::filesystem::path library = source_path("platform/guest/dataflow");
      build.insert(build.end(), {"-I", library});
      for (const std::filesystem::directory_entry& file : std::filesystem::directory_iterator(library)) {
        if (file.path().extension() == ".cpp") build.push_back(file.path());
      }
    }
    const Outcome built = workspace.execute(build);
    EXPECT_EQ(built.exit_code, 0) << built.err;
    // All ranks are on this host, so nothing need listen on its network.
    return workspace.execute({"mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--mca", "btl",
                              "^tcp", "--mca", "oob_tcp_if_include", "lo", "-np", std::to_string(ranks), "./native"});
  }

  const Example& example = GetParam();
  const std::filesystem::path source =
      source_path("apps/examples/" + example.scenario).replace_filename(example.source);
  const bool uses_gpu = source.extension() == ".cu";
};

TEST_P(UnderOpenMpi, AnExamplePrintsWhatItDoesInTheSimulator) {
  const std::string which = "case=" + example.which_case;
  const Outcome simulated = simulate(example.scenario, {which});
  const std::string ranks = "/tenants/" + tenant() + "/ranks";
  const Outcome native = run_natively(workspace.summary().has(ranks) ? workspace.summary().size(ranks) : 1);
  EXPECT_EQ(native.exit_code, 0) << native.err;
  EXPECT_EQ(native.out, simulated.out);
  std::cout << native.out << "natively: " << native.err << "on cpu: " << simulated.err;
  if (!uses_gpu) return;
  const Outcome on_the_card = simulate(example.scenario, {which}, "cuda");
  EXPECT_EQ(on_the_card.out, simulated.out);
  std::cout << "on cuda: " << on_the_card.err;
}

const Example all_examples[] = {
    {"all_to_all/ring_or_naive.yaml", "ring", "all_to_all.cpp"},
    {"batched_products/unlike_gpus.yaml", "two_level", "batched_products.cu"},
    {"buffon/slow_node.yaml", "infiniband", "buffon.cu"},
    {"gradients/server_or_ring.yaml", "ring", "gradients.cu"},
    {"matrix_product/three_nodes.yaml", "infiniband", "matrix_product.cu"},
    {"molecules/three_ways.yaml", "dataflow", "components.cu"},
    {"molecules/three_ways.yaml", "gpu", "gpu.cu"},
    {"molecules/three_ways.yaml", "threads", "threads.cpp"},
    {"shallow_water/gpudirect.yaml", "gpudirect", "shallow_water.cu"},
    {"video/failing_node.yaml", "two_level", "video.cu"},
};

INSTANTIATE_TEST_SUITE_P(Examples, UnderOpenMpi, testing::ValuesIn(all_examples),
                         [](const auto& parameter) { return parameter.param.source.stem().string(); });

}  // namespace
}  // namespace gpuvp::tests
