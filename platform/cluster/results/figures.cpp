#include "platform/cluster/results/figures.h"

#include <algorithm>
#include <numeric>

namespace gpuvp::platform::cluster {
namespace {

constexpr std::size_t most_misfits_named = 20;
/// A job that runs for less counts as this long, or a brief wait would give it a slowdown that outweighs all others.
constexpr LogTime least_run_time = 10s;

constexpr JobStatus statuses_in_time[] = {JobStatus::finished, JobStatus::running, JobStatus::waiting,
                                          JobStatus::not_submitted, JobStatus::never_fits};
constexpr JobStatus statuses_of_fill[] = {JobStatus::running, JobStatus::skipped, JobStatus::never_fits};

struct Mean {
  double sum = 0;
  std::uint64_t count = 0;

  void add(double value) {
    sum += value;
    ++count;
  }
  std::optional<double> value() const {
    return count > 0 ? std::optional(sum / static_cast<double>(count)) : std::nullopt;
  }
};

struct UserTotals {
  std::uint64_t jobs = 0;
  double gpu_seconds = 0;
  Mean wait, slowdown;
};

std::optional<double> share(double part, double all) { return all > 0 ? std::optional(part / all) : std::nullopt; }

Distribution distribution_of(std::vector<double> seconds) {
  Distribution result{.count = seconds.size()};
  if (seconds.empty()) return result;
  std::sort(seconds.begin(), seconds.end());
  result.mean = std::accumulate(seconds.begin(), seconds.end(), 0.0) / static_cast<double>(seconds.size());
  for (std::size_t percent = 0; percent < result.percentiles.size(); ++percent) {
    result.percentiles[percent] = seconds[std::max<std::size_t>(divide_up(percent * seconds.size(), 100), 1) - 1];
  }
  return result;
}

std::vector<Misfits> misfits_of(const JobLog& log, const Outcome& outcome) {
  std::vector<Misfits> misfits(outcome.reasons.size());
  for (const JobOutcome& result : outcome.jobs) {
    if (result.status != JobStatus::never_fits) continue;
    Misfits& alike = misfits[result.reason];
    alike.reason = outcome.reasons[result.reason];
    if (++alike.count <= most_misfits_named) alike.first_jobs.push_back(log.jobs[result.job].name);
  }
  std::erase_if(misfits, [](const Misfits& alike) { return alike.count == 0; });
  std::ranges::stable_sort(misfits, std::greater(), &Misfits::count);
  return misfits;
}

void add_users(const JobLog& log, const std::vector<UserTotals>& totals, Figures& figures) {
  Mean speed;
  Mean squared_speed;
  for (std::size_t user = 0; user < log.users.size(); ++user) {
    const UserTotals& own = totals[user];
    if (own.jobs == 0) continue;
    figures.users.push_back({log.users[user], own.jobs, own.gpu_seconds, own.wait.value(), own.slowdown.value()});
    if (const std::optional<double> slowdown = own.slowdown.value()) {
      speed.add(1 / *slowdown);
      squared_speed.add(1 / (*slowdown * *slowdown));
    }
  }
  std::ranges::stable_sort(figures.users, std::greater(), &UserFigures::gpu_seconds);
  if (speed.count > 0) figures.fairness = *speed.value() * *speed.value() / *squared_speed.value();  // Jain's index
}

void add_times(const JobLog& log, const Outcome& outcome, Figures& figures) {
  std::vector<double> waits;
  std::vector<double> completions;
  Mean slowdown;
  Mean stretch;
  std::vector<UserTotals> users(log.users.size() + 1);  // the last is for the jobs that have no user
  for (const JobOutcome& result : outcome.jobs) {
    const Job& job = log.jobs[result.job];
    UserTotals& user = job.user == none ? users.back() : users[job.user];
    ++user.jobs;
    if (result.status == JobStatus::not_submitted || result.status == JobStatus::never_fits) continue;
    user.wait.add(waits.emplace_back(seconds_of(result.wait)));
    if (result.status == JobStatus::waiting) continue;
    const bool is_finished = result.status == JobStatus::finished;
    user.gpu_seconds += gpus_of(job.request, log) * seconds_of((is_finished ? result.end : outcome.end) - result.start);
    if (!is_finished) continue;
    const double completion = completions.emplace_back(seconds_of(result.end - job.submit));
    const double bounded = std::max(completion / seconds_of(std::max(job.run_time, least_run_time)), 1.0);
    slowdown.add(bounded);
    user.slowdown.add(bounded);
    if (const std::optional<double> ratio = stretch_of(job, result)) stretch.add(*ratio);
  }
  figures.wait = distribution_of(std::move(waits));
  figures.completion = distribution_of(std::move(completions));
  figures.mean_slowdown = slowdown.value();
  figures.mean_stretch = stretch.value();
  add_users(log, users, figures);
}

}  // namespace

std::string_view status_name(JobStatus status, const Study& study) {
  constexpr std::string_view names[] = {"finished", "running", "waiting", "not_submitted", "never_fits", "no_room"};
  return study.fill && status == JobStatus::running ? "placed" : names[static_cast<std::size_t>(status)];
}

std::optional<double> stretch_of(const Job& job, const JobOutcome& outcome) {
  if (outcome.status != JobStatus::finished) return std::nullopt;
  return share(seconds_of(outcome.end - outcome.start), seconds_of(job.run_time));
}

Figures add_up(const LoadedStudy& loaded, const Outcome& outcome) {
  const Study& study = loaded.study;
  Figures figures{.misfits = misfits_of(study.log, outcome)};
  using Statuses = std::span<const JobStatus>;
  for (const JobStatus status : study.fill ? Statuses(statuses_of_fill) : Statuses(statuses_in_time)) {
    figures.statuses.emplace_back(status_name(status, study),
                                  std::ranges::count(outcome.jobs, status, &JobOutcome::status));
  }
  for (const JobOutcome& result : outcome.jobs) figures.restarts += result.restarts;
  const Usage& usage = outcome.usage;
  figures.gpu_allocation = share(usage.allocated_gpus, usage.gpus);
  figures.gpu_fragmentation = share(usage.fragmented_gpus, usage.gpus);
  if (loaded.counts_cores) figures.cpu_allocation = share(usage.allocated_cpus, usage.cpus);
  if (study.fill) return figures;
  figures.statuses.emplace_back(never_started_status, loaded.unstarted_jobs.size());
  add_times(study.log, outcome, figures);
  return figures;
}

}  // namespace gpuvp::platform::cluster
