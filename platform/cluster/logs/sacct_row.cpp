#include "platform/cluster/logs/sacct_row.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace gpuvp::platform::cluster {
namespace {

constexpr std::string_view words_for_nothing[] = {"",        "Unknown", "None", "UNLIMITED", "Partition_Limit",
                                                  "INVALID", "(null)"};

bool has_value(const Row& row, const Column& column) {
  return std::ranges::none_of(
      words_for_nothing, [cell = row.text(column)](std::string_view word) { return same_but_for_case(cell, word); });
}

/// The first that is not zero.
double count_in(const Row& row, const Column& allocated, const Column& requested) {
  const auto count = [&](const Column& column) {
    return has_value(row, column) ? row.read(column, parse_slurm_count) : 0;
  };
  const double first = count(allocated);
  return first > 0 ? first : count(requested);
}

SlurmResources tres_in(const Row& row, const Column& column) {
  return has_value(row, column) ? row.read(column, parse_tres) : SlurmResources{};
}

SlurmResources gres_in(const Row& row, const Column& column, double times) {
  return row.read(column, [&](std::string_view cell) { return parse_gres(cell, times); });
}

void take_gpus(const SlurmResources& from, SlurmResources& to) {
  const SlurmResources old = std::exchange(to, from);
  to.nodes = old.nodes;
  to.cpus = old.cpus;
  to.memory_bytes = old.memory_bytes;
}

std::uint64_t rounded_up(double amount, double most, std::string_view what) {
  if (amount > most)
    throw InputError(fmt::format("the job has {:.0f} {}, and the limit is {:.0f}", amount, what, most));
  return std::llround(std::ceil(amount));
}

}  // namespace

// sacct prints a field as often as it is asked for, and each time alike.
SacctFields::SacctFields(const Header& header, DateOrder date_order, const LogOptions& options)
    : date_order_(date_order),
      shards_per_gpu_(options.shards_per_gpu.value_or(usual_shards_per_gpu)),
      id_(header.find_first({"JobID", "JobIDRaw"})),
      cluster_(header.find_first({"Cluster"})),
      name_(header.find_first({"JobName"})),
      user_(header.find_first({"User", "UID", "Account"})),
      partition_(header.find_first({"Partition"})),
      state_(header.find_first({"State"})),
      node_list_(header.find_first({"NodeList"})),
      submit_(header.find_first({"Submit", "Eligible", "Start"})),
      start_(header.find_first({"Start"})),
      end_(header.find_first({"End"})),
      elapsed_(header.find_first({"ElapsedRaw", "Elapsed"})),
      suspended_(header.find_first({"Suspended"})),
      time_limit_(header.find_first({"Timelimit"})),
      time_limit_minutes_(header.find_first({"TimelimitRaw"})),
      allocated_tres_(header.find_first({"AllocTRES"})),
      requested_tres_(header.find_first({"ReqTRES"})),
      allocated_gres_(header.find_first({"AllocGRES"})),
      requested_gres_(header.find_first({"ReqGRES"})),
      requested_memory_(header.find_first({"ReqMem"})),
      allocated_cpus_(header.find_first({"AllocCPUS", "NCPUS"})),
      requested_cpus_(header.find_first({"ReqCPUS"})),
      allocated_nodes_(header.find_first({"NNodes", "AllocNodes"})),
      requested_nodes_(header.find_first({"ReqNodes"})) {}

SacctJob SacctFields::job(const Row& row) const {
  SacctJob job{
      .logged = {.id = id(row), .name = row.text(name_), .user = row.text(user_), .partition = row.text(partition_)}};
  job.doubts.is_heterogeneous = id(row).find('+') != std::string_view::npos;
  job.doubts.is_array_range = id(row).find('[') != std::string_view::npos;
  if (has_times()) read_times(row, job);
  read_request(row, job);
  return job;
}

std::optional<LogTime> SacctFields::date_or_none(const Row& row, const Column& column) const {
  return has_value(row, column) ? std::optional(date_in(row, column, date_order_)) : std::nullopt;
}

