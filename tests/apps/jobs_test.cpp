#include "tests/support/errors.h"
#include "tests/support/paths.h"
#include "tests/support/workspace.h"

namespace gpuvp::tests {
namespace {

const std::string small_log =
    "id,user,submit,run_time,gpus\n"
    "a,ann,0,100,2\n"
    "=b,bob,10,100,1\n"
    "huge,bob,20,5,3\n"
    "broken,bob,soon,5,1\n"
    "held,eve,30,,1\n";
const std::string small_cluster = "gpu: {count: 2}\njobs: {log: log.csv, queue: fifo}\n";

class Jobs : public testing::Test {
 protected:
  Jobs() { workspace.write("log.csv", small_log); }

  Json summary_of(const std::string& yaml, const std::vector<std::string>& options = {}) const {
    const Outcome outcome = workspace.run_scenario(yaml, options);
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    return workspace.summary();
  }
  std::string refusal(const std::string& yaml, const std::vector<std::string>& options = {}) const {
    const Outcome outcome = workspace.run_scenario(yaml, options);
    EXPECT_EQ(outcome.exit_code, 2);
    return outcome.err;
  }
  std::string job_rows() const { return workspace.read("gpuvp-results/jobs.csv"); }

  Workspace workspace;
};

TEST_F(Jobs, EveryJobAndRowIsAccountedFor) {
  const Outcome outcome = workspace.run_scenario(small_cluster);
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_TRUE(contains(outcome.err, "log.csv: line 5 is skipped: submit: \"soon\" is not a number"));
  EXPECT_TRUE(contains(outcome.out, "2 finished, 1 never fits, 1 never started"));

  const Json summary = workspace.summary();
  EXPECT_EQ(summary.number("/simulated_seconds"), 200);
  EXPECT_EQ(summary.number("/jobs/count"), 4);
  EXPECT_NEAR(summary.number("/jobs/gpu_allocation"), 0.75, 1e-9);
  EXPECT_EQ(summary.number("/jobs/wait/mean_seconds"), 45);
  EXPECT_EQ(summary.number("/jobs/completion/p99_seconds"), 190);
  EXPECT_DOUBLE_EQ(summary.number("/jobs/mean_slowdown"), 1.45);
  EXPECT_NEAR(summary.number("/jobs/fairness"), 2.9 * 2.9 / (2 * (1 + 1.9 * 1.9)), 1e-9);
  EXPECT_EQ(summary.number("/jobs/users/0/gpu_seconds"), 200);
  EXPECT_EQ(summary.text("/jobs/never_fit/0/jobs/0"), "huge");
  EXPECT_EQ(summary.number("/jobs/skipped_rows/count"), 1);
  EXPECT_EQ(summary.number("/jobs/bad_rows/0/line"), 5);
  EXPECT_TRUE(contains(job_rows(),
                       "\na,ann,finished,0,0,100,0,100,100,1,0,2,0,0,,0,0+1,\n'=b,bob,finished,10,100,200,90,190,"));
  EXPECT_TRUE(contains(job_rows(), "\nheld,eve,never_started,30,,"));
  EXPECT_TRUE(contains(workspace.read("gpuvp-results/cluster.csv"), "waiting_jobs\n0,2,2,0,,0,1,0\n"));
  EXPECT_TRUE(contains(workspace.read("gpuvp-results/report.html"), "gpu_allocation"));
}

TEST_F(Jobs, TakesCasesDurationsAndEvents) {
  const std::string yaml = small_cluster + "cases: {twice: {nodes: 2}}\n";
  EXPECT_EQ(summary_of(yaml, {"--set", "case=twice"}).number("/jobs/wait/max_seconds"), 0);
  EXPECT_TRUE(contains(summary_of(yaml, {"--set", "jobs.queue=shortest"}).text("/jobs/assumptions/0"),
                       "3 jobs: no time limit"));
  EXPECT_EQ(summary_of(yaml, {"--set", "duration=50s"}).number("/jobs/status/waiting"), 1);
  const Json repaired =
      summary_of(yaml + "events: [{at: 200d, node: 0, action: join}, {at: 50s, node: 0, action: fail}]");
  EXPECT_EQ(repaired.number("/jobs/restarts"), 1);
  EXPECT_EQ(repaired.number("/simulated_seconds"), 200 * 86400 + 200);
}

TEST_F(Jobs, ReadsVersion1OfOurFormats) {
  const std::string yaml =
      "nodes: $SOURCE/tests/apps/version1/nodes.csv\njobs: {log: $SOURCE/tests/apps/version1/jobs.csv}\n";
  const Json summary = summary_of(yaml + "events: {at: 1000h, node: big-1, action: fail}");
  EXPECT_EQ(summary.number("/jobs/status/finished"), 3);
  EXPECT_EQ(summary.text("/jobs/log"), "jobs.csv");
  EXPECT_EQ(summary.text("/cluster/groups/1/sharing"), "mig");
  EXPECT_TRUE(contains(job_rows(), "big-0 big-1,0+1+2+3+4+5+6+7 0+1+2+3+4+5+6+7,"));
  EXPECT_TRUE(contains(job_rows(), "sliced,0,\n"));
}

TEST_F(Jobs, ALogWithNoTimesFillsACluster) {
  workspace.write("pods.csv", "name,cpu_milli,memory_mib,num_gpu,gpu_milli\np,1000,1,1,400\n");
  workspace.write("nodes.csv", "sn,cpu_milli,memory_mib,gpu,model\nn0,64000,1024,2,G2\n");
  const std::string yaml = "nodes: nodes.csv\njobs: {log: pods.csv}";
  EXPECT_TRUE(contains(refusal(yaml), "pack the jobs with jobs.fill"));
  const Json summary = summary_of(yaml, {"--set", "jobs.fill=130%"});
  EXPECT_EQ(summary.number("/jobs/count"), 1);
  EXPECT_EQ(summary.number("/jobs/status/placed"), 4);
  EXPECT_NEAR(summary.number("/jobs/gpu_allocation"), 0.8, 1e-9);
  EXPECT_FALSE(summary.has("/jobs/wait"));
}

TEST_F(Jobs, RulesLetTheJobsOfASacctLogShareAGpu) {
  workspace.write("sacct", "1|1700000000|1000|gres/gpu:x9=1\n2|1700000000|1000|gres/gpu:x9=1\n");
  const std::string yaml = "jobs: {log: sacct, fields: [JobID, Submit, ElapsedRaw, AllocTRES]}\n";
  EXPECT_TRUE(contains(summary_of(yaml).text("/notices/1"), "GPU types that no node has, such as \"x9\""));
  EXPECT_EQ(summary_of(yaml + "gpu: {type: X9}").number("/simulated_seconds"), 2000);
  const Json shared =
      summary_of(yaml + "gpu: {type: X9, model: h100}",
                 {"--set", "jobs.traces=[{gpu_share: 50%, trace: " +
                               source_path("apps/examples/traces/h100/matmul_fp32.json.gz").string() + "}]"});
  EXPECT_EQ(shared.number("/jobs/with_trace"), 2);
  EXPECT_EQ(shared.number("/jobs/wait/max_seconds"), 0);
  EXPECT_GT(shared.number("/jobs/mean_stretch"), 1.2);
}

TEST_F(Jobs, BadInputIsRefusedWithItsPlace) {
  const std::pair<std::string, std::string> cases[] = {
      {"jobs.queue=backfil", "--set jobs.queue: unknown queue \"backfil\". Did you mean \"backfill\"?"},
      {"jobs.fill=130", "has no unit"},
      {"jobs.log=null", "the key \"log\" is missing"},
      {"gpu=[{count: 1}, {count: 1}]", "a node has one group of GPUs"},
      {"nodes=log.csv", "log.csv: it is not a node list"},
      {"events={at: 1d, node: gpu7, action: fail}", "no node is named \"gpu7\""}};
  for (const auto& [change, cause] : cases) EXPECT_TRUE(contains(refusal(small_cluster, {"--set", change}), cause));
  EXPECT_TRUE(contains(refusal(small_cluster + "cases: {a: {jobs.placement: best}}"), "unknown placement"));
  EXPECT_TRUE(contains(refusal(small_cluster, {"--emit=vcd"}), "--emit: it is for tenants"));
  workspace.write("log.csv", "run_time,trace\n1,gone.json\n");
  EXPECT_TRUE(contains(refusal(small_cluster), "log.csv names the trace \"gone.json\", which does not exist"));
}

TEST_F(Jobs, ANodeListServesTenantsToo) {
  workspace.write("nodes.csv", "cores,gpus,gpu_type,sharing\n96,1,V100M16,mps\n2,1,L40,\n");
  const Json summary = summary_of(
      "nodes: nodes.csv\ngpu: {model: t4}\ntenants: {a: {trace: $SOURCE/tests/platform/scenario/version1/trace.json}}");
  EXPECT_EQ(summary.text("/gpus/0/model"), "v100");
  EXPECT_EQ(summary.text("/gpus/0/sharing"), "mps");
  EXPECT_EQ(summary.text("/gpus/1/model"), "t4");
  EXPECT_TRUE(contains(summary.text("/notices/0"), "\"L40\", so it is simulated as t4"));
  EXPECT_TRUE(contains(summary.text("/notices/1"), "more than 64 cores"));
}

TEST_F(Jobs, ASweepChecksThemAndRunsThem) {
  workspace.write("jobs.yaml", small_cluster);
  EXPECT_EQ(workspace.gpuvp({"sweep", "jobs.yaml", "--vary", "jobs.queue=fifo,lifo"}).exit_code, 2);
  EXPECT_EQ(workspace.gpuvp({"sweep", "jobs.yaml", "--vary", "nodes=1,2"}).exit_code, 0);
  EXPECT_TRUE(contains(workspace.read("gpuvp-results/sweep.csv"), "jobs.gpu_allocation"));
}

TEST_F(Jobs, ASweepNamesWhatMakesItsPointsUnlikeOrAlike) {
  workspace.write("jobs.yaml", small_cluster);
  const Outcome outcome = workspace.gpuvp({"sweep", "jobs.yaml", "--vary", "gpu.count=2,3", "--vary", "seed=1,2"});
  EXPECT_TRUE(
      contains(outcome.out, "gpu.count=2 seed=2 leaves out 1 job that can never fit\nseed changed no figure\n"));
}

TEST_F(Jobs, AGroupOfNodesInheritsTheKeysThatItLeavesOut) {
  const Json summary = summary_of(R"(
cpu: {cores: 8, memory: 1GiB}
gpu: {type: x9, count: 3, sharing: mps}
nodes: [{cpu: {cores: 2}, gpu: {model: t4}}]
jobs: {log: log.csv}
)");
  EXPECT_EQ(summary.text("/cluster/groups/0/sharing"), "mps");
  EXPECT_EQ(summary.text("/cluster/groups/0/gpu_type"), "t4");
  EXPECT_EQ(summary.number("/cluster/groups/0/gpus"), 3);
  EXPECT_EQ(summary.number("/cluster/groups/0/memory_bytes"), 1 << 30);

  const Json of_tenants = summary_of(R"(
cpu: {cores: 3}
gpu: {count: 2, sharing: mps}
nodes: [{cpu: {clock: 1GHz}, gpu: {model: t4}}]
tenants: {a: {trace: $SOURCE/tests/platform/scenario/version1/trace.json}}
)");
  EXPECT_EQ(of_tenants.size("/cores"), 3);
  EXPECT_EQ(of_tenants.text("/gpus/1/model"), "t4");
  EXPECT_EQ(of_tenants.text("/gpus/1/sharing"), "mps");
}

TEST_F(Jobs, EqualFractionsFillOneGpu) {
  std::string log = "run_time,gpus\n";
  for (int job = 0; job < 16; ++job) log += "100,0.0625\n";
  workspace.write("log.csv", log);
  EXPECT_EQ(summary_of("jobs: {log: log.csv}").number("/simulated_seconds"), 100);
}

TEST_F(Jobs, AGpuAdmitsOnlyTheGreenContextsThatItHasSmsFor) {
  const std::string trace = source_path("apps/examples/traces/h100/matmul_fp32.json.gz");
  workspace.write("log.csv", "run_time,gpus,trace\n100,0.97," + trace + "\n100,0.03," + trace + "\n");
  EXPECT_GE(summary_of("gpu: {sharing: green-context}\njobs: {log: log.csv}").number("/jobs/wait/max_seconds"), 100);
}

TEST_F(Jobs, ATypeWithItsMemoryHasThatCardsSlices) {
  workspace.write("log.csv", "run_time,mig\n100,1g.5gb\n");
  for (const std::string type : {"a100_40", "NVIDIA-A100-SXM4-40GB"})
    EXPECT_TRUE(summary_of("gpu: {type: " + type + "}\njobs: {log: log.csv}").has("/jobs/completion")) << type;
  EXPECT_TRUE(contains(summary_of("gpu: {type: a100_80gb}\njobs: {log: log.csv}").text("/jobs/never_fit/0/reason"),
                       "gpu.model"));
}

TEST_F(Jobs, NumbersThatCouldMeanTwoThingsAreNamed) {
  workspace.write("nodes.csv", "name,cores,gpus\n1,8,1\n2,8,1\n3,8,1\n");
  EXPECT_TRUE(contains(refusal("nodes: nodes.csv\njobs: {log: log.csv}\nevents: {at: 1s, node: 1-2, action: fail}"),
                       "1 is the name of one node and the number of another"));
  EXPECT_TRUE(contains(workspace.gpuvp({"inspect", "/dev/stdin"}, "submit,gpus\n45660.4167,1\n45671.4167,1\n").out,
                       "looks like a spreadsheet's count of days"));
}

TEST_F(Jobs, SacctsRowsCountAsFarAsTheJobCame) {
  const auto inspect = [&](const std::string& rows) {
    return Json(
        workspace
            .gpuvp({"inspect", "/dev/stdin", "--json"}, "JobID|User|State|Submit|Start|End|ElapsedRaw|ReqGRES\n" + rows)
            .out);
  };
  const std::string ended = "7|ann|COMPLETED|1700000000|1700000000|1700000900|900|gpu:1\n";
  const std::string running = "7|ann|RUNNING|1700000000|1700000000|Unknown|60|gpu:1\n";
  EXPECT_EQ(inspect(ended + running).number("/gpu_seconds"), 900);
  EXPECT_EQ(inspect(running + ended).number("/gpu_seconds"), 900);
  EXPECT_EQ(
      inspect(ended + "8|bob|CANCELLED by 12|1700000000|1700000060|1700000060|0|gpu:4\n").number("/never_started"), 1);
}

TEST_F(Jobs, ATimeoutFailsTheRun) {
  const Outcome outcome = workspace.run_scenario(small_cluster, {"--timeout", "1us"});
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_TRUE(contains(outcome.err, "the run reached its --timeout"));
}

TEST_F(Jobs, InspectTellsALogFromANodeList) {
  const Json log(workspace.gpuvp({"inspect", "/dev/stdin", "--json"}, small_log).out);
  EXPECT_EQ(log.number("/jobs"), 4);
  EXPECT_EQ(log.number("/gpu_seconds"), 315);
  EXPECT_TRUE(contains(workspace.gpuvp({"inspect", "log.csv"}).out, "Bad row     line 5: submit:"));
  EXPECT_TRUE(contains(workspace.gpuvp({"inspect", "/dev/stdin", "--fields", "JobID,User"}, "7|ann\n7.0|\n").out,
                       "1 row (job step: 1)"));
  EXPECT_EQ(
      Json(workspace.gpuvp({"inspect", source_path("tests/apps/version1/nodes.csv"), "--json"}).out).number("/gpus"),
      17);
  EXPECT_TRUE(contains(workspace.gpuvp({"inspect", "/dev/stdin"}, "hello\n").err, "it is neither a trace"));
}

}  // namespace
}  // namespace gpuvp::tests
