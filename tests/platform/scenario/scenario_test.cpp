#include "platform/scenario/scenario.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "base/error.h"
#include "base/files.h"
#include "base/random.h"
#include "platform/scenario/gpu_description.h"
#include "platform/traces/trace.h"
#include "tests/support/errors.h"
#include "tests/support/paths.h"

namespace gpuvp::tests {
namespace {

using platform::ProgramSpec;
using platform::Scenario;
using platform::TraceSpec;
using Numbers = std::vector<std::uint32_t>;
using Words = std::vector<std::string>;

const std::string one_tenant = "tenants: {a: {program: solver}}\n";

/// Works in a copy of version1/, as the current folder.
class ScenarioTest : public testing::Test {
 protected:
  void SetUp() override {
    std::filesystem::copy(source_path("tests/platform/scenario/version1"), folder_.path());
    std::filesystem::current_path(folder_.path());
  }
  void TearDown() override { std::filesystem::current_path(start_folder_); }

  static Scenario read(std::string_view text, const Words& overrides = {}) {
    replace_file("lab.yaml", text);
    return platform::read_scenario("lab.yaml", overrides);
  }
  static std::string refusal(std::string_view text, const Words& overrides = {}) {
    return message_of<InputError>([&] { read(text, overrides); });
  }
  static std::string tenant_refusal(std::string_view keys) {
    return refusal(fmt::format("tenants:\n  a: {{{}}}", keys));
  }

