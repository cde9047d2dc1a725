#include "platform/cluster/logs/job_log.h"

#include <algorithm>

#include "platform/cluster/logs/formats.h"

namespace gpuvp::platform::cluster {
namespace {

struct Format {
  std::string_view name;
  bool (*read)(TableReader&, LogBuilder&);
};

constexpr Format formats[] = {
    {"openb pod list", read_openb_log},
    {"gpuvp job log", read_plain_log},
    {"Slurm sacct", read_sacct_log},
    {"SWF", read_swf_log},
};

constexpr double slices_per_gpu = 7;

}  // namespace

std::uint64_t LogContents::skipped_row_count() const {
  std::uint64_t count = 0;
  for (const auto& [reason, rows] : skipped_rows) count += rows;
  return count;
}

std::optional<LoadedLog> find_job_log(TableReader& table, const std::filesystem::path& folder,
                                      const LogOptions& options) {
  LogBuilder builder(options, folder);
  for (const Format& format : formats) {
    if (format.read(table, builder)) return std::move(builder).finish(format.name);
  }
  return std::nullopt;
}

LoadedLog read_job_log(const std::filesystem::path& path, const LogOptions& options) {
  return with_unpacked_file(path, [&](UnpackedFile& file) {
    TableReader table(file);
    if (std::optional<LoadedLog> loaded = find_job_log(table, path.parent_path(), options)) return *std::move(loaded);
    throw InputError(
        "it is not a job log. One is the output of sacct -P, an SWF file, an openb pod list, or a CSV file with a "
        "header line such as id,submit,run_time,gpus");
  });
}

double gpus_of(const Request& request, const JobLog& log) {
  const double each = request.mig == none ? static_cast<double>(request.gpu_share) / whole
                                          : (log.mig_profiles[request.mig].front() - '0') / slices_per_gpu;
  return each * request.gpus * request.parts;
}

double cpus_of(const Request& request) { return static_cast<double>(request.milli_cpus) * request.parts / whole; }

}  // namespace gpuvp::platform::cluster
