#include <csignal>
#include <set>

#include "base/error.h"
#include "platform/sweep/point_folder.h"
#include "platform/sweep/points.h"
#include "tests/platform/sweep/sweep_fixture.h"

namespace gpuvp::tests {
namespace {

namespace fs = std::filesystem;
using namespace platform::sweep;

Words labels_of(std::string_view option) {
  Words labels;
  for (const Axis::Value& value : parse_axis(option).values) labels.push_back(value.label);
  return labels;
}

TEST(SweepPoints, SplitsValuesAtCommasOutsideBracketsAndQuotes) {
  EXPECT_EQ(labels_of("a=1, 2.5 GHz ,null"), (Words{"1", "2.5 GHz", "null"}));
  EXPECT_EQ(labels_of("a=[0,1],[2],{b: [1, 2], c: 'x]'}"), (Words{"[0,1]", "[2]", "{b: [1, 2], c: 'x]'}"}));
  EXPECT_EQ(labels_of(R"(a="0,1",'it''s,',"\",",don't,b=c)"), (Words{"0,1", "it's,", "\",", "don't", "b=c"}));
  for (const char* option : {"a", "a=", "a=1,", "a=1,,2"}) {
    EXPECT_TRUE(contains(message_of<InputError>([&] { parse_axis(option); }), "--vary a: a value is missing"));
  }
  EXPECT_TRUE(contains(message_of<InputError>([] { parse_axis("a=x,'x'"); }), "\"x\" comes twice"));
  EXPECT_TRUE(contains(message_of<InputError>([] { parse_axis("a=[0,1"); }), "--vary a: not valid YAML"));
}

TEST(SweepPoints, GivesEachAPlainFolderOfItsOwn) {
  const std::string long_name(5000, 'x');
  const Words names{"a b", "a_b", "a/b", "../..", "$(x)", "50%", "é", "", long_name + "1", long_name + "2"};
  const Axis axes[] = {axis_of_cases(names), parse_axis("gpu.count=1,2")};
  std::set<std::string> folders;
  for (const Point& point : combinations(axes)) {
    folders.insert(point.name);
    EXPECT_LT(point.name.size(), 200);
    EXPECT_EQ(point.name.find_first_of(" /$%(\xc3"), std::string::npos) << point.name;
  }
  EXPECT_EQ(folders.size(), 2 * names.size());
  EXPECT_TRUE(folders.contains("case=a_b,gpu.count=2"));
}

TEST(SweepPoints, RefusesTooManyBeforeItMakesThem) {
  std::vector<Axis> axes;
  for (char key = 'a'; key <= 'z'; ++key) axes.push_back(parse_axis(key + std::string("=0,1,2,3,4,5,6,7,8,9")));
  EXPECT_TRUE(contains(message_of<InputError>([&] { combinations(axes); }), "--vary e: a sweep has at most 10000"));
}

class Sweep : public SweepFixture {
 protected:
  /// How many points the sweep takes from an earlier one.
  int reused(const Words& options) {
    const Outcome outcome = sweep(options);
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err << outcome.out;
    return outcome.err.find("finished before") == std::string::npos ? 0 : std::stoi(outcome.err.substr(6));
  }