 private:
  std::filesystem::path start_folder_ = std::filesystem::current_path();
  TemporaryFolder folder_;
};

TEST_F(ScenarioTest, ReadsTheHardwareOfVersion1) {
  const Scenario scenario = platform::read_scenario("scenario.yaml");
  EXPECT_EQ(scenario.seed, 7U);
  EXPECT_EQ(scenario.duration, 3s);
  EXPECT_EQ(scenario.nodes[0].cpu.cores, 8U);
  EXPECT_EQ(scenario.nodes[0].cpu.core_clocks().back().hertz, 3e9);
  EXPECT_EQ(scenario.nodes[0].cpu.quantum, 2us);
  EXPECT_FALSE(scenario.nodes[0].cpu.dmi);
  ASSERT_EQ(scenario.gpus.size(), 3U);
  EXPECT_EQ(scenario.gpus[1].description.sms, 132U);
  EXPECT_EQ(scenario.gpus[1].sharing.policy, "mps");
  EXPECT_EQ(scenario.gpus[1].watchdog, 60s);
  EXPECT_EQ(scenario.gpus[2].description.name, "lab-card");
  EXPECT_EQ(scenario.gpus[2].description.memory_bandwidth.bytes_per_second, 3047e9);
  EXPECT_EQ(scenario.gpus[2].description.mig_profiles.at(0).starts, (Numbers{0, 4}));
  EXPECT_EQ(scenario.gpus[2].sharing.permits, 2U);
  EXPECT_EQ(scenario.gpus[2].sharing.time_slice, 1ms);
}

TEST_F(ScenarioTest, ReadsTheTenantsOfVersion1FromAnyFolder) {
  const std::filesystem::path folder = std::filesystem::current_path();
  std::filesystem::current_path("/");
  const Scenario scenario = platform::read_scenario(folder / "scenario.yaml");
  ASSERT_EQ(scenario.tenants.size(), 4U);
  const auto& solver = scenario.tenants[0];
  const auto& program = std::get<ProgramSpec>(solver.work);
  EXPECT_EQ(program.path, folder / "solver");
  EXPECT_EQ(program.working_folder, folder);
  EXPECT_EQ(program.args, (Words{"-n", "5", "two words"}));
  EXPECT_EQ(program.env, Words{"OMP_NUM_THREADS=4"});
  EXPECT_EQ(program.standard_input, folder / "trace.json");
  EXPECT_EQ(program.files.at(0), folder / "..");
  EXPECT_EQ(solver.start, 10ms);
  EXPECT_EQ(solver.ranks[0].gpus, (Numbers{2, 0}));
  EXPECT_EQ(solver.affinity, (Numbers{0, 1}));
  EXPECT_EQ(solver.gpu_memory_limit, 2_GiB);

  const auto& trainer = scenario.tenants[1];
  EXPECT_EQ(std::get<TraceSpec>(trainer.work).step_time, 60'100us);
  EXPECT_EQ(std::get<TraceSpec>(trainer.work).period, 100ms);
  EXPECT_EQ(trainer.sharing.gpu_memory, 30_GiB);
  EXPECT_EQ(trainer.sharing.sm_share, 0.5);
  EXPECT_EQ(trainer.sharing.weight, 2.5);

  const auto& replica = scenario.tenants[3];
  EXPECT_EQ(replica.name, "service-1");
  EXPECT_EQ(replica.sharing.tenant, "service-1");
  EXPECT_EQ(replica.sharing.priority, 1);
  EXPECT_EQ(replica.sharing.deadline, 20ms);
  EXPECT_EQ(replica.sharing.mig, "1g.10gb");
  EXPECT_EQ(std::get<TraceSpec>(replica.work).arrivals->hertz, 200);
  EXPECT_EQ(std::get<TraceSpec>(replica.work).trace, std::get<TraceSpec>(trainer.work).trace);
  EXPECT_EQ(std::get<TraceSpec>(replica.work).trace->contents.kernels, 1U);
}

TEST_F(ScenarioTest, EveryKeyButTenantsHasADefault) {
  const Scenario scenario = read(one_tenant + "cpu:\n");
  EXPECT_FALSE(scenario.duration);
  EXPECT_EQ(scenario.nodes[0].cpu.cores, 4U);
  ASSERT_EQ(scenario.gpus.size(), 1U);
  EXPECT_EQ(scenario.gpus[0].description.name, "h100");
  EXPECT_EQ(scenario.gpus[0].sharing.policy, "time-slice");
  EXPECT_EQ(scenario.gpus[0].watchdog, 10s);
  EXPECT_EQ(scenario.tenants[0].ranks[0].gpus, Numbers{0});
  EXPECT_EQ(scenario.notices, Words{});
  EXPECT_EQ(read(one_tenant + "gpu: {count: 0}").tenants[0].ranks[0].gpus, Numbers{});
}

TEST_F(ScenarioTest, ReadsFilesAsPeopleAndEditorsWriteThem) {
  const std::string text =
      "---\r\ncpu: {clock: 2.5 GHz, dmi: No}\r\ngpu:\r\n  model: H100\r\n  sharing: MPS\r\ntenants:\r\n"
      "  a: &base {program: solver, args: -n  5, affinity: '0-1,3', env: [A=b=c]}\r\n"
      "  b: {<<: *base, args: 7}\r\n";
  std::string carriage_returns_only = text;
  std::erase(carriage_returns_only, '\n');
  Words forms;
  for (const std::string& utf8 : {text, carriage_returns_only}) {
    std::string little_endian = "\xff\xfe";
    std::string big_endian = "\xfe\xff";
    for (const char letter : utf8) {
      little_endian += {letter, '\0'};
      big_endian += {'\0', letter};
    }
    forms.insert(forms.end(), {utf8, "\ufeff" + utf8, little_endian, big_endian});
  }
  for (const std::string& form : forms) {
    const Scenario scenario = read(form);
    EXPECT_EQ(scenario.nodes[0].cpu.core_clocks().back().hertz, 2.5e9);
    EXPECT_FALSE(scenario.nodes[0].cpu.dmi);
    EXPECT_EQ(scenario.gpus[0].sharing.policy, "mps");
    EXPECT_EQ(std::get<ProgramSpec>(scenario.tenants[0].work).args, (Words{"-n", "5"}));
    EXPECT_EQ(std::get<ProgramSpec>(scenario.tenants[1].work).args, Words{"7"});
    EXPECT_EQ(std::get<ProgramSpec>(scenario.tenants[1].work).env, Words{"A=b=c"});
    EXPECT_EQ(scenario.tenants[1].affinity, (Numbers{0, 1, 3}));
  }
}

TEST_F(ScenarioTest, GpusGoRoundRobinPastThoseAskedFor) {
  const auto gpus_of = [](const Scenario& scenario) {
    Numbers gpus;
    for (const auto& tenant : scenario.tenants)
      gpus.insert(gpus.end(), tenant.ranks[0].gpus.begin(), tenant.ranks[0].gpus.end());
    return gpus;
  };
  const std::string replicas = "gpu: {count: 3}\ntenants:\n  a: {program: solver, replicas: 4}\n";
  EXPECT_EQ(gpus_of(read(replicas)), (Numbers{0, 1, 2, 0}));
  EXPECT_EQ(gpus_of(read(replicas + "  b: {program: solver, gpus: [0]}")), (Numbers{1, 2, 0, 1, 0}));

  replace_file("two.json", R"([{"ph": "X", "cat": "kernel", "pid": 3, "ts": 1, "dur": 1},
                               {"ph": "X", "cat": "kernel", "pid": 5, "ts": 1, "dur": 1}])");
  EXPECT_EQ(gpus_of(read("gpu: {count: 3}\ntenants: {a: {trace: two.json, replicas: 2}}")), (Numbers{0, 1, 2, 0}));
  const Scenario folded = read("tenants: {a: {trace: two.json}}");
  EXPECT_EQ(gpus_of(folded), (Numbers{0, 0}));
  EXPECT_EQ(folded.notices.back(), "the trace of \"a\" uses 2 GPUs, and their work is put on 1");
}

TEST_F(ScenarioTest, GivesNotices) {
  EXPECT_EQ(
      read("gpu: {permits: 2}\ntenants: {a: {trace: trace.json, replicas: 2, sm_share: 5%, deadline: 1ms}}").notices,
      (Words{"gpu.permits is not used by the policy \"time-slice\"",
             "the GPU memory footprint of \"a\" is unknown, so it is taken to fit. Set tenants.a.gpu_memory",
             "tenants.a.sm_share is not used by the policy \"time-slice\""}));

  EXPECT_EQ(read(one_tenant + "duration: 1s", {"tenants.a.start=1s"}).notices,
            Words{"tenants.a.start is not within the duration, so the tenant never runs"});

  replace_file("rank.json", R"({"distributedInfo": {"world_size": 8}, "traceEvents": [
    {"ph": "i", "name": "[memory]", "args": {"Device Type": 1, "Total Reserved": 1024}},
    {"ph": "X", "cat": "kernel", "ts": 1, "dur": 1}]})");
  const Scenario rank = read("tenants: {a: {trace: rank.json}}");
  EXPECT_EQ(rank.tenants[0].sharing.gpu_memory, 1_KiB);
  EXPECT_TRUE(contains(rank.notices.back(), "rank.json: it is one rank of a multi-GPU job"));
}

