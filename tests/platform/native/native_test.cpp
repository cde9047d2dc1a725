// `gpuvp measure` and `gpuvp calibrate` with stand-ins for the card's tools and its runtime, and their files.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <sstream>

#include "base/error.h"
#include "base/random.h"
#include "platform/native/calibration.h"
#include "platform/native/measurement.h"
#include "platform/scenario/gpu_description.h"
#include "tests/support/errors.h"
#include "tests/support/paths.h"
#include "tests/support/workspace.h"

namespace gpuvp::tests {
namespace {

using namespace platform;

testing::AssertionResult ends_with(const Outcome& outcome, int exit_code, std::string_view complaint) {
  if (outcome.exit_code == exit_code && outcome.err.find(complaint) != std::string::npos)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "exit code " << outcome.exit_code << ": " << outcome.err;
}

/// A host whose card is a script. Files in the folder say what state the card is in.
// NOLINTNEXTLINE(cppcoreguidelines-virtual-class-destructor): GoogleTest destroys a fixture through its base
class FakeHost : public testing::Test, public Workspace {
 protected:
  void SetUp() override {
    if (!has_cuda_toolkit()) GTEST_SKIP() << "the observer needs the CUDA Toolkit";
    write("program", "");
    write("trace.json.gz", read_file(source_path("reference/h100/traces/elementwise.json.gz"), 1_MiB));
    write("processes", "");
    write("load", "0");
    write("modes", "Default, Disabled");
    add_tool("nvidia-smi", fmt::format(R"sh(case $1 in
      --query-compute-apps=*) /bin/cat processes ;;
      *utilization*) echo "GPU-{0}, $(/bin/cat load)" ;;
      *) echo "0, GPU-{0}, Fake Card, 580.1, 9.0, $(/bin/cat modes)" ;;
    esac)sh",
                                       card_id_));
  }

  ~FakeHost() override { std::filesystem::remove(fmt::format("/tmp/gpuvp-card-{}.lock", card_id_)); }

  void add_tool(const std::string& name, const std::string& script) const {
    write("tools/" + name, "#!/bin/sh\n" + script + "\n");
    permissions(path("tools/" + name), std::filesystem::perms::owner_all);
  }

  static std::string tenant(const std::string& kind, const std::string& more = {}) {
    return fmt::format("{{program: program, native: ['{}'], args: [{}], {}}}",
                       build_path("tests/platform/native/fake_tenant").string(), kind, more);
  }

  /// Only the stand-ins are on the PATH, so that a real card is never touched.
  Outcome on_host(std::vector<std::string> words) const {
    words.insert(words.begin(),
                 {"env", "-u", "CUDA_VISIBLE_DEVICES", "PATH=" + path("tools").string(), build_path("bin/gpuvp")});
    return execute(words);
  }

  Outcome measure(const std::string& tenants, const std::string& gpu = "{}") const {
    write("scenario.yaml", fmt::format("gpu: {}\ntenants: {{{}}}\n", gpu, tenants));
    return on_host({"measure", "scenario.yaml", "--save", "saved.yaml", "--repeats", "3"});
  }

  std::string card_id_ = fmt::format("test{}", ::getpid());
};

TEST_F(FakeHost, MeasureKeepsSpansTheCardAndTheSources) {
  ASSERT_TRUE(ends_with(measure("a: " + tenant("steady")), 0, ""));
  const Measurement saved = read_measurement(path("saved.yaml"));
  EXPECT_EQ(saved.card, "Fake Card");
  EXPECT_EQ(saved.driver, "580.1");
  ASSERT_EQ(saved.tenants.size(), 1);
  EXPECT_EQ(saved.tenants[0].runs, std::vector<Time>(3, 30ms));
  EXPECT_EQ(saved.tenants[0].sources.at("program"), hash_of_file(path("program")));
}

TEST_F(FakeHost, TenantsWaitForTheirStartAndGetTheirShareUnderMps) {
  add_tool("nvidia-cuda-mps-control", R"(read -r order; echo "$1$order" >>orders; echo 4321)");
  const std::string tenants =
      fmt::format("early: {}, late: {}", tenant("steady"), tenant("steady", "start: 400ms, sm_share: 25%"));
  ASSERT_TRUE(ends_with(measure(tenants, "{sharing: mps}"), 0, ""));
  EXPECT_EQ(read("orders"), "-d\nget_server_list\nquit\n");

  std::map<std::string, std::vector<std::int64_t>> starts;  // by share
  std::istringstream runs(read("runs"));
  std::string share;
  for (std::int64_t nanoseconds = 0; runs >> nanoseconds >> share;) starts[share].push_back(nanoseconds);
  EXPECT_EQ(starts["none"].size(), 2) << "each runs alone once, without MPS";
  ASSERT_EQ(starts["100"].size(), 3);
  ASSERT_EQ(starts["25"].size(), 3);
  std::vector<Time> lags;
  for (std::size_t run = 0; run < 3; ++run) lags.emplace_back(1ns * (starts["25"][run] - starts["100"][run]));
  EXPECT_GT(median(lags), 200ms);
}

