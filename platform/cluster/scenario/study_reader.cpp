#include "platform/cluster/scenario/study_reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/shown_text.h"
#include "platform/cluster/scenario/cluster_reader.h"
#include "platform/cluster/scenario/jobs_reader.h"
#include "platform/input/node_list.h"
#include "platform/input/row.h"
#include "platform/scenario/cpu_spec.h"
#include "platform/scenario/scenario_document.h"

namespace gpuvp::platform::cluster {
namespace {

constexpr std::size_t most_bad_rows_told = 10;

/// Checks every key and value, and fills all of `loaded` but its log.
LogSource read_keys(const Setting& root, const std::filesystem::path& folder, LoadedStudy& loaded) {
  Study& study = loaded.study;
  if (const auto seed = root.find("seed")) study.seed = seed->any_unsigned();
  if (const auto duration = root.find("duration")) {
    study.duration = read_log_time(*duration);
    if (study.duration == LogTime{}) duration->fail("must be at least 1 us");
  }
  read_cluster(root, folder, study, loaded.notices);
  const Setting jobs = root.require("jobs");
  LogSource source = read_jobs(jobs, folder, study);

  const auto notice_unused = [&](const std::optional<Setting>& setting, std::string_view by) {
    if (setting) loaded.notices.push_back(fmt::format("{} is not used {}", setting->name(), by));
  };
  for (const std::string_view key : {"network", "devices"}) notice_unused(root.find(key), "by a job log");
  if (study.fill) {
    for (const auto& setting : {root.find("duration"), root.find("events"), jobs.find("queue")}) {
      notice_unused(setting, "with jobs.fill");
    }
  }
  return source;
}

void read_log(const Setting& setting, const LogSource& source, LoadedStudy& loaded) {
  LoadedLog read = setting.with_place([&] { return read_job_log(source.path, source.options); });
  if (!read.contents.has_times && !loaded.study.fill) {
    setting.fail(fmt::format(
        "{} does not say when its jobs were submitted and how long they ran. Use a log that does, or pack the jobs "
        "with jobs.fill, such as 130%",
        source.path.string()));
  }
  loaded.study.log = std::move(read.log);
  loaded.contents = std::move(read.contents);
  loaded.log_name = source.path.filename();
}

LoadedStudy load(const ScenarioDocument& document, const std::atomic<bool>* stop, bool header_only) {
  LoadedStudy loaded;
  LogSource source = read_keys(document.root(), document.folder(), loaded);
  document.check_cases([&](const Setting& root) {
    LoadedStudy unused;
    if (root.find("jobs")) read_keys(root, document.folder(), unused);
  });
  source.options.stop = stop;
  source.options.header_only = header_only;
  read_log(document.root().require("jobs").require("log"), source, loaded);
  return loaded;
}

void check_traces(const Setting& log, const LoadedStudy& loaded) {
  for (const JobTrace& trace : loaded.study.log.traces) {
    if (std::error_code ignored; std::filesystem::exists(trace.path, ignored)) continue;
    log.fail(fmt::format("{} names the trace {}, which does not exist. Its paths are relative to its own folder",
                         loaded.log_name, quoted_cell(trace.name)));
  }
}

void set_aside_unstarted_jobs(LoadedStudy& loaded) {
  std::vector<Job>& jobs = loaded.study.log.jobs;
  for (Job& job : jobs) {
    if (job.run_time != never_started) continue;
    if (loaded.study.fill) {
      job.run_time = {};
    } else {
      loaded.unstarted_jobs.push_back(job);
    }
  }
  std::erase_if(jobs, [](const Job& job) { return job.run_time == never_started; });
}

/// A study of GPUs should not founder on a number of cores that nobody chose.
void give_default_cores(LoadedStudy& loaded) {
  const auto& jobs = loaded.study.log.jobs;
  std::vector<Node>& nodes = loaded.study.nodes;
  if (std::ranges::count(nodes, 0U, &Node::milli_cpus) == 0) return;
  loaded.counts_cores = std::ranges::none_of(jobs, [](const Job& job) { return job.request.gpus > 0; });
  const std::uint32_t cores = loaded.counts_cores ? CpuSpec{}.cores : ListedNode::most_cores;
  for (Node& node : nodes) {
    if (node.milli_cpus == 0) node.milli_cpus = cores * whole;
  }
  if (std::ranges::none_of(jobs, [](const Job& job) { return job.request.milli_cpus > 0; })) return;
  loaded.notices.push_back(loaded.counts_cores ? fmt::format("a node is taken to have {} cores. Set cpu.cores", cores)
                                               : "nodes are taken to have cores enough for any jobs. Set cpu.cores");
}

void note_missing_limits(LoadedStudy& loaded) {
  const Study& study = loaded.study;
  const std::uint64_t count = std::ranges::count(study.log.jobs, LogTime{}, &Job::time_limit);
  if (count == 0 || study.fill || study.queue == "fifo") return;
  loaded.contents.assumptions.push_back(counted(count, "job", "jobs") +
                                        ": no time limit in the log, so the queue plans with the true run time");
}

void notice_missing_types(LoadedStudy& loaded) {
  const auto is_present = [&](const std::string& name) {
    return std::ranges::any_of(loaded.study.gpu_types,
                               [&](const GpuType& type) { return same_but_for_case(type.name, name); });
  };
  for (const std::vector<std::string>& types : loaded.study.log.gpu_type_lists) {
    if (std::ranges::any_of(types, is_present)) continue;
    loaded.notices.push_back(fmt::format(
        "jobs ask for GPU types that no node has, such as {}. Set the nodes' gpu.type, or jobs.ignore_gpu_types",
        quoted_cell(types.front())));
    return;
  }
}

void notice_contents(LoadedStudy& loaded) {
  const LogContents& contents = loaded.contents;
  for (const std::string& notice : contents.notices) loaded.notices.push_back(loaded.log_name + ": " + notice);
  for (const BadRow& row : std::span(contents.bad_rows).first(std::min(contents.bad_rows.size(), most_bad_rows_told))) {
    loaded.notices.push_back(fmt::format("{}: line {} is skipped: {}", loaded.log_name, row.line, row.cause));
  }
  if (contents.bad_row_count <= most_bad_rows_told) return;
  loaded.notices.push_back(fmt::format("{}: {} bad rows are skipped in all", loaded.log_name, contents.bad_row_count));
}

}  // namespace

LoadedStudy read_study(const ScenarioDocument& document, const std::atomic<bool>* stop) {
  LoadedStudy loaded = load(document, stop, false);
  const Setting log = document.root().require("jobs").require("log");
  check_traces(log, loaded);
  set_aside_unstarted_jobs(loaded);
  if (loaded.study.log.jobs.empty())
    log.fail(fmt::format("no job of {} ever started, so none has a run time", loaded.log_name));
  give_default_cores(loaded);
  note_missing_limits(loaded);
  notice_missing_types(loaded);
  notice_contents(loaded);
  return loaded;
}

void check_study(const ScenarioDocument& document) { load(document, nullptr, true); }

}  // namespace gpuvp::platform::cluster