TEST_F(ScenarioTest, AnErrorHasThePlaceAndTheNearestChoice) {
  EXPECT_EQ(refusal(one_tenant + "gpu:\n  count: 1\n  sharing: mpss\n"),
            R"(lab.yaml:4:12: gpu.sharing: unknown policy "mpss". Did you mean "mps"?)");
  EXPECT_EQ(refusal(one_tenant + "cpu:\n  core: 2\n"),
            R"(lab.yaml:3:3: cpu: unknown key "core". Did you mean "cores"?)");
  EXPECT_EQ(refusal("\ufefftenant: {}"), R"(lab.yaml:1:1: unknown key "tenant". Did you mean "tenants"?)");
  EXPECT_EQ(refusal(one_tenant, {"gpu.model=h10O"}),
            R"(--set gpu.model: unknown GPU model "h10O". Did you mean "h100"?)");
  EXPECT_EQ(refusal(one_tenant, {"gpu.shaing=mps"}),
            R"(--set gpu.shaing: unknown key "shaing". Did you mean "sharing"?)");
  EXPECT_EQ(refusal("tenants: {solver: {program: solver}}", {"tenants.sovler.start=1ms"}),
            R"(--set tenants.sovler.start: unknown tenant "sovler". Did you mean "solver"?)");
}

