#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "platform/cluster/logs/formats.h"
#include "platform/cluster/logs/log_times.h"

// The Standard Workload Format of the Parallel Workloads Archive, version 2.2.
namespace gpuvp::platform::cluster {
namespace {

constexpr std::size_t field_count = 18;
constexpr std::size_t most_rows_to_a_job = 2000;
constexpr double unknown = -1;
constexpr double most_kibibytes = 0x1p36;

constexpr Column job_number{0, "field 1 (job number)"};
constexpr Column submit_time{1, "field 2 (submit time)"};
constexpr Column run_time{3, "field 4 (run time)"};
constexpr Column allocated_processors{4, "field 5 (allocated processors)"};
constexpr Column used_memory{6, "field 7 (used memory)"};
constexpr Column requested_processors{7, "field 8 (requested processors)"};
constexpr Column requested_time{8, "field 9 (requested time)"};
constexpr Column requested_memory{9, "field 10 (requested memory)"};
constexpr Column status{10, "field 11 (status)"};
constexpr Column user{11, "field 12 (user)"};
constexpr Column executable{13, "field 14 (executable)"};
constexpr Column partition{15, "field 16 (partition)"};

bool is_job(const Row& row) {
  const auto is_numeric = [](std::string_view cell) {
    return !cell.empty() && cell.find_first_not_of("0123456789+-.,eE") == std::string_view::npos;
  };
  return row.cells.size() >= field_count && std::ranges::all_of(std::span(row.cells).first(field_count), is_numeric);
}

bool is_comment(const Row& row, char separator) {
  return row.cells.front().starts_with(';') || (separator == ';' && row.cells.front().empty());
}

std::string_view name_in(const Row& row, const Column& column) {
  return row.text(column).starts_with('-') ? "" : row.text(column);
}

/// That of `first` if it is known and not zero, and else that of `second`.
double either(const Row& row, const Column& first, const Column& second, double most) {
  const double value = row.number(first, unknown, most);
  return value > 0 ? value : row.number(second, unknown, most);
}

void read_job(const Row& row, LogBuilder& builder) {
  if (row.cells.size() < field_count) {
    throw InputError(fmt::format("it has {} of the {} fields of a job", row.cells.size(), field_count));
  }
  // A job that was swapped out has a row for each stretch, beside the one that sums them up.
  const double state = row.number(status, unknown, 1e6);
  if (state >= 2 && state <= 4) return builder.skip("part of a job's run");

  const double longest = seconds_of(longest_time);
  const double seconds = row.number(run_time, unknown, longest);
  const double processors = either(row, allocated_processors, requested_processors, LoggedJob::most_parts);
  if (processors <= 0 && seconds > 0) return builder.skip("no number of processors");

  LoggedJob job{.id = row.text(job_number),
                .name = name_in(row, executable),
                .user = name_in(row, user),
                .partition = name_in(row, partition),
                .submit = seconds_in(row, submit_time),
                .run_time = seconds < 0 || processors <= 0 ? never_started : log_time_of(seconds),
                .time_limit = log_time_of(std::max(row.number(requested_time, unknown, longest), 0.0))};
  job.request.parts = std::max<long>(std::lround(processors), 1);
  job.request.parts_share_nodes = true;
  job.request.memory.count =
      std::llround(std::max(either(row, requested_memory, used_memory, most_kibibytes), 0.0) * 1024);
  if (builder.options().processors_are_gpus) {
    job.request.gpus = 1;
  } else {
    job.request.milli_cpus = whole;
  }
  builder.add(job);
}

}  // namespace

bool read_swf_log(TableReader& table, LogBuilder& builder) {
  if (!table.search(" ,;", most_rows_to_a_job, is_job)) return false;
  table.rewind();
  builder.read_rows(table, [&](const Row& row) {
    if (!is_comment(row, table.separator())) read_job(row, builder);
  });
  if (!builder.options().processors_are_gpus) {
    builder.assume(builder.jobs().size(), "a processor is taken for a CPU. For a GPU, set jobs.processor");
  }
  return true;
}

}  // namespace gpuvp::platform::cluster
