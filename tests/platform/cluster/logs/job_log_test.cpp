#include "platform/cluster/logs/job_log.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/random.h"
#include "platform/cluster/logs/log_times.h"
#include "tests/support/errors.h"

namespace gpuvp::tests {
namespace {

using namespace platform::cluster;
using std::chrono::days;

const std::string sacct_header = "JobID|User|State|Submit|Start|End|Elapsed|Timelimit|AllocTRES|JobName\n";
const std::string sacct_rows =
    "10|ann|RUNNING|2025-09-07T22:00:00|2025-09-08T00:00:00|Unknown|1-02:03:04|UNLIMITED|"
    "billing=32,cpu=32,gres/gpu:a100=1,gres/gpu=1,mem=128G,node=1|train|v2\n"
    "10.batch||RUNNING|2025-09-08T00:00:00|2025-09-08T00:00:00|Unknown|1-02:03:04||cpu=32,gres/gpu=1,node=1|batch\n"
    "11_3|bob|COMPLETED|2025-09-07T22:00:30|2025-09-07T22:01:00|2025-09-07T22:03:00|02:00|01:00:00|"
    "cpu=16,gres/gpu=8,gres/gpumem=0,mem=1.50T,node=2|\"sweep\n"
    "11_[4-9%2]|bob|PENDING|2025-09-07T22:00:30|Unknown|Unknown|00:00:00|Partition_Limit||sweep\n"
    "12|bob|CANCELLED by 7|2025-09-07T23:00:00|None|2025-09-07T23:05:00|00:00:00|10:00||x\n";
const std::string swf_rows =
    "; Computer: none\n;\n"
    "  2  7.5 -0.0 88.51 4 -1 -1 4 149.0 1024 1 7 -1 3 -1 -1 -1 -1\n"
    "  1\t0 0 10 -1 -1 -1 2 -1 -1 1 -1 -1 -1 -1 -1 -1 -1\n"
    "  1 0 0 4 2 -1 -1 2 -1 -1 2 -1 -1 -1 -1 -1 -1 -1\n"
    "  3 9 5 -1 -1 -1 -1 8 60 -1 5 7 -1 -1 -1 -1 -1 -1\n";
const std::string openb_rows =
    "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,qos,pod_phase,creation_time,deletion_time,scheduled_time\n"
    "p0,6000,12288,1,460,,LS,Running,427061,12902960,427063\n"
    "p1,88000,1024,8,1000,V100M16|V100M32,BE,Failed,5,20,10\n"
    "p2,3152,5600,0,0,nan,BE,Pending,7,90,\n";
const std::string plain_rows =
    "# version: 1\n"
    "id,user,submit,run_time,time_limit,nodes,cpus,memory,gpus,gpu_share,gpu_type,mig,trace,step_time\n"
    "a,ann,0,2h,1-00:00:00,2,8,64GiB,4,,a100|h100,,,\n"
    "b,bob,1.5,90,,,0.5,,0.25,,,,bert.json,60.1ms\n"
    "c,,200d,00:01:30,,,,,,,,3G.40gb,,\n"
    "d,ann,3,,,,,,2,50%,,,bert.json,60.1ms\n";

class JobLogs : public testing::Test {
 protected:
  LoadedLog read(const std::string& text, const LogOptions& options = {}) const {
    replace_file(folder.path() / "log", text);
    return read_job_log(folder.path() / "log", options);
  }
  std::string refusal(const std::string& text, const LogOptions& options = {}) const {
    return message_of<InputError>([&] { read(text, options); });
  }
  /// What the one job of a sacct log with these fields holds.
  std::string held(const std::string& fields, const std::string& values, const LogOptions& options = {}) const {
    const JobLog log = read(fmt::format("JobID|{}\n1|{}\n", fields, values), options).log;
    const Request& request = log.jobs.at(0).request;
    std::string text =
        fmt::format("{}{} x {} CPUs, {}, {} x {}", request.parts, request.parts_share_nodes ? "*" : "",
                    request.milli_cpus / whole, to_text(request.memory), request.gpus, request.gpu_share);
    for (const auto& types : log.gpu_type_lists) {
      for (const std::string& type : types) text += " " + type;
    }
    return log.mig_profiles.empty() ? text : text + " " + log.mig_profiles[0];
  }

