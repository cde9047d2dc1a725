#include <gtest/gtest.h>

#include <sstream>

#include "tests/support/errors.h"
#include "tests/support/paths.h"
#include "tests/support/workspace.h"

namespace gpuvp::tests {
namespace {

const std::filesystem::path programs = "tests/platform/guest/cuda/programs";

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

class Cuda : public testing::Test, protected Workspace {
 protected:
  void SetUp() override {
    if (!has_cuda_toolkit()) GTEST_SKIP() << "this needs the CUDA Toolkit";
  }

  Outcome run_case(const std::string& name, const std::vector<std::string>& options = {}) const {
    return run_program(programs / "semantics.cu", {name}, options);
  }

  /// For a case that ends its tenant in failure though all its checks hold. Returns the cause.
  std::string cause_in(const std::string& name) const {
    EXPECT_EQ(run_case(name).out, "") << name;
    EXPECT_EQ(summary().text("/tenants/main/status"), "failed") << name;
    return summary().text("/tenants/main/cause");
  }

  static void expect_success(const Outcome& outcome) { EXPECT_EQ(outcome.exit_code, 0) << outcome.out << outcome.err; }
};

TEST_F(Cuda, BehavesAsNvidiasRuntimeDoes) {
  const std::vector<std::string> cases = lines_of(run_program(programs / "semantics.cu").out);
  ASSERT_FALSE(cases.empty());
  for (const std::string& name : cases) {
    if (name.starts_with("failing_")) continue;
    SCOPED_TRACE(name);
    expect_success(run_case(name));
  }
}

TEST_F(Cuda, WorksAcrossTwoGpus) {
  expect_success(run_scenario(R"(
gpu: {count: 2}
tenants:
  main: {program: $SOURCE/tests/platform/guest/cuda/programs/semantics.cu, args: [two_devices], gpus: [0, 1]}
  copier:
    program: $SOURCE/tests/platform/guest/cuda/programs/semantics.cu
    args: [copies_between_devices_keep_their_order]
    gpus: [0, 1]
  graph: {program: $SOURCE/tests/platform/guest/cuda/programs/semantics.cu, args: [graphs_across_devices], gpus: [0, 1]}
)"));
  EXPECT_GT(summary().number("/gpus/1/utilization"), 0);
}

TEST_F(Cuda, ThreadsShareOneCore) { expect_success(run_case("many_threads", {"--set", "cpu.cores=1"})); }

TEST_F(Cuda, KernelOutputKeepsItsPlace) {
  EXPECT_EQ(run_case("output_keeps_its_order").out, "before\nkernel\nafter\n");
}

TEST_F(Cuda, ItsOwnThreadsKeepNoProcessAlive) {
  EXPECT_EQ(run_case("main_leaves_after_a_callback").out, "main\nother\n");
}

TEST_F(Cuda, AddressesAndLabelsDoNotDependOnTiming) {
  const std::string usual = run_case("addresses_and_labels").out;
  EXPECT_EQ(lines_of(usual).size(), 8);
  EXPECT_EQ(run_case("addresses_and_labels", {"--set", "cpu.cores=1", "--set", "cpu.clock=100MHz"}).out, usual);
}

TEST_F(Cuda, GraphsReplayUnderOtherTiming) {
  for (const char* name : {"capture_of_forks_and_joins", "graphs_that_allocate", "nodes_of_every_kind"}) {
    expect_success(run_case(name, {"--record", "graph.recording"}));
    expect_success(gpuvp({"run", source_path(programs / "semantics.cu"), "--backend", "replay:graph.recording", "--set",
                          "cpu.clock=100MHz", "--set", "gpu.sharing=fifo", "--", name}));
  }
}

TEST_F(Cuda, AResetIsNoContextSwitch) {
  expect_success(run_case("reset_starts_afresh"));
  EXPECT_EQ(summary().number("/gpus/0/switches"), 0);
}

TEST_F(Cuda, FaultsAreStickyAndNamed) {
  EXPECT_TRUE(contains(cause_in("failing_address"), "kernel add<<<(1,2),1>>>, block"));
  EXPECT_TRUE(contains(cause_in("failing_alignment"), "memory_cases.h:"));
  EXPECT_TRUE(contains(cause_in("failing_overrun"), "past a 512"));
  EXPECT_TRUE(contains(run_case("failing_assertion").err, "Assertion `value == 1` failed"));
  EXPECT_EQ(run_case("failing_trap").out, "");
}

TEST_F(Cuda, NothingUnsupportedPassesSilently) {
  EXPECT_TRUE(contains(cause_in("failing_unsupported_call"), "cudaDestroyTextureObject is not supported"));
  const auto [exit_code, out, notices] = run_case("ignored_hint");
  EXPECT_EQ(exit_code, 0) << out;
  if (contains(out, "with edge data")) {  // from CUDA 13 on
    EXPECT_TRUE(contains(notices, "the data of a graph's edge has no effect"));
  }
  EXPECT_TRUE(contains(notices, "cudaCtxResetPersistingL2Cache has no effect"));
  EXPECT_TRUE(contains(notices, "a limit for the L2 cache"));
}

TEST_F(Cuda, KernelsDroppedAtTheEndGetANotice) {
  EXPECT_TRUE(contains(run_case("ends_before_its_kernel").err, "ended before its kernels"));
  EXPECT_FALSE(contains(run_case("synchronises_at_exit").err, "ended before its kernels"));
}

TEST_F(Cuda, ARefusedLaunchGetsANotice) {
  const std::string notices = run_case("bad_configurations").err;
  EXPECT_TRUE(contains(notices, "kernel bounded() was not launched (cudaErrorInvalidValue): a block has 65 threads"));
  EXPECT_TRUE(contains(notices, "its grid is (0,1,1), and must be from (1,1,1) to (2147483647,65535,65535)"));
  EXPECT_TRUE(contains(notices, "48129 bytes of dynamic shared memory, and may have 48128"));
}

TEST_F(Cuda, AnOldMakefileWorksWithSeparateCompilation) {
  write("Makefile", "VPATH = " + source_path(programs).string() + R"(
FLAGS = -ccbin g++ -m64 -arch=sm_35 --default-stream per-thread -Xcompiler -Wall
app: separate_main.o separate_library.o
	$(NVCC) $^ -o $@ -L/usr/local/cuda/lib64 -lcudart -lcuda
%.o: %.cu
	$(NVCC) $(FLAGS) -dc "$<" -o $@
)");
  expect_success(execute({"make", "NVCC='" + build_path("bin/gpuvp").string() + "' cc"}));
  for (const char* name : {"linked_device_code", "each_thread_has_a_default_stream"}) {
    expect_success(gpuvp({"run", "app", "--backend", "cpu", "--", name}));
  }
}

TEST_F(Cuda, ACMakeProjectBuildsUnchanged) {
  const std::string toolchain = build_path("lib/gpuvp/toolchain.cmake");
  expect_success(execute({"cmake", "-S", source_path(programs), "-B", "build", "--toolchain", toolchain}));
  expect_success(execute({"cmake", "--build", "build", "-j2"}));
  const Outcome tests = execute({"ctest", "--test-dir", "build", "--output-on-failure"});
  EXPECT_TRUE(contains(tests.out, "0 tests failed out of 2"));
}

TEST_F(Cuda, ThrustAndCubWork) { expect_success(run_program(programs / "libraries.cu")); }

TEST_F(Cuda, WorksFromCWithNamesThatCudaHasDropped) {
  write("plain.c", R"(
#include <cuda_runtime_api.h>
int main(void) {
  void* memory;
  char byte = 0;
  if (cudaMalloc(&memory, 1) || cudaMemset(memory, 42, 1) || cudaThreadSynchronize()) return 1;
  return cudaMemcpy(&byte, memory, 1, cudaMemcpyDeviceToHost) ? 1 : byte;
})");
  EXPECT_EQ(gpuvp({"run", "plain.c", "--backend", "cpu"}).exit_code, 42);
}

}  // namespace
}  // namespace gpuvp::tests
