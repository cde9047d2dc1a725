#include <fmt/core.h>

#include <charconv>

#include "base/csv_text.h"
#include "base/draft_file.h"
#include "platform/cluster/results/study_results.h"

namespace gpuvp::platform::cluster {
namespace {

constexpr std::string_view job_titles =
    "id,user,status,submit_seconds,start_seconds,end_seconds,wait_seconds,completion_seconds,run_seconds,stretch,"
    "restarts,gpus,cpus,memory_bytes,trace,nodes,gpu_numbers,reason\n";
constexpr Bytes piece_size = 1_MiB;

/// Rows of CSV, cell by cell.
class Rows {
 public:
  explicit Rows(std::string_view titles) : text_(titles) {}

  Rows& text(std::string_view cell) {
    text_.append(csv_text(cell)).push_back(',');
    return *this;
  }
  /// To six decimals, which is a microsecond, and with no exponent.
  Rows& number(const std::optional<double>& value) {
    if (value) {
      char digits[64];
      std::string_view written(digits,
                               std::to_chars(digits, std::end(digits), *value, std::chars_format::fixed, 6).ptr);
      written = written.substr(0, written.find_last_not_of('0') + 1);
      text_.append(written.substr(0, written.size() - (written.ends_with('.') ? 1 : 0)));
    }
    text_.push_back(',');
    return *this;
  }
  Rows& seconds(bool applies, LogTime time) { return number(applies ? std::optional(seconds_of(time)) : std::nullopt); }
  void end_row() { text_.back() = '\n'; }

  std::size_t size() const { return text_.size(); }
  std::string take() { return std::exchange(text_, {}); }

 private:
  std::string text_;
};

std::string node_names(const Study& study, const Allocation& allocation) {
  std::string names;
  for (const Allocation::OnNode& on : allocation.nodes)
    names.append(names.empty() ? "" : " ").append(study.nodes[on.node].name);
  return names;
}

/// "0+1 4+5" for two GPUs on each of two nodes.
std::string gpu_numbers(const Allocation& allocation) {
  std::string numbers;
  std::uint32_t node = none;
  for (const Allocation::OnGpu& on : allocation.gpus) {
    numbers.append(node == none ? "" : node == on.node ? "+" : " ").append(std::to_string(on.gpu));
    node = on.node;
  }
  return numbers;
}

void add_job(const Study& study, const Job& job, const JobOutcome& result, std::string_view reason, Rows& rows) {
  const JobLog& log = study.log;
  const bool has_run_time = job.run_time != never_started;
  const bool has_times = !study.fill;
  const bool is_finished = result.status == JobStatus::finished;
  const bool has_started = has_times && (is_finished || result.status == JobStatus::running);
  rows.text(job.name).text(job.user == none ? "" : std::string_view(log.users[job.user]));
  rows.text(has_run_time ? status_name(result.status, study) : never_started_status);
  rows.seconds(has_times, job.submit).seconds(has_started, result.start).seconds(is_finished, result.end);
  rows.seconds(has_started || result.status == JobStatus::waiting, result.wait);
  rows.seconds(is_finished, result.end - job.submit).seconds(has_times && has_run_time, job.run_time);
  rows.number(stretch_of(job, result)).number(result.restarts);
  rows.number(gpus_of(job.request, log)).number(cpus_of(job.request));
  rows.number(static_cast<double>(job.request.memory.count) * job.request.parts);
  rows.text(job.trace == none ? "" : std::string_view(log.traces[job.trace].name));
  rows.text(node_names(study, result.allocation)).text(gpu_numbers(result.allocation)).text(reason).end_row();
}

}  // namespace

void StudyResults::write_jobs_csv(const std::filesystem::path& path) const {
  const DraftFile file(path);
  Rows rows(job_titles);
  for (const JobOutcome& result : outcome.jobs) {
    const std::string_view reason =
        result.status == JobStatus::never_fits ? std::string_view(outcome.reasons[result.reason]) : "";
    add_job(loaded.study, loaded.study.log.jobs[result.job], result, reason, rows);
    if (rows.size() > piece_size.count) file.write(rows.take());
  }
  for (const Job& job : loaded.unstarted_jobs) add_job(loaded.study, job, {}, "the log has no run time for it", rows);
  file.write(rows.take());
  file.publish();
}

std::string StudyResults::cluster_csv() const {
  const bool is_fill = loaded.study.fill.has_value();
  Rows rows(fmt::format("{},gpus,allocated_gpus,fragmented_gpus,cpus,allocated_cpus,running_jobs,waiting_jobs\n",
                        is_fill ? "requested_gpus" : "start_seconds"));
  for (const Sample& sample : outcome.samples) {
    const Usage& usage = sample.usage;
    rows.number(is_fill ? sample.requested_gpus : seconds_of(sample.start));
    rows.number(usage.gpus).number(usage.allocated_gpus).number(usage.fragmented_gpus);
    rows.number(loaded.counts_cores ? std::optional(usage.cpus) : std::nullopt).number(usage.allocated_cpus);
    rows.number(usage.running_jobs).number(usage.waiting_jobs).end_row();
  }
  return rows.take();
}

}  // namespace gpuvp::platform::cluster