  TemporaryFolder folder;
};

TEST_F(JobLogs, SacctHasOneJobForEachId) {
  const auto [log, contents] = read(sacct_header + sacct_rows);
  ASSERT_EQ(log.jobs.size(), 4U);
  EXPECT_EQ(contents.skipped_rows, (decltype(contents.skipped_rows){{"job step", 1}}));
  EXPECT_EQ(log.users, (std::vector<std::string>{"ann", "bob"}));
  EXPECT_EQ(log.jobs[0].submit, 0s);
  EXPECT_EQ(log.jobs[0].run_time, 26h + 3min + 4s);
  EXPECT_EQ(log.jobs[0].time_limit, 0s);
  EXPECT_EQ(log.jobs[0].request, (Request{.memory = 128_GiB, .milli_cpus = 32000, .gpus = 1, .gpu_types = 0}));
  EXPECT_EQ(log.jobs[1].name, "11_3");
  EXPECT_EQ(log.jobs[1].submit, 30s);
  EXPECT_EQ(log.jobs[1].run_time, 2min);
  EXPECT_EQ(log.jobs[1].time_limit, 1h);
  EXPECT_EQ(log.jobs[1].request, (Request{.memory = 768_GiB, .milli_cpus = 8000, .gpus = 4, .parts = 2}));
  EXPECT_EQ(log.jobs[2].run_time, never_started);
  EXPECT_EQ(log.jobs[3].run_time, never_started);
  EXPECT_TRUE(contains(contents.assumptions.at(0), "1 job: still running"));
}

TEST_F(JobLogs, SacctNeedsAHeaderOrItsFields) {
  const LogOptions options{
      .fields = parse_field_list("jobid%20,user,state,submit,start,end,elapsed,timelimit,alloctres,jobname")};
  std::string with_last_bars = sacct_rows;
  for (std::size_t end = 0; (end = with_last_bars.find('\n', end)) != std::string::npos; end += 2)
    with_last_bars.insert(end, "|");
  for (const std::string& text : {sacct_rows, with_last_bars, sacct_header + sacct_rows + sacct_header + sacct_rows}) {
    const LoadedLog loaded = read(text, options);
    EXPECT_EQ(loaded.log.jobs.size(), 4U);
    EXPECT_EQ(loaded.contents.bad_row_count, 0U);
  }
  EXPECT_TRUE(contains(refusal(sacct_rows), "without a header line. Name its fields"));
  EXPECT_TRUE(contains(refusal(sacct_rows, {.fields = {"JobID", "User", "End", "Start", "State"}}),
                       "line 1 has 11, and the list names 5"));
  EXPECT_TRUE(contains(refusal("JobID   JobName\n------- -------\n12      x\n"), "Run sacct with -P"));
}

TEST_F(JobLogs, SacctsFieldsMayBeShortenedOrRepeated) {
  const LogOptions options{.fields = parse_field_list("job,sub,elapsed,time%12,ncpu,nnode,Elapsed,ElapsedRaw")};
  const Job job = read("7|1700000000|01:00|02:00:00|8|2|01:00|60\n", options).log.jobs.at(0);
  EXPECT_EQ(job.run_time, 1min);
  EXPECT_EQ(job.time_limit, 2h);
  EXPECT_EQ(job.request, (Request{.milli_cpus = 4000, .parts = 2}));
  EXPECT_EQ(held("NCPUS|NNodes|NCPUS", "4|1|4"), "1 x 4 CPUs, 0 B, 0 x 1000");
}

TEST_F(JobLogs, SacctsResourcesInEverySpelling) {
  EXPECT_EQ(held("AllocTRES", "cpu=4,gres/gpu:v100=1,gres/gpu:t4=2,mem=492800M,node=1"),
            "1 x 4 CPUs, 481.2 GiB, 3 x 1000 v100 t4");
  EXPECT_EQ(held("AllocTRES", "cpu=2K,gres/gpu=3,mem=4096,node=2"), "2 x 1024 CPUs, 2 GiB, 2 x 1000");
  EXPECT_EQ(held("AllocTRES", "cpu=1,gres/gpu:nvidia_a100_3g.39gb=2,gres/gpu=2,node=1"),
            "1 x 1 CPUs, 0 B, 2 x 1000 3g.40gb");
  EXPECT_EQ(held("AllocTRES", "cpu=1,gres/mps=30,node=1"), "1 x 1 CPUs, 0 B, 1 x 300");
  EXPECT_EQ(held("AllocTRES", "cpu=1,gres/shard:l4=1,gres/shard=1,node=1", {.shards_per_gpu = 3}),
            "1 x 1 CPUs, 0 B, 1 x 333 l4");
  EXPECT_EQ(held("AllocTRES|ReqTRES", "cpu=2,gres/gpu:a100=1,gres/gpu=1,node=1|cpu=1,gres/gpu=1"),
            "1 x 2 CPUs, 0 B, 1 x 1000");
  EXPECT_EQ(held("AllocTRES|ReqTRES", "|cpu=8,gres/gpu:h100=2,mem=1G,node=1"), "1 x 8 CPUs, 1 GiB, 2 x 1000 h100");
  EXPECT_EQ(held("AllocTRES", "cpu=1,gres/gpu:a100=1,node=1", {.ignores_gpu_types = true}),
            "1 x 1 CPUs, 0 B, 1 x 1000");
  EXPECT_EQ(held("NNodes|NCPUS|ReqMem|ReqGRES", "2|8|512Mc|gpu:k80:2(IDX:0-1),tmp:9"),
            "2 x 4 CPUs, 2 GiB, 2 x 1000 k80");
  EXPECT_EQ(held("NNodes|NCPUS|ReqMem|AllocGRES", "2|8|4Gn|7696487:2"), "2 x 4 CPUs, 4 GiB, 1 x 1000");
  EXPECT_EQ(held("ReqNodes|AllocCPUS|ReqCPUS|ReqMem|ReqGRES", "1|0|6|0?|gpu"), "1 x 6 CPUs, 0 B, 1 x 1000");
  EXPECT_EQ(held("AllocCPUS|ReqMem", "64|64G"), "64* x 1 CPUs, 1 GiB, 0 x 1000");
}

TEST_F(JobLogs, SacctsTimesInEverySpelling) {
  const JobLog log = read(
                         "JobIDRaw|Submit|Start|End|Suspended|TimelimitRaw\n"
                         "1|2024-02-28T23:59:00|2024-02-28 23:59:30|2024/03/01 00:00|00:30|90\n"
                         "2|1709164800|29.02.2024 00:00:00|Unknown|00:00:00|UNLIMITED\n"
                         "3|2024-02-29T02:00:00+02:00|2024-02-29T00:00:00Z|2024-02-29T00:00:01.5|00:00:00|\n")
                         .log;
  ASSERT_EQ(log.jobs.size(), 3U);
  EXPECT_EQ(log.jobs[0].run_time, 24h);
  EXPECT_EQ(log.jobs[0].time_limit, 90min);
  EXPECT_EQ(log.jobs[1].submit, 1min);
  EXPECT_EQ(log.jobs[1].run_time, 24h);  // until the log's last time
  EXPECT_EQ(log.jobs[2].submit, 1min);
  EXPECT_EQ(log.jobs[2].run_time, 1500ms);
  for (const char* date : {"01/02/2024 10:00", "0", "9/13/25", "Ystday 12:00", "2023-02-29T00:00:00"}) {
    EXPECT_TRUE(contains(refusal(fmt::format("JobID|Submit|Elapsed\n1|{}|00:10\n", date)), "line 2: Submit: ")) << date;
  }
}

TEST_F(JobLogs, ASpreadsheetsDatesAreReadWhereTheFileShowsTheirOrder) {
  const std::pair<std::string, std::string> cases[] = {{"9/12/2025 14:06", "9/13/2025 0:06"},
                                                       {"9/12/2025 2:06:00 PM", "9/13/2025 12:06:00 AM"},
                                                       {"12/09/2025 14:06", "13/09/2025 00:06"},
                                                       {"12 Sep 2025 14:06:00", "13-sep-2025 00:06"},
                                                       {"45912,5875", "45913.0041666667"}};
  for (const auto& [first, second] : cases) {
    const JobLog log =
        read(fmt::format("JobID;Submit;ElapsedRaw\n1;2025-09-12;1\n2;{};1\n3;{};1\n", first, second)).log;
    EXPECT_EQ(log.jobs.at(1).submit, 14h + 6min) << first;
    EXPECT_EQ(log.jobs.at(2).submit, 24h + 6min) << second;
  }
  EXPECT_EQ(read("submit,run_time,gpus\n1/2/2025,1,1\n1/13/2025,1,1\n").log.jobs.at(1).submit, days(11));
  EXPECT_TRUE(contains(refusal("submit,run_time,gpus\n13/1/2025,1,1\n1/13/2025,1,1\n"), "one way only"));
}

TEST_F(JobLogs, ARequeuedJobIsItsLastRunFromItsFirstSubmission) {
  const auto [log, contents] = read(
      "JobID|User|Submit|Start|ElapsedRaw\n"
      "7|ann|1700000000|1700000010|50\n7|ann|1700000060|1700000100|300\n7|ann|1700000400|Unknown|0\n"
      "7||1700000100|1700000100|299\n7|bob|1700000500|1700000500|5\n"
      "8+0|ann|1700000000|1700000000|9\n8+1|ann|1700000000|1700000000|9\n");
  ASSERT_EQ(log.jobs.size(), 4U);
  EXPECT_EQ(log.jobs[0].submit, 0s);
  EXPECT_EQ(log.jobs[0].run_time, 300s);
  EXPECT_EQ(log.jobs[1].run_time, 5s);
  EXPECT_EQ(contents.skipped_row_count(), 3U);
  EXPECT_TRUE(contains(contents.assumptions.at(0), "2 jobs: part of a heterogeneous job"));
}

TEST_F(JobLogs, ABarInFreeTextShiftsNothing) {
  const JobLog log = read(
                         "JobID|JobName|Submit|Elapsed|Constraints|AllocTRES\n"
                         "1|a|b|c|1700000000|00:10||cpu=2,node=1\n2|d|1700000000|00:20|x|y|cpu=3,node=1\n")
                         .log;
  ASSERT_EQ(log.jobs.size(), 2U);
  EXPECT_EQ(log.jobs[0].run_time, 10s);
  EXPECT_EQ(log.jobs[1].run_time, 20s);
  EXPECT_EQ(log.jobs[1].request.milli_cpus, 3000U);
  EXPECT_TRUE(contains(refusal("JobID,AllocTRES,JobName\n1,cpu=1,gres/gpu=1,a\n"), "line 2: it has 4 cells"));
}

TEST_F(JobLogs, Swf) {
  const auto [log, contents] = read(swf_rows);
  ASSERT_EQ(log.jobs.size(), 3U);
  EXPECT_EQ(contents.skipped_rows, (decltype(contents.skipped_rows){{"part of a job's run", 1}}));
  EXPECT_EQ(log.jobs[0].submit, 7500ms);
  EXPECT_EQ(log.jobs[0].run_time, 88510ms);
  EXPECT_EQ(log.jobs[0].time_limit, 149s);
  EXPECT_EQ(log.jobs[0].request,
            (Request{.memory = 1_MiB, .milli_cpus = whole, .parts = 4, .parts_share_nodes = true}));
  EXPECT_EQ(log.jobs[1].request.parts, 2U);
  EXPECT_EQ(log.jobs[1].user, none);
  EXPECT_EQ(log.jobs[2].run_time, never_started);
  EXPECT_EQ(gpus_of(read(swf_rows, {.processors_are_gpus = true}).log.jobs[0].request, log), 4);
  EXPECT_EQ(read("; saved\n1;2,5;0;6,609;1;-1;-1;1;-1;-1;1;-1;-1;-1;-1;-1;-1;-1\n").log.jobs.at(0).run_time, 6609ms);
}

TEST_F(JobLogs, Openb) {
  const JobLog log = read(openb_rows).log;
  ASSERT_EQ(log.jobs.size(), 3U);
  EXPECT_EQ(log.jobs[0].submit, 427061s);
  EXPECT_EQ(log.jobs[0].run_time, 12475897s);
  EXPECT_EQ(log.jobs[0].request, (Request{.memory = 12_GiB, .milli_cpus = 6000, .gpus = 1, .gpu_share = 460}));
  EXPECT_EQ(gpus_of(log.jobs[1].request, log), 8);
  EXPECT_EQ(log.gpu_type_lists, (std::vector<std::vector<std::string>>{{"V100M16", "V100M32"}}));
  EXPECT_EQ(log.jobs[2].request, (Request{.memory = 5600_MiB, .milli_cpus = 3152}));
  EXPECT_EQ(log.jobs[2].run_time, never_started);
  EXPECT_FALSE(read("name,cpu_milli,memory_mib,num_gpu,gpu_milli\np,1000,1,1,1000\n").contents.has_times);
}

TEST_F(JobLogs, OurCsv) {
  const JobLog log = read(plain_rows).log;
  ASSERT_EQ(log.jobs.size(), 4U);
  EXPECT_EQ(log.jobs[0].run_time, 2h);
  EXPECT_EQ(log.jobs[0].time_limit, 24h);
  EXPECT_EQ(log.jobs[0].request,
            (Request{.memory = 64_GiB, .milli_cpus = 8000, .gpus = 4, .gpu_types = 0, .parts = 2}));
  EXPECT_EQ(log.jobs[1].submit, 1500ms);
  EXPECT_EQ(log.jobs[1].request, (Request{.milli_cpus = 500, .gpus = 1, .gpu_share = 250}));
  EXPECT_EQ(log.jobs[2].submit, days(200));
  EXPECT_EQ(log.jobs[2].run_time, 90s);
  EXPECT_EQ(log.mig_profiles, std::vector<std::string>{"3g.40gb"});
  EXPECT_EQ(log.jobs[3].request, (Request{.gpus = 2, .gpu_share = 500}));
  EXPECT_EQ(log.jobs[3].run_time, never_started);
  ASSERT_EQ(log.traces.size(), 1U);
  EXPECT_EQ(log.traces[0].path, folder.path() / "bert.json");
  EXPECT_EQ(log.traces[0].step_time, 60100us);
  EXPECT_EQ(read("submit,run_time,gpus\n2025-01-02 00:00,1,1\n2025-01-01,1,1\n").log.jobs[0].submit, 24h);
  EXPECT_EQ(read("run_time;gpus\n17.125;1\n2.5;1\n").log.jobs.at(0).run_time, 17125ms);
  EXPECT_TRUE(contains(refusal("run_time;gpus\n17.125;1\n"), "could be a fraction or thousands"));
  EXPECT_TRUE(contains(refusal("# version: 2\nsubmit,run_time,gpus\n0,1,1\n"), "reads version 1"));
}

TEST_F(JobLogs, ABadRowIsSkippedAndToldWithItsLine) {
  const std::pair<std::string, std::string> cases[] = {
      {"0,1,1.5,,", "gpus: a fraction is of one GPU"},
      {"0,-1,1,,", "run_time: \"-1\" is negative"},
      {"0,1e30,1,,", "run_time: it is over 1000 years"},
      {"0,2 weeks,1,,", "run_time: unknown unit of time"},
      {"2025-01-01,1,1,,", "submit: it is over 30 years from the first job's"},
      {"0,1,1,50,", "gpu_share: expected a share such as 50%"},
      {"0,1,1,,half", "mig: expected a profile"},
      {"0,1,0,,", "the job asks for neither gpus nor cpus"},
      {"0,1", "it has 2 cells"}};
  for (const auto& [row, cause] : cases) {
    const LoadedLog loaded = read("submit,run_time,gpus,gpu_share,mig\n0,1,1,,\n\n" + row + "\n");
    EXPECT_EQ(loaded.log.jobs.size(), 1U);
    EXPECT_EQ(loaded.contents.skipped_row_count(), 1U);
    EXPECT_EQ(loaded.contents.bad_rows.at(0).line, 4U);
    EXPECT_TRUE(contains(loaded.contents.bad_rows.at(0).cause, cause));
  }
  EXPECT_TRUE(contains(refusal("run_time,gpus\n1,1\nx,1\ny,1\n"), "log: line 3: run_time: \"x\" is not a number"));
  EXPECT_TRUE(contains(refusal("run_time,gpus\n"), "it has no job"));
  EXPECT_TRUE(contains(refusal("Dear diary\n"), "it is not a job log"));
}

TEST_F(JobLogs, RulesGiveTracesAndSharesToGpuJobs) {
  std::string text = "JobID|JobName|User|AllocTRES\n1|train-1|ann|gres/gpu=2\n2|train-2|ann|cpu=1\n";
  for (int id = 3; id < 1003; ++id) text += fmt::format("{}|serve|bob|gres/gpu=1\n", id);
  const auto trace = [](const char* name) { return JobTrace{name, name}; };
  const auto [log, contents] =
      read(text, {.trace_rules = {{.name = "train*", .trace = trace("a"), .gpu_share = 500},
                                  {.user = "bob", .portion = 0.25, .trace = trace("b"), .gpu_share = 500},
                                  {.portion = 0.75, .trace = trace("c")},
                                  {.partition = "none"}}});
  EXPECT_EQ(log.traces[log.jobs[0].trace].name, "a");
  EXPECT_EQ(log.jobs[0].request.gpu_share, whole);
  EXPECT_EQ(std::ranges::count(log.jobs, none, &Job::trace), 1);
  EXPECT_NEAR(std::ranges::count(log.jobs, 500U, [](const Job& job) { return job.request.gpu_share; }), 250, 40);
  EXPECT_EQ(contents.notices, std::vector<std::string>{"no GPU job is taken by jobs.traces.3"});
}

TEST_F(JobLogs, DamageGivesAnErrorOrSoundJobs) {
  constexpr std::string_view letters = "0123456789.,;|:-_[\"\n\r\t =eKx";
  RandomStream random(1, "damage");
  for (const std::string& sample : {sacct_header + sacct_rows, swf_rows, openb_rows, plain_rows}) {
    for (int round = 0; round < 150; ++round) {
      std::string text = sample;
      for (int edit = 0; edit < 3; ++edit) {
        text.replace(random.below(text.size()), random.below(3), 1 + random.below(2),
                     letters[random.below(letters.size())]);
      }
      try {
        const LoadedLog loaded = read(text);
        for (const Job& job : loaded.log.jobs) {
          EXPECT_TRUE(job.submit >= 0s && job.submit <= longest_time && job.run_time >= never_started &&
                      job.request.parts > 0 && job.request.gpu_share > 0 && job.request.gpu_share <= whole)
              << text;
        }
      } catch (const InputError&) {
        continue;
      }
    }
  }
}

TEST(LogTimes, MayOutlastSimulatedTime) {
  EXPECT_EQ(parse_log_time("400d"), days(400));
  EXPECT_EQ(parse_log_time("1.5 h"), 90min);
  EXPECT_EQ(parse_log_time("0"), 0s);
  EXPECT_TRUE(contains(message_of<InputError>([] { parse_log_time("400"); }), "has no unit"));
  EXPECT_EQ(log_time_text(9000), "2.5 h");
}

}  // namespace
}  // namespace gpuvp::tests