TEST_F(ScenarioTest, SaysHowToRunATraceThatIsGivenAsAProgram) {
  const std::string advice =
      "trace.json is a trace, not a program. Run a scenario file that has tenants: {NAME: {trace: ";
  EXPECT_TRUE(contains(tenant_refusal("program: trace.json, arrivals: 5/s"), advice));
  EXPECT_TRUE(contains(message_of<InputError>([] { platform::program_scenario("trace.json", {}, {}); }), advice));
}

TEST_F(ScenarioTest, RefusesWrongValues) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"duration: 3", R"(lab.yaml:2:11: duration: "3" has no unit)"},
      {"duration: 3 sec", R"(unknown unit of time "sec")"},
      {"duration: 0s", "must be at least 1 ns"},
      {"duration: [1s]", "expected a single value, and found a list"},
      {"seed: -1", "expected a whole number"},
      {"version: 2\nfuture: 1", R"(this gpuvp reads version 1, and the file says "2")"},
      {"cpu: {cores: 65}", R"(cpu.cores: expected a whole number from 1 to 64, and found "65")"},
      {"cpu: {cores: 2.5}", "expected a whole number"},
      {"cpu: {cores:2}", "needs a colon and a space"},
      {"cpu: {clock: 2Hz}", "must be from 1MHz to 100GHz"},
      {"cpu: {dmi: maybe}", "expected true or false"},
      {"gpu: h100", R"(such as "model: ...", and found "h100")"},
      {"gpu: [{count: 40}, {count: 40}]", "gpu.1: a node has at most 64 GPUs"},
      {"gpu: {model: absent.yaml}", "absent.yaml does not exist"},
      {"seed: 1\nseed: 2", R"(lab.yaml:3:1: duplicate key "seed", also at lab.yaml:2:1)"},
      {"cpu: {cores: 2", "not valid YAML"},
      {"cpu:\n  cores:2\n  dmi: no", "Line 3 needs a colon and a space"},
      {"seed = 2\nduration: 1s", "needs a colon and a space"},
      {"cpu:\n\tcores: 2", "Indent with spaces"},
      {"seed:\u00a02\ncpu: {}", "no-break spaces"},
      {"cpu:\n\u00a0\u00a0cores: 2", "lab.yaml:3:1: The file has no-break spaces"},
      {"duration: 4\xb5s", "lab.yaml:2:11: this text is not UTF-8"},
      {"---\nseed: 2", "lab.yaml:3:1: a second YAML document"},
      {"cases: {big: {cpu.cores: 99}}", "lab.yaml:2:26: cpu.cores: expected a whole number"},
      {"cases: {big: 4}", "cases.big: expected overrides"},
  };
  for (const auto& [text, expected] : cases) EXPECT_TRUE(contains(refusal(one_tenant + std::string(text)), expected));
  EXPECT_TRUE(contains(refusal(""), "lab.yaml:1:1: the scenario has no tenants"));
  EXPECT_TRUE(contains(refusal("tenants: [a]"), "found a list"));
  EXPECT_TRUE(contains(refusal("tenants: {}"), "name at least one tenant"));
}