TEST_F(FakeHost, AnAbsentBusyOrNoisyCardIsExitThreeAndSavesNothing) {
  const std::string steady = "a: " + tenant("steady");
  EXPECT_TRUE(ends_with(measure("a: " + tenant("noisy")), 3, "too noisy: the runs of \"a\" spread by"));
  write("load", "60");
  EXPECT_TRUE(ends_with(measure(steady), 3, "Fake Card is busy: its load is 60%"));
  write("processes", fmt::format("GPU-{}, 77, python\n", card_id_));
  EXPECT_TRUE(ends_with(on_host({"calibrate", "--save", "saved.yaml"}), 3, "process 77 (python) is using it"));
  std::filesystem::remove(path("tools/nvidia-smi"));
  EXPECT_TRUE(ends_with(measure(steady), 3, "needs a real GPU"));
  EXPECT_TRUE(ends_with(on_host({"calibrate", "--save", "saved.yaml"}), 3, "needs a real GPU"));
  EXPECT_FALSE(exists(path("saved.yaml")));
}

TEST_F(FakeHost, WhatTheHostCannotApplyIsRefusedByName) {
  const std::string one = "a: " + tenant("steady"), two = one + ", b: " + tenant("steady");
  for (const std::string policy : {"mig", "green-context", "exclusive", "mutex", "fifo", "priority", "weighted", "edf"})
    EXPECT_TRUE(ends_with(measure(two, "{sharing: " + policy + "}"), 2, '"' + policy + "\" cannot be applied"));
  EXPECT_TRUE(ends_with(measure(two, "{time_slice: 1ms}"), 2, "gpu.time_slice cannot be applied"));
  EXPECT_TRUE(ends_with(measure(two, "{count: 2}"), 2, "a measurement has one GPU"));
  EXPECT_TRUE(ends_with(measure("a: {trace: trace.json.gz}"), 2, "Give its command"));
  EXPECT_TRUE(ends_with(measure("a: {trace: trace.json.gz, native: x, period: 5ms}"), 2, "`arrivals` or `period`"));
  EXPECT_TRUE(ends_with(measure(two, "{sharing: mps}"), 3, "cannot apply the policy \"mps\""));
  add_tool("nvidia-cuda-mps-control", "");
  EXPECT_TRUE(ends_with(measure(two, "{sharing: mps}"), 3, "the daemon started no server"));
  write("modes", "Exclusive_Process, Disabled");
  EXPECT_TRUE(ends_with(measure(two), 3, "cannot apply the policy \"time-slice\""));
  write("modes", "Default, Enabled");
  EXPECT_TRUE(ends_with(measure(one), 3, "divided by MIG"));
}

TEST_F(FakeHost, ATenantThatCannotBeMeasuredIsNamed) {
  EXPECT_TRUE(ends_with(measure("a: " + tenant("growing")), 1, "other work than in its run alone"));
  EXPECT_TRUE(ends_with(measure("a: " + tenant("failing")), 1, "\"a\" failed on the real GPU: it exited with code 7"));
  EXPECT_TRUE(ends_with(measure("a: " + tenant("idle")), 2, "no GPU operation was seen"));
  EXPECT_TRUE(ends_with(measure("a: {program: program, native: absent}"), 2, "absent: cannot run it"));
  const std::string finite = fmt::format("a: {{trace: trace.json.gz, native: ['{}', finite]}}",
                                         build_path("tests/platform/native/fake_tenant").string());
  EXPECT_TRUE(ends_with(measure(finite), 2, "its command ended too soon"));
}

TEST_F(FakeHost, SaveNeverReplacesAnotherKindOfFile) {
  write("saved.yaml", "tenants: {mine: {program: a.cu}}\n");
  EXPECT_TRUE(ends_with(measure("a: " + tenant("steady")), 2, "it exists, and is no measurement"));
  EXPECT_TRUE(ends_with(on_host({"calibrate", "--save", "saved.yaml"}), 2, "it exists, and is no GPU description"));
  EXPECT_TRUE(ends_with(on_host({"calibrate", "--save", "absent/card.yaml"}), 2, "cannot write in its folder"));
  EXPECT_EQ(read("saved.yaml"), "tenants: {mine: {program: a.cu}}\n");
}

