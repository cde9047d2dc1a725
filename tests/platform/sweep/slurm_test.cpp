#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <set>

#include "base/child_process.h"
#include "tests/platform/sweep/sweep_fixture.h"

namespace gpuvp::tests {
namespace {

namespace fs = std::filesystem;

/// A real Slurm of its own, whose arrays have at most 10 tasks.
class SlurmSweep : public SweepFixture {
 protected:
  void SetUp() override {
    constexpr int cannot_run_here = 77;
    launcher_ = {"env", configuration_};
    while (!fs::exists(folder_.path() / "ready")) {
      if (cluster_.exit_code() == cannot_run_here) GTEST_SKIP() << cluster_.output();
      ASSERT_FALSE(cluster_.exit_code()) << cluster_.output();
      pause_briefly(nullptr);
    }
  }
  void TearDown() override {
    cluster_.ask_to_stop();
    cluster_.wait(nullptr);
  }

  /// The lines that one of Slurm's commands prints.
  Words ask(const Words& words) const {
    return split_words(run_to_end({words, {configuration_}}, nullptr).output, "\n");
  }
  /// One field of each task.
  Words tasks(const std::string& field, const std::string& states = "all") const {
    return ask({"squeue", "--noheader", "--array", "--states=" + states, "--format=" + field});
  }
  std::size_t arrays() const {
    const Words ids = tasks("%F");
    return std::set(ids.begin(), ids.end()).size();
  }
  void await_tasks(const std::string& state, std::size_t count) const {
    while (tasks("%i", state).size() != count) ::usleep(50'000);
  }

  const TemporaryFolder folder_;
  const std::string configuration_ = "SLURM_CONF=" + (folder_.path() / "slurm.conf").string();
  ChildProcess cluster_{
      {{source_path("scripts/local-slurm"), folder_.path(), "MaxArraySize=10", "PartitionName=other Nodes=localhost"}},
      folder_.path() / "output"};
};

TEST_F(SweepFixture, SaysThatThereIsNoSlurm) {
  launcher_ = {"env", "PATH=/nowhere"};
  const Outcome outcome = sweep({"--vary", "seed=1", "--slurm"});
  EXPECT_EQ(outcome.exit_code, 3);
  EXPECT_TRUE(contains(outcome.err, "login nodes"));
}

TEST_F(SlurmSweep, GivesTheSameFileAsThisMachineWhateverTheNames) {
  const std::string odd = "é 'a' \"b\" $(touch made) `touch made` %j \\n\n#SBATCH";
  scenario_ = odd + "/lab.yaml";
  work_.write(scenario_, lab_);
  work_.write(odd + "/step.json", work_.read("step.json"));
  ASSERT_EQ(sweep(many_points + Words{"-j", "1"}).exit_code, 0);
  const Outcome outcome = sweep(many_points + Words{"--slurm", "--out", odd, "--sbatch", "partition=other", "--sbatch",
                                                    "--time=7", "--sbatch", "comment=$(touch made)"});
  ASSERT_EQ(outcome.exit_code, 0) << outcome.err << outcome.out;
  EXPECT_EQ(work_.read(odd + "/sweep.csv"), work_.read("gpuvp-results/sweep.csv"));
  EXPECT_EQ(tasks("%P %l %k"), Words(24, "other 7:00 $(touch made)"));
  EXPECT_EQ(arrays(), 3);
  EXPECT_FALSE(fs::exists(work_.path("made")));
}

TEST_F(SlurmSweep, NeitherLosesNorDoublesTheJobsOfAStoppedSweep) {
  const Words options{"--vary", "seed=1,2,3", "--slurm", "--sbatch", "hold"};
  for (const int signal : {SIGKILL, SIGINT}) {
    fs::remove(work_.path("../err"));
    const pid_t process = work_.start(command(options));
    ASSERT_TRUE(work_.await("../err"));
    while (!contains(work_.read("../err"), "JobHeldUser")) ::usleep(50'000);
    ::kill(process, signal);
    EXPECT_EQ(work_.wait_for(process).exit_code, 128 + signal);
    EXPECT_EQ(tasks("%T"), Words(3, "PENDING"));
  }
  const std::string job = tasks("%F").front();
  ask({"scontrol", "release", job + "_0"});
  await_tasks("COMPLETED", 1);

  const pid_t process = work_.start(command(options));
  ask({"scontrol", "release", job + "_[1-2]"});
  EXPECT_EQ(work_.wait_for(process).exit_code, 0);
  EXPECT_EQ(column("status"), Words(3, "finished"));
  EXPECT_EQ(tasks("%F"), Words(3, job));
}

TEST_F(SlurmSweep, ReplacesJobsWhoseScenarioHasChanged) {
  const Words options{"--vary", "seed=1,2", "--slurm"};
  const pid_t process = work_.start(command(options + Words{"--sbatch", "hold"}));
  await_tasks("PENDING", 2);
  work_.write("step.json", trace_with_kernel_of("400"));
  ask({"scontrol", "release", tasks("%F").front() + "_0"});
  await_tasks("FAILED", 1);
  EXPECT_TRUE(contains(work_.read("gpuvp-results/points/seed=1/run.log"), "was changed during the sweep"));
  ::kill(process, SIGINT);
  work_.wait_for(process);

  EXPECT_EQ(sweep(options).exit_code, 0);
  EXPECT_EQ(tasks("%i", "PENDING"), Words{});
}

TEST_F(SlurmSweep, FindsTheJobsInAListOfVersion1) {
  copy_results_of_version_1();
  ask({"sbatch", "--hold", "--array=0-1", "--job-name=gpuvp-0123456789ab", "--wrap=true"});
  await_tasks("PENDING", 2);
  EXPECT_EQ(sweep({"--vary", "seed=1,2", "--slurm"}).exit_code, 0);
  EXPECT_EQ(tasks("%i", "PENDING"), Words{});
}

TEST_F(SlurmSweep, KeepsTheNamesOfCasesAsText) {
  const std::string long_name = std::string(2500, 'x') + ";touch made;" + std::string(2488, 'y');
  work_.write("lab.yaml", lab_ + R"yaml(cases:
  <script>: {}
  =1+1: {}
  "it's \"so\"\n#SBATCH --hold": {}
  $(touch made) é 名前: {}
  ? )yaml" + long_name + "\n  : {}\n");
  ASSERT_EQ(sweep({}).exit_code, 0);
  ASSERT_EQ(sweep({"--slurm", "--out", "slurm"}).exit_code, 0);
  const std::string csv = work_.read("slurm/sweep.csv");
  EXPECT_EQ(csv, work_.read("gpuvp-results/sweep.csv"));
  for (const std::string& cell : Words{"<script>", "'=1+1", "\"it's \"\"so\"\"\n#SBATCH --hold\"",
                                       "$(touch made) é 名前", '"' + long_name + '"'}) {
    EXPECT_TRUE(contains(csv, "\n" + cell + ",finished,"));
  }
  EXPECT_FALSE(fs::exists(work_.path("made")));
}

TEST_F(SlurmSweep, FailsThePointsThatSlurmEnds) {
  const pid_t process = work_.start(command({"--vary", "duration=1ms,50d,51d", "--slurm", "-j", "1"}));
  ASSERT_TRUE(work_.await("gpuvp-results/points/duration=50d/.gpuvp-point-lock"));
  const std::string job = tasks("%F").front();
  EXPECT_EQ(tasks("%K", "PENDING"), Words{"2"});
  ask({"scancel", job + "_2"});
  ask({"scancel", job + "_1"});
  const Outcome outcome = work_.wait_for(process);
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_EQ(column("status"), (Words{"finished", "failed", "failed"}));
  EXPECT_TRUE(contains(outcome.out, "duration=50d failed: Slurm ended it as CANCELLED"));
}

TEST_F(SlurmSweep, KeepsToALimitOnSubmittedJobsAndPassesOnOtherRefusals) {
  const Outcome refused = sweep({"--vary", "seed=1", "--slurm", "--sbatch", "partition=absent"});
  EXPECT_EQ(refused.exit_code, 2);
  EXPECT_TRUE(contains(refused.err, "invalid partition"));

  // Such limits need an accounting database, so this stands in for one of 3 jobs.
  work_.write("bin/sbatch", R"sh(#!/bin/sh
for word; do case $word in --array=0-*) last=${word#*0-} ;; esac; done
[ $(($(squeue --noheader --array | wc -l) + last)) -lt 3 ] && PATH=${PATH#*:} exec sbatch "$@"
echo "sbatch: error: QOSMaxSubmitJobPerUserLimit" >&2
exit 1
)sh");
  fs::permissions(work_.path("bin/sbatch"), fs::perms::owner_all);
  launcher_.push_back("PATH=" + work_.path("bin").string() + ":" + std::getenv("PATH"));
  const Outcome outcome = sweep({"--vary", "seed=1,2,3,4,5", "--slurm"});
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_TRUE(contains(outcome.err, "Slurm takes no more jobs for now"));
  EXPECT_EQ(tasks("%T"), Words(5, "COMPLETED"));
}

}  // namespace
}  // namespace gpuvp::tests
