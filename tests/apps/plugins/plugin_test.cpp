// Users' own models: plugins in a scenario, and the installed package.
#include <gtest/gtest.h>

#include <sstream>

#include "tests/support/errors.h"
#include "tests/support/paths.h"
#include "tests/support/workspace.h"

namespace gpuvp::tests {
namespace {

namespace fs = std::filesystem;

const std::string two_traces = R"(
duration: 100ms
tenants:
  a: {trace: $SOURCE/apps/labs/8-sharing/starter/frame.json, gpu_memory: 1GiB, replicas: 2}
)";

class Plugins : public testing::Test, public Workspace {
 protected:
  Plugins() { write("gcd.so", read_file(build_path("lib/gpuvp/gcd.so"), 1_GiB)); }

  Outcome run_uio(const std::vector<std::string>& overrides) const {
    std::vector<std::string> options;
    for (const std::string& change : overrides) options.insert(options.end(), {"--set", change});
    return run_scenario(R"(
plugins: [gcd.so]
devices:
  - {type: gcd}
  - {type: gcd, address: 0x100_0000_0000, irq: 63}
tenants:
  main: {program: $SOURCE/tests/apps/plugins/uio.cpp}
)",
                        options);
  }

  std::string refusal(const std::string& change) const {
    const Outcome outcome = run_uio({change});
    EXPECT_EQ(outcome.exit_code, 2) << change;
    return outcome.err;
  }
};

TEST_F(Plugins, AProgramReachesADeviceAsOnLinux) {
  for (const char* change : {"cpu.cores=1", "cpu.cores=4", "gpu.count=0"}) {
    const Outcome outcome = run_uio({change});
    ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
    EXPECT_EQ(read("gpuvp-results/main.stdout"), "done\n");
  }
  const std::string deadlock = run_uio({"tenants.main.args=masked"}).err;
  EXPECT_TRUE(contains(deadlock, "deadlock") && contains(deadlock, "waits for an interrupt of /dev/uio0")) << deadlock;
  EXPECT_TRUE(contains(run_uio({"tenants.main.args=refused"}).err, "bus error"));
}

TEST_F(Plugins, ADeviceShowsInTheBusLogAndTheWaveforms) {
  const Outcome outcome = run_scenario(R"(
plugins: [gcd.so]
devices: [{type: gcd}]
tenants:
  main: {program: $SOURCE/apps/labs/1-device/starter/try_it.cpp}
)",
                                       {"--emit", "bus,vcd"});
  ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_TRUE(contains(read("gpuvp-results/bus.csv"), ",gcd_0_port,read,0x10000000018,4,0x15,100.000,ok\n"));
  EXPECT_TRUE(contains(read("gpuvp-results/waveforms.vcd"), "$scope module gcd_0 $end\n$var wire 1 "));
}

TEST_F(Plugins, WhatCannotBeWiredIsRefusedByName) {
  write("text.so", "plain text");
  write("cut.so", read("gcd.so").substr(0, 5000));
  for (const auto& [change, message] : std::initializer_list<std::pair<const char*, const char*>>{
           {"plugins=[absent.so]", "absent.so does not exist"},
           {"plugins=[text.so]", "text.so: this is neither a shared library nor"},
           {"plugins=[cut.so]", "cut.so: the library is truncated"},
           {"plugins=[/bin/sh]", "/bin/sh: this is no plugin"},
           {"plugins=[gcd.so, ./gcd.so]", "./gcd.so gives the device type \"gcd\", which gcd.so has given already"},
           {"plugins=[]", "unknown device type \"gcd\": no plugin gives any"},
           {"devices.0.type=gdc", "unknown device type \"gdc\""},
           {"devices.0.address=0x10000000000", "clashes with devices.0, which has 0x10000000000 to 0x10000000fff"},
           {"devices.0.address=0x40000000", "clashes with the memory"},
           {"devices.0.address=0x20000000000", "clashes with the node's own registers"},
           {"devices.0.address=0xfffffffffffff000", "clashes with the node's own registers"},
           {"devices.0.address=0x10000002004", "multiple of the page size"},
           {"devices.0.address=high", "expected an address"},
           {"devices.0.irq=0", "line 0 belongs to GPU 0. Line 1 is free"},
           {"devices.0.irq=63", "line 63 belongs to devices.0"},
           {"devices.0.irq=64", "from 0 to 63"},
           {"devices.0.adress=1", "Did you mean \"address\""}}) {
    EXPECT_TRUE(contains(refusal(change), message));
  }
}

const std::string policy_source = R"(
#include <cstdio>
#include "models/plugin/plugin.h"
#include "name.h"
using namespace gpuvp::models;

[[gnu::constructor]] void announce() { std::fputs("code ran\n", stderr); }