  /// Returns once its first two points have finished and its third, which never ends, has started.
  pid_t start_endless_sweep() {
    const pid_t process = work_.start(command({"--vary", "duration=10ms,20ms,50d", "-j", "1"}));
    EXPECT_TRUE(work_.await("gpuvp-results/points/duration=50d/.gpuvp-point-lock"));
    return process;
  }
};

TEST_F(Sweep, RunsEveryCombinationAsRunWould) {
  const Outcome outcome = sweep({"--vary", "gpu.sharing=time-slice,MPS", "--vary", "gpu.count=1,2", "--set", "seed=7"});
  ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_TRUE(contains(outcome.out, "batch slowdown"));
  EXPECT_TRUE(contains(outcome.out, "4 of 4 points finished"));
  EXPECT_EQ(column("gpu.sharing"), (Words{"time-slice", "time-slice", "MPS", "MPS"}));
  EXPECT_EQ(column("gpu.count"), (Words{"1", "2", "1", "2"}));
  EXPECT_TRUE(contains(work_.read("gpuvp-results/report.html"), "tenants.service.latency.p99_seconds"));

  work_.gpuvp({"run", "lab.yaml", "--set", "seed=7", "--set", "gpu.sharing=mps", "--out", "one"});
  const std::string summary = work_.read("one/summary.json");
  EXPECT_EQ(work_.read("gpuvp-results/points/gpu.sharing=MPS,gpu.count=1/summary.json"), summary);
  EXPECT_DOUBLE_EQ(std::stod(column("tenants.batch.slowdown").at(2)), Json(summary).number("/tenants/batch/slowdown"));
  EXPECT_DOUBLE_EQ(std::stod(column("gpus.utilization").at(2)), Json(summary).number("/gpus/0/utilization"));
}

TEST_F(Sweep, GivesTheSameFileWithOneProcessOrTwo) {
  ASSERT_EQ(sweep(many_points + Words{"-j", "1"}).exit_code, 0);
  ASSERT_EQ(sweep(many_points + Words{"-j", "2", "--out", "two"}).exit_code, 0);
  EXPECT_EQ(column("status"), Words(24, "finished"));
  EXPECT_EQ(work_.read("two/sweep.csv"), work_.read("gpuvp-results/sweep.csv"));
}

TEST_F(Sweep, TakesAllTheCasesAndKeepsTheirNamesAsText) {
  EXPECT_TRUE(contains(sweep({}).err, "there is nothing to sweep"));
  work_.write("lab.yaml", lab_ + "cases: {'=1+1': {duration: 1ms}, 'null': {duration: 2ms}, '</script> é': {}}");
  ASSERT_EQ(sweep({}).exit_code, 0);
  EXPECT_EQ(column("case"), (Words{"'=1+1", "null", "</script> é"}));
  EXPECT_EQ(column("simulated_seconds"), (Words{"0.001", "0.002", "0.02"}));
  EXPECT_FALSE(contains(work_.read("gpuvp-results/report.html"), "</script> é"));
  EXPECT_EQ(reused({"--vary", "case='null',=1+1"}), 2);
  EXPECT_EQ(column("simulated_seconds"), (Words{"0.002", "0.001"}));
}

TEST_F(Sweep, FindsSlipsBeforeAnythingRuns) {
  const std::pair<Words, std::string> slips[] = {
      {{"--vary", "seed=1,2", "--vary", "gpu.sharing=mps,mpss"}, R"(--vary gpu.sharing: unknown policy "mpss")"},
      {{"--vary", "gpu.shareing=mps"}, R"(Did you mean "sharing"?)"},
      {{"--vary", "tenants.batch.trace=step.json,absent.json"}, "absent.json does not exist"},
      {{"--vary", "case=a"}, "The scenario has no cases"},
      {{"--vary", "seed=1", "--vary", "seed=2"}, "the key comes twice"},
      {{"--vary", "seed=1", "--set", "duration=5"}, "--set duration: \"5\" has no unit"},
      {{"--vary", "seed=1", "--timeout", "5"}, "--timeout: \"5\" has no unit"},
      {{"--vary", "seed=1", "--backend", "cpuu"}, "--backend: unknown back end"},
      {{"--vary", "seed=1", "-j", "0"}, "-j: expected a whole number"},
      {{"--vary", "seed=1", "--sbatch", "time=5"}, "Add --slurm"},
      {{"--vary", "seed=1", "--slurm", "--sbatch", "array=1-5"}, "could not follow its jobs"},
  };
  for (const auto& [options, message] : slips) {
    const Outcome outcome = sweep(options);
    EXPECT_EQ(outcome.exit_code, 2) << message;
    EXPECT_TRUE(contains(outcome.err, message));
  }
  EXPECT_FALSE(fs::exists(work_.path("gpuvp-results")));
}

TEST_F(Sweep, NamesFailedPointsAndRunsTheRest) {
  work_.write("cut.json", "{\"traceEvents\": [");
  scenario_ = work_.path("lab.yaml");
  const Outcome outcome = sweep({"--vary", "tenants.batch.trace=cut.json,step.json", "--vary", "gpu.count=1,2",
                                 "--vary", "tenants.batch.gpus=[0],[1]"});
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_EQ(column("status"),
            (Words{"failed", "failed", "failed", "failed", "finished", "failed", "finished", "finished"}));
  EXPECT_TRUE(contains(outcome.out, "tenants.batch.trace=step.json gpu.count=1 tenants.batch.gpus=[1] failed: "));
  const std::string csv = work_.read("gpuvp-results/sweep.csv");
  EXPECT_TRUE(contains(csv, "cut.json: the trace is truncated"));
  EXPECT_TRUE(contains(csv, "there is no GPU 1"));
  EXPECT_FALSE(contains(csv, "work here"));
}

TEST_F(Sweep, FailsAPointAtItsTimeoutWithNoFigures) {
  const Outcome outcome = sweep({"--vary", "duration=50d", "--timeout", "100ms"});
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_TRUE(contains(outcome.out, "reached its --timeout of 100 ms"));
  EXPECT_EQ(column("simulated_seconds"), Words{});
}

TEST_F(Sweep, ResumesAfterCtrlCOrAKill) {
  for (const int signal : {SIGINT, SIGKILL}) {
    fs::remove_all(work_.path("gpuvp-results"));
    const pid_t process = start_endless_sweep();
    ::kill(-process, signal);
    EXPECT_EQ(work_.wait_for(process).exit_code, 128 + signal);
    EXPECT_FALSE(fs::exists(work_.path("gpuvp-results/sweep.csv")));

    const fs::path first = work_.path("gpuvp-results/points/duration=10ms/summary.json");
    const fs::file_time_type written = fs::last_write_time(first);
    // The endless point gets an end, and its process must be gone for it to run.
    const Outcome outcome = sweep({"--vary", "duration=10ms,20ms,50d", "--timeout", "200ms"});
    EXPECT_TRUE(contains(outcome.err, "2 of 3 points were finished before"));
    EXPECT_EQ(column("status"), (Words{"finished", "finished", "failed"}));
    EXPECT_EQ(fs::last_write_time(first), written);
  }
}

TEST_F(Sweep, ReusesAPointOnlyWhileAllThatItDependsOnIsTheSame) {
  const Words seeds{"--vary", "seed=1,2"};
  EXPECT_EQ(reused(seeds), 0);
  work_.write("lab.yaml", "# A comment\n" + lab_ + "cases: {other: {gpu.count: 2}}");
  work_.write("step.json", trace_with_kernel_of("500"));
  EXPECT_EQ(reused({"--vary", "seed=2,3,1"}), 2);
  fs::remove(work_.path("gpuvp-results/points/seed=1/summary.json"));
  EXPECT_EQ(reused(seeds), 1);
  work_.write("step.json", trace_with_kernel_of("501"));
  EXPECT_EQ(reused(seeds), 0);
  work_.write("lab.yaml", lab_ + "gpu: {sharing: mps}");
  EXPECT_EQ(reused(seeds), 0);
  EXPECT_EQ(reused({"--vary", "seed=1,2", "--set", "gpu.count=2"}), 0);
}

TEST_F(Sweep, KnowsWhatAJobIsBuiltFromAndWhatItReads) {
  work_.write("exit.h", "#define BAD 7\n");
  work_.write("job.c", R"(#include <mpi.h>
#include <stdio.h>
#include "exit.h"
int main(int argc, char** argv) {
  int number = 0;
  MPI_Init(&argc, &argv);
  FILE* data = fopen(argv[1], "r");
  if (data) fscanf(data, "%d", &number);
  fprintf(fopen("shared.out", "w"), "%s\n", argv[1]);
  MPI_Finalize();
  return number == BAD;
})");
  work_.write("lab.yaml", "tenants: {job: {program: job.c, ranks: 2}}");
  work_.write("a.txt", "1");
  const Words options{"--vary", "tenants.job.args=a.txt,b.txt", "--backend", "cpu"};
  EXPECT_EQ(reused(options), 0);
  EXPECT_EQ(reused(options), 2);
  work_.write("a.txt", "2");
  EXPECT_EQ(reused(options), 1);
  work_.write("b.txt", "3");
  EXPECT_EQ(reused(options), 1);
  work_.write("exit.h", "#define BAD 3\n");
  EXPECT_TRUE(contains(sweep(options).out, "tenants.job.args=b.txt failed: tenant \"job\" failed: "));
  EXPECT_EQ(column("status"), (Words{"finished", "failed"}));
}

TEST_F(Sweep, ComparesQueuesOnAJobLogAndKnowsTheTracesThatItNames) {
  work_.write("jobs.csv", "id,submit,run_time,gpus,trace\n1,0,100,2,\n2,1,100,2,\n3,2,10,1,step.json\n");
  work_.write("lab.yaml", "gpu: {count: 2}\njobs: {log: jobs.csv}");
  const Words options{"--vary", "jobs.queue=fifo,shortest"};
  const Outcome outcome = sweep(options);
  ASSERT_EQ(outcome.exit_code, 0) << outcome.err << outcome.out;
  EXPECT_TRUE(contains(outcome.out, "mean wait"));
  EXPECT_EQ(column("jobs.wait.max_seconds"), (Words{"198.0", "109.0"}));
  EXPECT_EQ(column("jobs.wait.quantiles_seconds"), Words{});
  EXPECT_EQ(reused(options), 2);
  work_.write("step.json", trace_with_kernel_of("400"));
  EXPECT_EQ(reused(options), 0);
  EXPECT_TRUE(contains(sweep({"--vary", "jobs.queue=fifo,fiffo"}).err, "--vary jobs.queue: unknown"));
}

TEST_F(Sweep, HasOneColumnForAKeyThatTheSummaryRepeats) {
  work_.write("jobs.csv", "id,submit,run_time,gpus\n1,0,100,1\n2,1,100,1\n");
  work_.write("lab.yaml", "gpu: {count: 2}\njobs: {log: jobs.csv}");
  ASSERT_EQ(sweep({"--vary", "jobs.fill=50%,100%"}).exit_code, 0);
  EXPECT_EQ(column("jobs.fill"), (Words{"50%", "100%"}));
}

TEST_F(Sweep, ReadsTheRecordsOfVersion1) {
  const PointFolder folder(source_path("tests/platform/sweep/version1/points/seed=1"));
  const Task task = folder.task();
  EXPECT_EQ(task.scenario, "lab.yaml");
  EXPECT_EQ(task.overrides, Words{"seed=1"});
  EXPECT_EQ(task.options, Words{"--backend=auto"});
  EXPECT_TRUE(folder.is_finished(task.fingerprint));
  EXPECT_FALSE(folder.outcome("another"));
}

TEST_F(Sweep, TakesOverAFolderOfVersion1AndKeepsItsColumns) {
  copy_results_of_version_1();
  const std::string promised = split_words(work_.read("gpuvp-results/sweep.csv"), "\n").front();
  // Another gpuvp might have found other figures.
  EXPECT_EQ(reused({"--vary", "seed=1,2"}), 0);
  for (const std::string& title : split_fields(promised, ',')) EXPECT_EQ(column(title).size(), 2) << title;
}

TEST_F(Sweep, LeavesAFolderToTheSweepThatHasIt) {
  const pid_t first = start_endless_sweep();
  const Outcome second =
      Workspace().gpuvp({"sweep", work_.path("lab.yaml"), "--vary", "seed=1", "--out", work_.path("gpuvp-results")});
  ::kill(first, SIGTERM);
  EXPECT_TRUE(contains(work_.wait_for(first).err, "stopped with 1 of 3 points left"));
  EXPECT_EQ(second.exit_code, 2);
  EXPECT_TRUE(contains(second.err, "another sweep is working here"));
}

TEST_F(Sweep, ReplacesOnlyWhatGpuvpWrote) {
  for (const std::string name : {"sweep.csv", "points/seed=1/run.log", "points/seed=1/summary.json"}) {
    fs::remove_all(work_.path("gpuvp-results"));
    work_.write("gpuvp-results/" + name, "mine");
    const Outcome outcome = sweep({"--vary", "seed=1"});
    EXPECT_TRUE(contains(outcome.err + outcome.out, name + ": gpuvp did not write this file"));
    EXPECT_EQ(work_.read("gpuvp-results/" + name), "mine");
  }
}

}  // namespace
}  // namespace gpuvp::tests
