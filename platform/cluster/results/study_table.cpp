#include <fmt/core.h>

#include <algorithm>

#include "base/shown_text.h"
#include "platform/cluster/logs/log_times.h"
#include "platform/cluster/results/study_results.h"

namespace gpuvp::platform::cluster {
namespace {

constexpr std::size_t most_reasons_shown = 5;

std::string line(std::string_view label, std::string_view text) { return fmt::format("{:<14}{}\n", label, text); }

std::string setup_lines(const LoadedStudy& loaded) {
  const Study& study = loaded.study;
  std::uint64_t gpus = 0;
  for (const Node& node : study.nodes) gpus += node.gpus;
  const std::string order = study.fill ? fmt::format("filled to {:.4g}%", 100 * *study.fill) : "queue " + study.queue;
  return line("log", fmt::format("{}: {}", shown(loaded.log_name),
                                 counted(study.log.jobs.size() + loaded.unstarted_jobs.size(), "job", "jobs"))) +
         line("cluster", fmt::format("{}, {}; {}, placement {}", counted(study.nodes.size(), "node", "nodes"),
                                     counted(gpus, "GPU", "GPUs"), order, study.placement));
}

std::string status_line(const Figures& figures) {
  std::string text;
  for (const auto& [name, count] : figures.statuses) {
    if (count > 0) text += fmt::format("{}{} {}", text.empty() ? "" : ", ", count, name);
  }
  std::ranges::replace(text, '_', ' ');
  return line("jobs", figures.restarts > 0 ? text + "; " + counted(figures.restarts, "restart", "restarts") : text);
}

std::string times_line(std::string_view label, const Distribution& times) {
  if (times.count == 0) return {};
  return line(label, fmt::format("mean {}, median {}, p99 {}, longest {}", log_time_text(times.mean),
                                 log_time_text(times.percentiles[50]), log_time_text(times.percentiles[99]),
                                 log_time_text(times.percentiles.back())));
}

std::string misfit_lines(const std::vector<Misfits>& misfits) {
  std::string text;
  for (const Misfits& alike : std::span(misfits).first(std::min(misfits.size(), most_reasons_shown))) {
    text += line("never fits",
                 fmt::format("job {}{}: {}", shown(alike.first_jobs.front()),
                             alike.count > 1 ? fmt::format(" and {} more", alike.count - 1) : "", alike.reason));
  }
  return misfits.size() > most_reasons_shown ? text + line("never fits", "more, for other reasons: see jobs.csv")
                                             : text;
}

}  // namespace

std::string skipped_rows_text(const LogContents& contents) {
  std::string reasons;
  for (const auto& [reason, count] : contents.skipped_rows) {
    reasons += fmt::format("{}{}: {}", reasons.empty() ? "" : ", ", reason, count);
  }
  return fmt::format("{} ({})", counted(contents.skipped_row_count(), "row", "rows"), reasons);
}

std::string StudyResults::table() const {
  std::string text = setup_lines(loaded) + status_line(figures);
  if (figures.gpu_allocation) {
    text += line("GPUs", fmt::format("{:.2f}% allocated, {:.2f}% fragmented", 100 * *figures.gpu_allocation,
                                     100 * *figures.gpu_fragmentation));
  }
  if (figures.cpu_allocation) text += line("CPUs", fmt::format("{:.2f}% allocated", 100 * *figures.cpu_allocation));
  text += times_line("wait", figures.wait) + times_line("completion", figures.completion);
  if (figures.mean_slowdown) {
    text += line("slowdown", fmt::format("{:.2f}x with the wait, {:.2f}x while running", *figures.mean_slowdown,
                                         figures.mean_stretch.value_or(1)));
  }
  if (figures.fairness && figures.users.size() > 1) {
    text += line("fairness", fmt::format("{:.3f} among {} users", *figures.fairness, figures.users.size()));
  }
  const SharingOutcome& sharing = outcome.sharing;
  if (sharing.jobs_with_trace > 0) {
    text += line("traces", fmt::format("{} with, {} without; {} simulated",
                                       counted(sharing.jobs_with_trace, "GPU job", "GPU jobs"),
                                       sharing.jobs_without_trace, counted(sharing.mixes, "mix", "mixes")));
  }
  text += misfit_lines(figures.misfits);
  if (!loaded.contents.skipped_rows.empty()) text += line("skipped", skipped_rows_text(loaded.contents));
  for (const std::string& assumption : loaded.contents.assumptions) text += line("assumed", assumption);
  return sharing.assumption.empty() ? text : text + line("assumed", sharing.assumption);
}

}  // namespace gpuvp::platform::cluster