TEST_F(ScenarioTest, RefusesWrongTenants) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"start: 1ms", "lab.yaml:2:3: tenants.a: a tenant has either a program or a trace"},
      {"program: solver, trace: trace.json", "either a program or a trace"},
      {"program: absent.cu", "lab.yaml:2:16: tenants.a.program: absent.cu does not exist"},
      {"program: .", "is a folder"},
      {"program: solver, files: [., absent]", "tenants.a.files.1: absent does not exist"},
      {"program: solver, args: a 'b c'", "Write a list"},
      {"program: solver, env: [A]", "write variables like"},
      {"program: solver, gpu_memory: 1GiB", R"(Did you mean "gpu_memory_limit"?)"},
      {"program: solver, gpus: [1]", "there is no GPU 1: gpu.count is 1"},
      {"program: solver, gpus: [0, 0]", "GPU 0 is named twice"},
      {"program: solver, gpus: 1", "could be a count"},
      {"program: solver, affinity: 2-4", "there is no core 4: cpu.cores is 4"},
      {"program: solver, affinity: []", "name at least one core"},
      {"program: solver, node: 1", "there is no node 1"},
      {"program: solver, sm_share: 0.5", "like 50%"},
      {"program: solver, sm_share: 101%", "at most 100%"},
      {"program: solver, weight: nan", "expected a number"},
      {"trace: trace.json, args: [1]", "only a tenant with a program has this key"},
      {"trace: trace.json, arrivals: 200", R"(Did you mean "200/s"?)"},
      {"trace: trace.json, arrivals: 1/s, period: 1s", "not by both"},
      {"trace: trace.json, gpus: []", "a trace needs a GPU"},
      {"trace: trace.json, gpu_memory: 2GiB, gpu_memory_limit: 1GiB", "gpu_memory of 2 GiB does not fit"},
      {"trace: solver", "lab.yaml:2:14: tenants.a.trace: solver: it is neither a PyTorch"},
  };
  for (const auto& [keys, expected] : cases) EXPECT_TRUE(contains(tenant_refusal(keys), expected));
  for (const std::string name : {"a/b", "..", "''", "\"a\\nb\""}) {
    EXPECT_TRUE(contains(refusal("tenants: {" + name + ": {program: solver}}"), "also that of its result files"));
  }
  EXPECT_TRUE(contains(refusal("tenants: {a: {program: solver, replicas: 2}, a-1: {program: solver}}"),
                       R"(a tenant and a replica are both "a-1")"));
}

TEST_F(ScenarioTest, RefusesTenantsThatAGpuCannotHoldAtTheFirstTooMany) {
  const auto three = [](std::string_view policy, std::string_view keys) {
    const std::string tenant = fmt::format("{{trace: trace.json, {}}}", keys);
    return refusal(fmt::format("gpu: {{sharing: {0}}}\ntenants:\n  a: {1}\n  b: {1}\n  c: {1}", policy, tenant));
  };
  EXPECT_TRUE(contains(three("mps", "gpu_memory: 30GiB"), "lab.yaml:5:3: tenants.c: on GPU 0: "));
  EXPECT_TRUE(contains(three("mig", "mig: 4G.40GB"), "lab.yaml:4:3: tenants.b: on GPU 0: "));
}

TEST_F(ScenarioTest, TenantsThatNameNoMigProfileGetOne) {
  const Scenario scenario = read("gpu: {sharing: mig}\ntenants: {a: {program: solver, replicas: 2}}");
  EXPECT_EQ(scenario.tenants[1].sharing.mig, "3g.40gb");
}

TEST_F(ScenarioTest, HasTenantsOrJobs) {
  EXPECT_TRUE(contains(refusal("tenants: {a: {trace: trace.json}}", {"jobs.log=pods.csv"}),
                       "a scenario has tenants or jobs, not both"));
  EXPECT_TRUE(contains(refusal("jobs: {log: pods.csv}"), "only gpuvp run and gpuvp sweep schedule a job log"));
}

TEST_F(ScenarioTest, SpreadsTenantsAndRanksOverNodes) {
  const Scenario scenario = read(
      "gpu: {count: 2}\nnodes: [{count: 2}, {cpu: {cores: 8}, gpu: {count: 0}}]\ntenants:\n"
      "  job: {program: solver, ranks: 6}\n  single: {program: solver, replicas: 2}\n"
      "  pinned: {program: solver, ranks: 2, node: 1, gpus: [1]}\n  wide: {program: solver, affinity: 7}");
  const auto places = [&](std::size_t tenant) {
    std::string text;
    for (const auto& rank : scenario.tenants[tenant].ranks) {
      text += std::to_string(rank.node) + ":";
      for (const std::uint32_t gpu : scenario.local_gpus(rank)) text += std::to_string(gpu);
      text += " ";
    }
    return text;
  };
  EXPECT_EQ(places(0), "0:0 0:1 1:0 1:0 2: 2: ");
  EXPECT_EQ(places(1) + places(2), "0:0 0:1 ");
  EXPECT_EQ(places(3), "1:1 1:1 ");
  EXPECT_EQ(places(4), "2: ");
}

