#include "platform/cluster/logs/log_builder.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>

#include "base/lower_case.h"
#include "base/random.h"
#include "base/shown_text.h"
#include "base/split.h"
#include "platform/cluster/logs/log_times.h"

namespace gpuvp::platform::cluster {
namespace {

constexpr std::string_view bad_row_reason = "bad row";

/// The place of `name` in `items`, to which `make` adds it the first time.
template <class Numbers, class Item, class Make>
std::uint32_t number_of(std::string_view name, Numbers& numbers, std::vector<Item>& items, Make make) {
  if (name.empty()) return none;
  if (const auto found = numbers.find(name); found != numbers.end()) return found->second;
  items.push_back(make(name));
  return numbers.emplace(name, items.size() - 1).first->second;
}

std::vector<std::string> type_list(std::string_view text) {
  std::vector<std::string> types = split_words(text, "| ");
  if (types.empty()) throw InputError(fmt::format("{} names no GPU type", quoted_cell(text)));
  return types;
}

bool matches(const std::string& pattern, std::string_view text) {
  return pattern.empty() || ::fnmatch(pattern.c_str(), std::string(text).c_str(), 0) == 0;
}

}  // namespace

LogBuilder::LogBuilder(const LogOptions& options, std::filesystem::path folder)
    : options_(options), folder_(std::move(folder)), is_rule_used_(options.trace_rules.size()) {}

void LogBuilder::read_rows(TableReader& table, const std::function<void(const Row&)>& read) {
  while (!options_.header_only && table.next()) {
    if (options_.stop != nullptr && *options_.stop) throw Interrupted();
    try {
      read(table.row());
    } catch (const InputError& error) {
      add_bad_row(table.row().line, error.what());
    }
    if (jobs().size() > LoadedLog::most_jobs) {
      throw InputError(fmt::format("it has more than the limit of {} jobs. Split it", LoadedLog::most_jobs));
    }
  }
}

void LogBuilder::read_rows(TableReader& table, const Header& header, const std::function<void(const Row&)>& read) {
  read_rows(table, [&](const Row& row) {
    if (header.is_repeated_by(row)) return skip("header line");
    header.check(row);
    read(row);
  });
}

void LogBuilder::skip(std::string_view reason) {
  auto& counts = contents().skipped_rows;
  const auto found = counts.find(reason);
  ++(found == counts.end() ? counts[std::string(reason)] : found->second);
}

void LogBuilder::add_bad_row(std::uint64_t line, std::string_view cause) {
  skip(bad_row_reason);
  if (++contents().bad_row_count <= LogContents::most_bad_rows_kept) {
    contents().bad_rows.push_back({line, std::string(cause)});
  } else {
    refuse_if_mostly_bad();
  }
}

void LogBuilder::refuse_if_mostly_bad() const {
  const LogContents& contents = loaded_.contents;
  if (contents.bad_row_count <= loaded_.log.jobs.size()) return;
  const BadRow& first = contents.bad_rows.front();
  throw InputError(fmt::format("line {}: {}{}", first.line, first.cause,
                               contents.bad_row_count > 1 ? ". Most of its rows are bad, so it is not used" : ""));
}

Job LogBuilder::job_of(const LoggedJob& logged) {
  JobLog& log = loaded_.log;
  Job job{.name = std::string(logged.id),
          .submit = logged.submit,
          .run_time = logged.run_time,
          .time_limit = logged.time_limit,
          .request = logged.request};
  if (job.request.gpus > 0) {
    const std::string_view types = options_.ignores_gpu_types ? "" : logged.gpu_types;
    job.request.gpu_types = number_of(types, gpu_type_lists_, log.gpu_type_lists, type_list);
    job.request.mig = number_of(logged.mig, mig_profiles_, log.mig_profiles,
                                [](std::string_view name) { return lower_case(std::string(name)); });
    if (logged.trace.empty()) {
      apply_rules(logged, job);
    } else {
      job.trace = trace_number({std::string(logged.trace), folder_ / logged.trace, logged.step_time});
    }
  }
  job.user = number_of(logged.user, users_, log.users, [](std::string_view name) { return std::string(name); });
  return job;
}

std::uint32_t LogBuilder::trace_number(const JobTrace& trace) {
  const auto [entry, is_new] = traces_.try_emplace({trace.path, trace.step_time}, traces_.size());
  if (is_new) {
    // Results hold no absolute path.
    loaded_.log.traces.emplace_back(trace).name =
        trace.name.starts_with('/') ? trace.path.filename().string() : trace.name;
  }
  return entry->second;
}

void LogBuilder::apply_rules(const LoggedJob& logged, Job& job) {
  // One draw for each job, so that the portions of rules add up, and no job's lot depends on another's.
  double draw = RandomStream(options_.seed, logged.id).fraction();
  for (std::size_t index = 0; index < options_.trace_rules.size(); ++index) {
    const TraceRule& rule = options_.trace_rules[index];
    if (!matches(rule.name, logged.name) || !matches(rule.user, logged.user) ||
        !matches(rule.partition, logged.partition)) {
      continue;
    }
    draw -= rule.portion;
    if (draw >= 0) continue;
    is_rule_used_[index] = true;
    if (rule.trace) job.trace = trace_number(*rule.trace);
    if (rule.gpu_share && job.request.mig == none && gpus_of(job.request, loaded_.log) == 1) {
      job.request.gpu_share = *rule.gpu_share;
    }
    return;
  }
}

void LogBuilder::assume(std::uint64_t job_count, std::string_view what) {
  if (job_count > 0) contents().assumptions.push_back(fmt::format("{}: {}", counted(job_count, "job", "jobs"), what));
}

void LogBuilder::start_at_zero() {
  const LogTime first = std::ranges::min_element(jobs(), {}, &Job::submit)->submit;
  if (first < earliest_date) return;
  for (Job& job : jobs()) job.submit -= first;
}

LoadedLog LogBuilder::finish(std::string_view format) && {
  contents().format = format;
  if (options_.header_only) return std::move(loaded_);
  refuse_if_mostly_bad();
  if (jobs().empty()) {
    std::string skipped;
    for (const auto& [reason, count] : contents().skipped_rows)
      skipped += fmt::format(". Rows skipped as \"{}\": {}", reason, count);
    throw InputError("it has no job" + skipped);
  }
  start_at_zero();
  for (std::size_t index = 0; index < is_rule_used_.size(); ++index) {
    if (!is_rule_used_[index])
      contents().notices.push_back(fmt::format("no GPU job is taken by jobs.traces.{}", index));
  }
  return std::move(loaded_);
}

}  // namespace gpuvp::platform::cluster
