#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "apps/gpuvp/inspect.h"
#include "base/json_writer.h"
#include "platform/cluster/logs/log_times.h"
#include "platform/cluster/results/study_results.h"
#include "platform/input/node_list.h"
#include "platform/input/table_reader.h"

namespace gpuvp::apps {
namespace {

using namespace platform::cluster;
using Counts = std::map<std::string, std::uint64_t>;

constexpr std::size_t most_shown = 10;

struct LogTotals {
  std::uint64_t gpu_jobs = 0;
  std::uint64_t fractions = 0;
  std::uint64_t slices = 0;
  std::uint64_t gangs = 0;
  std::uint64_t with_trace = 0;
  std::uint64_t unstarted = 0;
  double gpus = 0;
  double gpu_seconds = 0;
  double cpu_seconds = 0;
  LogTime first_submit = longest_time;
  LogTime last_submit{};
  Counts gpu_types;  ///< how many jobs name each
};

LogTotals totals_of(const JobLog& log) {
  LogTotals totals;
  for (const Job& job : log.jobs) {
    const Request& request = job.request;
    totals.gpu_jobs += request.gpus > 0 ? 1 : 0;
    totals.fractions += request.gpu_share < whole ? 1 : 0;
    totals.slices += request.mig != none ? 1 : 0;
    totals.gangs += request.parts > 1 && !request.parts_share_nodes ? 1 : 0;
    totals.with_trace += job.trace != none ? 1 : 0;
    totals.unstarted += job.run_time == never_started ? 1 : 0;
    const double seconds = seconds_of(std::max(job.run_time, LogTime{}));
    totals.gpus += gpus_of(request, log);
    totals.gpu_seconds += gpus_of(request, log) * seconds;
    totals.cpu_seconds += cpus_of(request) * seconds;
    totals.first_submit = std::min(totals.first_submit, job.submit);
    totals.last_submit = std::max(totals.last_submit, job.submit);
    if (request.gpu_types == none) continue;
    for (const std::string& type : log.gpu_type_lists[request.gpu_types]) ++totals.gpu_types[type];
  }
  return totals;
}

void write_counts(JsonWriter& json, std::string_view name, const Counts& counts) {
  json.key(name).begin_object();
  for (const auto& [key, count] : counts) json.field(key, count);
  json.end_object();
}

std::string counts_line(std::string_view label, const Counts& counts) {
  std::string text;
  for (std::size_t index = 0; const auto& [name, count] : counts) {
    if (index++ == most_shown) return labelled(label, text + ", ...");
    text += fmt::format("{}{} ({})", text.empty() ? "" : ", ", shown(name), count);
  }
  return text.empty() ? text : labelled(label, text);
}

std::string lines_of(std::string_view label, const std::vector<std::string>& texts) {
  std::string lines;
  for (const std::string& text : texts) lines += labelled(label, text);
  return lines;
}

std::string log_json(const LoadedLog& loaded) {
  const auto& [log, contents] = loaded;
  const LogTotals totals = totals_of(log);
  JsonWriter json;
  json.begin_object().field("version", inspect_format_version).field("format", contents.format);
  json.field("jobs", log.jobs.size()).field("users", log.users.size()).field("gpu_jobs", totals.gpu_jobs);
  json.field("fraction_jobs", totals.fractions).field("mig_jobs", totals.slices).field("multi_node_jobs", totals.gangs);
  json.field("with_trace", totals.with_trace).field("requested_gpus", totals.gpus);
  write_counts(json, "gpu_types", totals.gpu_types);
  if (contents.has_times) {
    json.field("never_started", totals.unstarted)
        .field("span_seconds", seconds_of(totals.last_submit - totals.first_submit));
    json.field("gpu_seconds", totals.gpu_seconds).field("cpu_seconds", totals.cpu_seconds);
  }
  write_skipped_rows(json, contents);
  write_texts(json, "assumptions", contents.assumptions);
  write_texts(json, "notices", contents.notices);
  return json.end_object().take();
}

std::string log_text(const LoadedLog& loaded) {
  const auto& [log, contents] = loaded;
  const LogTotals totals = totals_of(log);
  const auto part = [](std::uint64_t count, std::string_view what) {
    return count > 0 ? fmt::format(", {} {}", count, what) : "";
  };
  std::string text = contents.format + '\n';
  text += labelled("Jobs", std::to_string(log.jobs.size()) +
                               (log.users.empty() ? "" : " of " + counted(log.users.size(), "user", "users")) +
                               part(totals.gangs, "on several nodes") + part(totals.unstarted, "never started"));
  text += labelled("GPU jobs", std::to_string(totals.gpu_jobs) + part(totals.fractions, "with a fraction") +
                                   part(totals.slices, "with a MIG slice") + part(totals.with_trace, "with a trace"));
  text += counts_line("GPU types", totals.gpu_types);
  text += labelled("Time", contents.has_times
                               ? fmt::format("submitted over {}; {:.1f} GPU hours, {:.1f} CPU hours",
                                             log_time_text(seconds_of(totals.last_submit - totals.first_submit)),
                                             totals.gpu_seconds / 3600, totals.cpu_seconds / 3600)
                               : "not in the log, so it serves only with jobs.fill");
  if (!contents.skipped_rows.empty()) text += labelled("Skipped", skipped_rows_text(contents));
  for (const BadRow& row : std::span(contents.bad_rows).first(std::min(contents.bad_rows.size(), most_shown))) {
    text += labelled("Bad row", fmt::format("line {}: {}", row.line, row.cause));
  }
  return text + lines_of("Assumed", contents.assumptions) + lines_of("Notice", contents.notices);
}

std::string describe_nodes(const platform::NodeList& list, bool as_json) {
  std::uint64_t gpus = 0;
  std::uint64_t milli_cpus = 0;
  Counts types;
  for (const platform::ListedNode& node : list.nodes) {
    gpus += node.gpus;
    milli_cpus += node.milli_cpus;
    if (node.gpus > 0 && !node.gpu_type.empty()) types[node.gpu_type] += node.gpus;
  }
  const double cores = static_cast<double>(milli_cpus) / whole;
  if (!as_json) {
    return list.format + '\n' +
           labelled("Nodes",
                    fmt::format("{}, with {} cores and {}", list.nodes.size(), cores, counted(gpus, "GPU", "GPUs"))) +
           counts_line("GPU types", types) + lines_of("Notice", list.notices);
  }
  JsonWriter json;
  json.begin_object().field("version", inspect_format_version).field("format", list.format);
  write_counts(json.field("nodes", list.nodes.size()).field("cores", cores).field("gpus", gpus), "gpu_types", types);
  write_texts(json, "notices", list.notices);
  return json.end_object().take();
}

}  // namespace

void inspect_table(platform::UnpackedFile& file, const std::string& fields, bool as_json) {
  platform::TableReader table(file);
  std::string text;
  if (const std::optional<platform::NodeList> nodes = platform::find_node_list(table)) {
    text = describe_nodes(*nodes, as_json);
  } else if (const auto log = find_job_log(table, file.path().parent_path(), {.fields = parse_field_list(fields)})) {
    text = as_json ? log_json(*log) : log_text(*log);
  } else {
    throw InputError(
        "it is neither a trace (PyTorch's, or an Nsight Systems SQLite export), a recording, a node list nor a job "
        "log. A job log is the output of sacct -P, an SWF file, an openb pod list, or a CSV file with a header line "
        "such as id,submit,run_time,gpus");
  }
  fmt::print("{}{}", as_json ? "" : file.path().string() + ": ", text);
}

}  // namespace gpuvp::apps
