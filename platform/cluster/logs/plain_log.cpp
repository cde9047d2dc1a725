#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "platform/cluster/logs/formats.h"
#include "platform/cluster/logs/log_times.h"
#include "platform/cluster/logs/slurm_resources.h"

// Our own CSV, which docs/job-logs.md describes.
namespace gpuvp::platform::cluster {
namespace {

constexpr std::string_view titles[] = {"id",         "name",  "user",  "partition", "submit", "run_time",
                                       "time_limit", "nodes", "cpus",  "memory",    "gpus",   "gpu_share",
                                       "gpu_type",   "mig",   "trace", "step_time"};

bool is_plain(const Header& header) {
  const auto has = [&](std::string_view title) { return header.has(title); };
  return (has("gpus") || has("gpu_share") || has("mig") || has("cpus") || has("trace")) &&
         std::ranges::count_if(titles, has) >= 2 && (has("run_time") || has("submit") || !has("cores"));
}

/// From 1982 to 2064 as a spreadsheet counts days, with a time of day in the fraction.
bool are_like_spreadsheet_days(std::span<const Job> jobs) {
  const auto is_in_range = [](const Job& job) { return job.submit > 30'000s && job.submit < 60'000s; };
  const auto has_fraction = [](const Job& job) { return job.submit % 1s != 0s; };
  return std::ranges::all_of(jobs, is_in_range) && std::ranges::any_of(jobs, has_fraction);
}

class PlainReader {
 public:
  PlainReader(const Header& header, DateOrder date_order, LogBuilder& builder)
      : header_(header), date_order_(date_order), builder_(builder) {}

  bool has_times() const { return static_cast<bool>(run_time_); }

  void read(const Row& row) {
    LoggedJob job{.id = row.text(id_ ? id_ : name_),
                  .name = row.text(name_ ? name_ : id_),
                  .user = row.text(user_),
                  .partition = row.text(partition_),
                  .request = request_in(row),
                  .gpu_types = row.text(gpu_type_),
                  .mig = row.text(mig_),
                  .trace = row.text(trace_)};
    const std::string line = job.id.empty() ? std::to_string(row.line) : "";
    if (job.id.empty()) job.id = line;
    if (run_time_) job.run_time = row.text(run_time_).empty() ? never_started : span_in(row, run_time_);
    if (!row.text(time_limit_).empty()) job.time_limit = span_in(row, time_limit_);
    if (!row.text(step_time_).empty()) job.step_time = step_time_in(row);
    if (submit_) job.submit = submit_in(row);
    builder_.add(job);
  }

 private:
  LogTime submit_in(const Row& row) {
    const LogTime time = is_like_a_date(row.text(submit_)) ? date_in(row, submit_, date_order_) : span_in(row, submit_);
    if (!first_submit_) first_submit_ = time;
    if (std::chrono::abs(time - *first_submit_) > 10 * earliest_date) {
      row.fail(submit_, "it is over 30 years from the first job's. Write all as dates, or all as seconds");
    }
    return time;
  }

  Time step_time_in(const Row& row) const {
    const auto [number, unit] = row.quantity(step_time_);
    const std::string text = fmt::format("{}{}", number, unit.empty() ? "s" : unit);
    const Time time = row.read(step_time_, [&](std::string_view /*cell*/) { return parse_time(text); });
    if (time < 1us) row.fail(step_time_, "it must be at least 1us");
    return time;
  }

  std::uint32_t share_in(const Row& row) const {
    const auto [number, unit] = row.quantity(gpu_share_);
    const double share = unit.empty() ? number : unit == "%" || unit == " %" ? number / 100 : 0;
    if (share > 0 && share <= 1) return thousandths(share);
    row.fail(gpu_share_,
             fmt::format("expected a share such as 50% or 0.5, and found {}", quoted_cell(row.text(gpu_share_))));
  }

  void read_gpus(const Row& row, Request& request) const {
    const auto has = [&](const Column& column) { return !row.text(column).empty(); };
    const bool needs_a_gpu = has(gpu_share_) || has(mig_) || has(trace_) || has(gpu_type_);
    const double gpus = has(gpus_) ? row.number(gpus_, 0, most_gpus_per_node) : needs_a_gpu ? 1 : 0;
    request.gpus = std::lround(std::ceil(gpus));
    if (gpus == 0) return;
    if (gpus != request.gpus && (gpus > 1 || has(gpu_share_))) {
      row.fail(gpus_, "a fraction is of one GPU. For several, write their number here and the fraction as gpu_share");
    }
    request.gpu_share = has(gpu_share_) ? share_in(row) : thousandths(std::min(gpus, 1.0));
    if (!has(mig_)) return;
    if (mig_profile_in(row.text(mig_)).size() != row.text(mig_).size()) {
      row.fail(mig_, fmt::format("expected a profile such as 3g.40gb, and found {}", quoted_cell(row.text(mig_))));
    }
    if (request.gpu_share != whole) row.fail(mig_, "a job has a slice or a fraction, not both. Keep one");
  }

  Request request_in(const Row& row) const {
    Request request;
    request.parts = row.count_or(1, nodes_, LoggedJob::most_parts);
    if (request.parts == 0) row.fail(nodes_, "a job needs at least 1");
    if (!row.text(cpus_).empty()) request.milli_cpus = thousandths(row.number(cpus_, 0, LoggedJob::most_cpus));
    if (!row.text(memory_).empty()) request.memory = row.size(memory_);
    read_gpus(row, request);
    if (request.gpus == 0 && request.milli_cpus == 0) throw InputError("the job asks for neither gpus nor cpus");
    return request;
  }

  const Header& header_;
  DateOrder date_order_;
  LogBuilder& builder_;
  std::optional<LogTime> first_submit_;
  Column id_ = header_.find("id");
  Column name_ = header_.find("name");
  Column user_ = header_.find("user");
  Column partition_ = header_.find("partition");
  Column submit_ = header_.find("submit");
  Column run_time_ = header_.find("run_time");
  Column time_limit_ = header_.find("time_limit");
  Column nodes_ = header_.find("nodes");
  Column cpus_ = header_.find("cpus");
  Column memory_ = header_.find("memory");
  Column gpus_ = header_.find("gpus");
  Column gpu_share_ = header_.find("gpu_share");
  Column gpu_type_ = header_.find("gpu_type");
  Column mig_ = header_.find("mig");
  Column trace_ = header_.find("trace");
  Column step_time_ = header_.find("step_time");
};

}  // namespace

bool read_plain_log(TableReader& table, LogBuilder& builder) {
  const std::optional<Header> header = table.find_own_header(is_plain);
  if (!header) return false;
  PlainReader reader(*header, date_order_in(table.top()), builder);
  builder.contents().has_times = reader.has_times();
  builder.contents().notices = header->notices_of_others(titles);
  builder.read_rows(table, *header, [&](const Row& row) { reader.read(row); });
  if (reader.has_times() && !header->has("submit")) {
    builder.assume(builder.jobs().size(), "submitted at the start, since there is no column \"submit\"");
  }
  if (are_like_spreadsheet_days(builder.jobs())) {
    builder.contents().notices.emplace_back(
        "\"submit\" is read as seconds, but looks like a spreadsheet's count of days. If it is, format it as a date");
  }
  return true;
}

}  // namespace gpuvp::platform::cluster
