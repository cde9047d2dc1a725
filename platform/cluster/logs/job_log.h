#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "platform/cluster/study.h"

namespace gpuvp::platform {
class TableReader;
}

namespace gpuvp::platform::cluster {

/// The run time of a job that its log never saw start.
inline constexpr LogTime never_started{-1};

/// Gives a trace or a share to the GPU jobs that it matches. The patterns are the shell's, and an empty one matches
/// all.
struct TraceRule {
  std::string name, user, partition;
  double portion = 1;
  std::optional<JobTrace> trace;
  std::optional<std::uint32_t> gpu_share;  ///< for a job that asks for one whole GPU
};

/// What a log does not say of itself.
struct LogOptions {
  std::vector<std::string> fields;   ///< of sacct's output, if it has no header line
  bool processors_are_gpus = false;  ///< in SWF
  std::optional<std::uint32_t> shards_per_gpu;
  bool ignores_gpu_types = false;
  std::vector<TraceRule> trace_rules;
  std::uint64_t seed = 1;
  const std::atomic<bool>* stop = nullptr;  ///< makes the reading throw Interrupted
  bool header_only = false;                 ///< reads no job
};

struct BadRow {
  std::uint64_t line = 0;
  std::string cause;
};

/// What there is to say of a log, beside its jobs.
struct LogContents {
  static constexpr std::size_t most_bad_rows_kept = 1000;

  std::string format;
  bool has_times = true;
  std::map<std::string, std::uint64_t, std::less<>> skipped_rows;  ///< by reason; the bad ones too
  std::uint64_t bad_row_count = 0;
  std::vector<BadRow> bad_rows;          ///< the first
  std::vector<std::string> assumptions;  ///< made where the log does not say
  std::vector<std::string> notices;

  std::uint64_t skipped_row_count() const;
};

struct LoadedLog {
  static constexpr std::size_t most_jobs = 10'000'000;

  JobLog log;  ///< in the file's order
  LogContents contents;
};

/// Reads sacct's output, SWF, an openb pod list or our CSV, plain or gzipped. The content tells which. Bad rows are
/// skipped, unless they outnumber the jobs. Throws an InputError that names the file.
LoadedLog read_job_log(const std::filesystem::path& path, const LogOptions& options = {});
/// None if the table is something else. Its traces are found from `folder`. The caller adds the file's name to errors.
std::optional<LoadedLog> find_job_log(TableReader& table, const std::filesystem::path& folder,
                                      const LogOptions& options);

/// The names in "jobid,user%20,time", as sacct's --format takes it.
std::vector<std::string> parse_field_list(std::string_view text);

/// What a job holds in all. A MIG slice counts as the sevenths of a GPU that its name gives.
double gpus_of(const Request& request, const JobLog& log);
double cpus_of(const Request& request);

}  // namespace gpuvp::platform::cluster