// The first tenant has the GPU to itself. With two permits it has a slip.
struct Unfair : SharingPolicy {
  Unfair(const GpuDescription&, const SharingOptions& options) : slips(options.permits == 2) {}
  Decision decide(gpuvp::Time now, std::span<Contender> contenders) override {
    for (Contender& contender : contenders) contender.grant.may_run = &contender == contenders.data();
    return {.wake = slips ? now : gpuvp::never};
  }
  bool slips;
};

GPUVP_PLUGIN(plugin) { plugin.add(PolicyType{NAME, {"permits"}, make_policy<Unfair>}); }
)";

TEST_F(Plugins, APolicyIsBuiltOnDemandAndRefusedIfItIsForAnotherRelease) {
  write("policy.cpp", policy_source);
  write("name.h", "#define NAME \"unfair\"");
  const auto run = [&](const std::string& plugin, const std::vector<std::string>& options = {}) {
    std::vector<std::string> command{"env", "XDG_CACHE_HOME=cache"};
    const std::string scenario = "gpu: {sharing: unfair}\nplugins: [" + plugin + "]" + two_traces;
    std::ranges::copy(scenario_command(scenario, options), std::back_inserter(command));
    return execute(command);
  };
  const Outcome outcome = run("policy.cpp");
  ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_TRUE(contains(outcome.err, "code ran"));
  EXPECT_EQ(summary().text("/gpus/0/sharing"), "unfair");
  EXPECT_GT(summary().number("/tenants/a-0/kernels"), 15);
  EXPECT_EQ(summary().number("/tenants/a-1/kernels"), 0);
  EXPECT_TRUE(contains(run("policy.cpp", {"--set", "gpu.permits=2"}).err, "the policy \"unfair\" asked at"));

  std::string library;
  for (const fs::directory_entry& file : fs::directory_iterator(path("cache/gpuvp/programs"))) {
    if (!file.path().has_extension()) library = read(file);
  }
  const std::string note = std::string("gpuvp\0\0\0", 8) + GPUVP_RELEASE;
  write("old.so", library.replace(library.find(note) + 8, 8, std::string("0.0.7\0\0\0", 8)));
  const Outcome stale = run("old.so");
  EXPECT_EQ(stale.exit_code, 2);
  EXPECT_TRUE(contains(stale.err, "old.so: it was built for gpuvp 0.0.7, and this is gpuvp " GPUVP_RELEASE));
  EXPECT_FALSE(contains(stale.err, "code ran"));

  write("name.h", "#define NAME \"mps\"");
  EXPECT_TRUE(contains(run("policy.cpp").err, "the policy \"mps\", which gpuvp has given already"));
}

TEST(Package, IsCompleteAndServesAProjectOutsideTheTreeAfterAMove) {
  const Workspace user;
  const auto succeeds = [&](const std::vector<std::string>& command) {
    const Outcome outcome = user.execute(command);
    return outcome.exit_code == 0 ? testing::AssertionSuccess()
                                  : testing::AssertionFailure() << outcome.out << outcome.err;
  };
  ASSERT_TRUE(
      succeeds({CMAKE_COMMAND, "--install", build_path(""), "--component", "models", "--prefix", user.path("first")}));
  fs::rename(user.path("first"), user.path("moved"));

  const fs::path headers = user.path("moved/include/gpuvp");
  for (const fs::directory_entry& header : fs::recursive_directory_iterator(headers)) {
    std::istringstream lines(header.is_directory() ? "" : user.read(header));
    for (std::string line; std::getline(lines, line);) {
      if (!line.starts_with("#include \"")) continue;
      EXPECT_TRUE(exists(headers / line.substr(10, line.rfind('"') - 10))) << header << " has " << line;
    }
  }

  fs::copy(source_path("apps/examples/own_platform"), user.path("mine"));
  // The flags have the sanitizers, if the models were built with any.
  ASSERT_TRUE(succeeds({CMAKE_COMMAND, "-GNinja", "-S", "mine", "-B", "built",
                        std::string("-DCMAKE_CXX_FLAGS=") + CMAKE_CXX_FLAGS,
                        "-DCMAKE_PREFIX_PATH=" + user.path("moved").string()}));
  ASSERT_TRUE(succeeds({CMAKE_COMMAND, "--build", "built"}));
  EXPECT_EQ(user.execute({"built/own_platform", "fifo"}).out,
            "first is done at 10.0 ms\nsecond is done at 20.0 ms\n0 context switches\n");
  EXPECT_TRUE(contains(user.execute({"built/own_platform", "time-slice"}).out, "9 context switches"));

  const Outcome outcome =
      user.run_scenario("gpu: {sharing: fewest}\nplugins: [built/libfewest_kernels.so]" + two_traces);
  ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_GT(user.summary().number("/gpus/0/switches"), 10);
}

}  // namespace
}  // namespace gpuvp::tests