TEST_F(ScenarioTest, RefusesNodesAndEventsThatCannotBe) {
  const std::string two_kinds = "nodes: [{gpu: {count: 2}}, {}]\ntenants: {a: {program: solver, gpus: [1]}}";
  EXPECT_TRUE(contains(refusal(two_kinds, {"tenants.a.node=1"}), "node 1 has no GPU 1"));
  EXPECT_TRUE(contains(refusal(two_kinds, {"tenants.a.node=2"}), "there is no node 2"));
  EXPECT_TRUE(contains(refusal(two_kinds, {"events=[{at: 1s, node: 0, action: slow}]"}), "factor"));
  EXPECT_TRUE(contains(refusal(two_kinds, {"events=[{at: 1s, node: 0, action: fails}]"}), "Did you mean \"fail\"?"));
  EXPECT_TRUE(contains(refusal(two_kinds, {"network.oversubscription=2"}), "Give nodes_per_switch too"));
}

TEST_F(ScenarioTest, OverridesReachAnyKey) {
  const Scenario scenario = read(
      "duration: 1s\ngpu: [{count: 1}, {count: 1}]\ncpu: {cores: 2}\n"
      "tenants: {a.b: {program: solver}, a: {program: solver}, c: {program: solver}}",
      {"duration=null", "gpu.sharing=fifo", "gpu.1.sharing=mps", "cpu={dmi: false}", "tenants.a.b.start=1ms",
       "tenants.c=null", "tenants.d.trace=trace.json", "seed=1", "seed=2"});
  EXPECT_FALSE(scenario.duration);
  EXPECT_EQ(scenario.seed, 2U);
  EXPECT_EQ(scenario.gpus[0].sharing.policy, "fifo");
  EXPECT_EQ(scenario.gpus[1].sharing.policy, "mps");
  EXPECT_EQ(scenario.nodes[0].cpu.cores, 2U);
  EXPECT_FALSE(scenario.nodes[0].cpu.dmi);
  EXPECT_EQ(scenario.tenants.at(0).start, 1ms);
  EXPECT_EQ(scenario.tenants.at(2).name, "d");

  EXPECT_TRUE(contains(refusal(one_tenant, {"seed"}), "--set seed: there is no value"));
  EXPECT_TRUE(contains(refusal(one_tenant, {"cpu..cores=1"}), "is not a dotted key"));
  EXPECT_TRUE(contains(refusal(one_tenant, {"seed=1", "seed.low=1"}), "within the single value"));
  EXPECT_TRUE(contains(refusal(one_tenant, {"gpu=[{}]", "gpu.1.count=1"}), "there is no item 1"));
  EXPECT_TRUE(contains(refusal(one_tenant, {"tenants.b=null"}), R"(unknown tenant "b")"));
}

TEST_F(ScenarioTest, ACaseIsAppliedBeforeOtherOverrides) {
  const Scenario split = platform::read_scenario("scenario.yaml", Words{"tenants.trainer.sm_share=40%", "case=split"});
  EXPECT_EQ(split.gpus[0].sharing.policy, "green-context");
  EXPECT_EQ(split.tenants[1].sharing.sm_share, 0.4);
  EXPECT_EQ(split.tenants[2].sharing.sm_share, 0.25);
  EXPECT_EQ(refusal(one_tenant + "cases: {split: {}}", {"case=spilt"}),
            R"(--set case: unknown case "spilt". Did you mean "split"?)");
}

TEST_F(ScenarioTest, AnOverrideNeedSuitOnlyTheChosenCase) {
  const std::string two = "tenants: {a: {program: solver}, b: {program: solver}}\ncases: {alone: {tenants.b: null}}";
  EXPECT_EQ(read(two, {"tenants.b.start=1ms"}).tenants.at(1).start, 1ms);
  EXPECT_TRUE(contains(refusal(two, {"tenants.b.start=1ms", "case=alone"}), R"(unknown tenant "b")"));
  EXPECT_EQ(read("cases: {two: {gpu.count: 2}}", {"tenants.a.program=solver"}).tenants.size(), 1U);
}