Measurement odd_measurement() {
  RandomStream random(1, "kernels");
  StreamKernels stream{.digest = random.next()};
  for (int launch = 0; launch < 60; ++launch) stream.times.emplace_back(1ns * random.below(100'000'000));
  return {"A \"card\": #1",
          "580",
          "2026-01-01",
          2s,
          {{"a: b", {{"args", "- x\ny"}}, {{"../é.h", 1}}, {1500ns, 7h}, {stream}},
           {"null", {{"trace", "~"}}, {{"t", UINT64_MAX}}, {3ms}, {}, StepMarks{false, 2ms}}}};
}

TEST(MeasurementFile, ReadsBackAsItWas) {
  const Workspace work;
  work.write("saved", measurement_text(odd_measurement()));
  EXPECT_EQ(read_measurement(work.path("saved")), odd_measurement());
}

TEST(MeasurementFile, IsRefusedIfCutShortOrOfALaterVersion) {
  const Workspace work;
  std::string text = measurement_text(odd_measurement());
  for (std::size_t size = 0; size + 1 < text.size(); size += 7) {
    work.write("saved", text.substr(0, size));
    EXPECT_THROW(read_measurement(work.path("saved")), InputError) << size;
  }
  work.write("saved", text.substr(0, text.find("runs: [") + 8));
  EXPECT_TRUE(contains(message_of<InputError>([&] { read_measurement(work.path("saved")); }), "the file is cut short"));
  work.write("saved", text.replace(text.find("version: 1"), 10, "version: 2"));
  EXPECT_THROW(read_measurement(work.path("saved")), InputError);
}

ProbedCard probed_h100() {
  ProbedCard card{"NVIDIA H100 80GB HBM3", "580", "2026-12-25"};
  card.readings.add_run(read_file(source_path("reference/validation/saved/probe.txt"), 1_MiB));
  return card;
}

models::GpuDescription described(const ProbedCard& card) {
  const Workspace work;
  work.write("card.yaml", describe_card(card, "lab: 1"));
  return read_gpu_description(work.path("card.yaml"));
}

TEST(Calibration, OfAnH100AgreesWithTheBuiltInModel) {
  const models::GpuDescription builtin = builtin_gpu("h100");
  for (const auto& gpu :
       {described(probed_h100()), read_gpu_description(source_path("reference/validation/card.yaml"))}) {
    EXPECT_EQ(gpu.product, builtin.product);
    EXPECT_EQ(gpu.sms, builtin.sms);
    EXPECT_EQ(gpu.shared_per_sm, builtin.shared_per_sm);
    EXPECT_EQ(gpu.l2_cache, builtin.l2_cache);
    EXPECT_EQ(gpu.mig_profiles.size(), builtin.mig_profiles.size());
    EXPECT_NEAR(gpu.memory_bandwidth.bytes_per_second / builtin.memory_bandwidth.bytes_per_second, 1, 0.02);
    for (const auto time : {&models::GpuDescription::time_slice, &models::GpuDescription::context_switch,
                            &models::GpuDescription::block_save})
      EXPECT_NEAR(to_seconds(gpu.*time) / to_seconds(builtin.*time), 1, 0.1);
  }
}

TEST(Calibration, OfAnUnknownCardBorrowsFromTheNearestModel) {
  ProbedCard card = probed_h100();
  card.product = "Half an H100";
  card.readings.add_run("sms 66\nsms 66");
  const models::GpuDescription gpu = described(card);
  EXPECT_EQ(gpu.name, "lab: 1");
  EXPECT_NEAR(gpu.fp32_teraflops, builtin_gpu("h100").fp32_teraflops / 2, 0.01);
  EXPECT_EQ(gpu.mig_slots, 0);
}

TEST(Calibration, BearsOneStrayRunButNotTwo) {
  Readings one_stray = probed_h100().readings, two_strays = one_stray;
  one_stray.add_run("pinned_to_host 55e9\npinned_to_host 20e9");
  EXPECT_NO_THROW(one_stray.require_quiet());
  two_strays.add_run("pinned_to_host 40e9\npinned_to_host 20e9");
  EXPECT_TRUE(contains(message_of<UnavailableError>([&] { two_strays.require_quiet(); }), "too noisy: pinned_to_host"));
}

TEST(Spread, LeavesOutOneRunInFour) {
  EXPECT_EQ(median({9ms, 1ms, 4ms, 2ms}), 3ms);
  EXPECT_DOUBLE_EQ(spread({100ms, 500ms, 101ms, 99ms, 20ms}), 0.02);
  EXPECT_DOUBLE_EQ(spread({100ms, 150ms, 90ms}), 0.6);
}

}  // namespace
}  // namespace gpuvp::tests