void SacctFields::read_times(const Row& row, SacctJob& job) const {
  LoggedJob& logged = job.logged;
  job.start = date_or_none(row, start_);
  job.end = date_or_none(row, end_);
  if (has_value(row, time_limit_)) {
    logged.time_limit = span_in(row, time_limit_);
  } else if (has_value(row, time_limit_minutes_)) {
    logged.time_limit = std::chrono::minutes(row.count(time_limit_minutes_, longest_time / 1min));
  }
  const bool has_elapsed = has_value(row, elapsed_);
  if (has_elapsed)
    logged.run_time = elapsed_.title == "Elapsed" ? span_in(row, elapsed_)
                                                  : std::chrono::seconds(row.count(elapsed_, longest_time / 1s));

  const bool started = has_started(row, job);
  // A job that never ran has no Start or Eligible to stand for a Submit that the output lacks.
  const bool may_lack_submit = !started && submit_.title != "Submit";
  logged.submit =
      may_lack_submit ? date_or_none(row, submit_).value_or(longest_time) : date_in(row, submit_, date_order_);
  if (!started) {
    logged.run_time = never_started;
    return;
  }
  job.doubts.is_running = end_ ? !job.end : row.text(state_) == "RUNNING";
  if (has_elapsed) return;
  if (!job.start) row.fail(elapsed_, "it has no value, and there is no Start");
  job.doubts.has_no_end = !job.end;
  if (!job.end) return;
  if (job.end < job.start) row.fail(end_, "it is before Start, as when clocks go back. Add the field ElapsedRaw");
  const LogTime suspended = has_value(row, suspended_) ? span_in(row, suspended_) : LogTime{};
  logged.run_time = std::max(*job.end - *job.start - suspended, LogTime{});
}

bool SacctFields::has_started(const Row& row, const SacctJob& job) const {
  if (job.logged.run_time > LogTime{}) return true;
  if ((start_ && !job.start) || row.text(state_) == "PENDING" || row.text(node_list_) == "None assigned") return false;
  // Until 22.05, a job that was cancelled in the queue started and ended at that moment.
  const bool got_nodes = allocated_tres_ ? has_value(row, allocated_tres_) : !row.text(state_).starts_with("CANCELLED");
  return got_nodes || (job.start && job.start != job.end);
}

SlurmResources SacctFields::resources(const Row& row) const {
  SlurmResources held = tres_in(row, allocated_tres_);
  SlurmResources asked = tres_in(row, requested_tres_);
  if (!has_value(row, allocated_tres_)) held = asked;
  if (held.nodes == 0) held.nodes = count_in(row, allocated_nodes_, requested_nodes_);
  if (held.cpus == 0) held.cpus = std::max(count_in(row, allocated_cpus_, requested_cpus_), 1.0);
  const double nodes = std::max(held.nodes, 1.0);
  if (held.memory_bytes == 0) {
    held.memory_bytes = row.read(requested_memory_,
                                 [&](std::string_view cell) { return parse_requested_memory(cell, held.cpus, nodes); });
  }
  if (!asked.has_gpus() && requested_gres_) asked = gres_in(row, requested_gres_, nodes);
  if (!held.has_gpus() && allocated_gres_) take_gpus(gres_in(row, allocated_gres_, 1), held);
  if (!held.has_gpus()) take_gpus(asked, held);
  // The type that a job happened to get binds it only if nothing says what it asked for.
  if (asked.has_gpus()) held.gpu_types = std::move(asked.gpu_types);
  return held;
}

void SacctFields::read_request(const Row& row, SacctJob& job) const {
  SlurmResources held = resources(row);
  Request& request = job.logged.request;
  // With no number of nodes, a job's CPUs may be anywhere, unless they serve its GPUs.
  request.parts_share_nodes = held.nodes == 0 && !held.has_gpus();
  request.parts =
      rounded_up(request.parts_share_nodes ? held.cpus : std::max(held.nodes, 1.0), LoggedJob::most_parts, "nodes");
  const double parts = request.parts;
  request.milli_cpus = rounded_up(held.cpus / parts, LoggedJob::most_cpus, "CPUs a node") * whole;
  request.memory.count = rounded_up(held.memory_bytes / parts, 0x1p60, "bytes a node");
  if (!held.has_gpus()) return;

  const bool is_shared = held.shards > 0 || held.mps_percent > 0;
  const double gpus = (is_shared ? held.shards / shards_per_gpu_ + held.mps_percent / 100 : held.gpus) / parts;
  request.gpus = rounded_up(gpus, most_gpus_per_node, "GPUs a node");
  if (is_shared) request.gpu_share = thousandths(gpus / request.gpus);
  job.doubts.is_uneven = !is_shared && gpus != request.gpus;
  job.doubts.has_shards = held.shards > 0;
  job.gpu_types = std::move(held.gpu_types);
  if (!is_shared) job.mig = std::move(held.mig);
}

}  // namespace gpuvp::platform::cluster