TEST_F(ScenarioTest, AProgramIsATenantNamedMain) {
  const Scenario scenario = platform::program_scenario("solver", Words{"a b", "", "null"}, Words{"cpu.cores=2"});
  ASSERT_EQ(scenario.tenants.size(), 1U);
  EXPECT_EQ(scenario.tenants[0].name, "main");
  EXPECT_EQ(scenario.nodes[0].cpu.cores, 2U);
  const auto& program = std::get<ProgramSpec>(scenario.tenants[0].work);
  EXPECT_EQ(program.args, (Words{"a b", "", "null"}));
  EXPECT_EQ(program.working_folder, std::filesystem::current_path());
  EXPECT_EQ(message_of<InputError>([] { platform::program_scenario("absent.cu", {}); }), "absent.cu does not exist");
}

TEST_F(ScenarioTest, HasLimits) {
  std::string aliases = "a0: &a0 [x, x, x, x, x, x, x, x]\n";
  for (int level = 1; level < 12; ++level) {
    aliases += fmt::format("a{0}: &a{0} [*a{1}, *a{1}, *a{1}, *a{1}, *a{1}, *a{1}, *a{1}, *a{1}]\n", level, level - 1);
  }
  EXPECT_TRUE(contains(refusal(aliases), "with its aliases expanded, the file is over the limit"));
  EXPECT_TRUE(contains(refusal("a: &a [*a]"), "an alias cannot stand within the value that it names"));
  EXPECT_TRUE(contains(refusal(std::string(99, '[') + std::string(99, ']')), "nested deeper than the limit of 32"));
  EXPECT_TRUE(contains(refusal("cases:\n  " + std::string(5000, 'x') + ": {}"), "A key of over 1024 bytes"));
  EXPECT_TRUE(contains(refusal(std::string(2 << 20, '#')), "larger than the limit of 1 MiB"));
}

TEST_F(ScenarioTest, ReadsOrRefusesAnyDamagedFile) {
  const std::string whole = read_file("scenario.yaml", 1_MiB);
  RandomStream random(1, "damage");
  for (int round = 0; round < 300; ++round) {
    constexpr std::string_view letters = "0-.:,[]{}&*'\"\n\t #?|~\xff";
    std::string text = whole;
    text[random.below(text.size())] = letters[random.below(letters.size())];
    try {
      EXPECT_FALSE(read(text).tenants.empty());
    } catch (const InputError& error) {
      EXPECT_TRUE(contains(error.what(), "lab.yaml:"));
    }
  }
}

TEST_F(ScenarioTest, EveryBuiltinGpuIsValid) {
  ASSERT_FALSE(platform::builtin_gpu_names().empty());
  for (const std::string_view name : platform::builtin_gpu_names()) EXPECT_EQ(platform::builtin_gpu(name).name, name);
}

TEST_F(ScenarioTest, RefusesWrongGpuDescriptions) {
  const auto with = [whole = read_file("gpu.yaml", 1_MiB)](std::string_view old_text, std::string_view new_text) {
    replace_file("card.yaml", std::string(whole).replace(whole.find(old_text), old_text.size(), new_text));
    return refusal(one_tenant + "gpu: {model: card.yaml}");
  };
  EXPECT_EQ(with("  sms:", "  smss:"), R"(card.yaml:7:3: measured: unknown key "smss". Did you mean "sms"?)");
  EXPECT_TRUE(contains(with("  sms: 132\n", ""), R"(the key "sms" is missing)"));
  EXPECT_TRUE(contains(with("assumed:\n", "assumed:\n  sms: 1\n"), "assumed.sms: the key is also at card.yaml:7:3"));
  EXPECT_TRUE(contains(with("sms: 132", "sms: 0"), "sms must be more than zero"));
  EXPECT_TRUE(contains(with("1980MHz", "1980"), "measured.clock: \"1980\" has no unit"));
  EXPECT_TRUE(contains(with("version: 1", "version: 2"), "this gpuvp reads version 1"));
}

}  // namespace
}  // namespace gpuvp::tests
