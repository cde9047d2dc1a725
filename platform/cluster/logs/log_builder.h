#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "platform/cluster/logs/job_log.h"
#include "platform/input/table_reader.h"

namespace gpuvp::platform::cluster {

/// A job as a row gives it, with names where a Job has numbers.
struct LoggedJob {
  static constexpr std::uint32_t most_parts = 10'000'000;
  static constexpr std::uint32_t most_cpus = 1'000'000;  ///< of one part

  std::string_view id, name, user, partition;
  LogTime submit{};
  LogTime run_time{};
  LogTime time_limit{};
  Request request;
  std::string_view gpu_types;  ///< separated by bars
  std::string_view mig;        ///< starts with a digit
  std::string_view trace;
  std::optional<Time> step_time;
};

/// What all the formats' readers share: it takes their jobs, and keeps the account of their rows.
class LogBuilder {
 public:
  /// The traces that rows name are found from `folder`.
  LogBuilder(const LogOptions& options, std::filesystem::path folder);

  const LogOptions& options() const { return options_; }
  LogContents& contents() { return loaded_.contents; }
  std::vector<Job>& jobs() { return loaded_.log.jobs; }

  /// Calls `read` for each further row of `table`. An InputError from it makes that a bad row.
  void read_rows(TableReader& table, const std::function<void(const Row&)>& read);
  /// The same, for rows that must fit `header`.
  void read_rows(TableReader& table, const Header& header, const std::function<void(const Row&)>& read);
  void skip(std::string_view reason);
  void add(const LoggedJob& logged) { jobs().push_back(job_of(logged)); }
  Job job_of(const LoggedJob& logged);
  /// Notes an assumption, if any job needs it: "3 jobs: WHAT".
  void assume(std::uint64_t job_count, std::string_view what);

  LoadedLog finish(std::string_view format) &&;

 private:
  using Numbers = std::map<std::string, std::uint32_t, std::less<>>;

  void add_bad_row(std::uint64_t line, std::string_view cause);
  void refuse_if_mostly_bad() const;
  std::uint32_t trace_number(const JobTrace& trace);
  void apply_rules(const LoggedJob& logged, Job& job);
  void start_at_zero();

  const LogOptions& options_;
  std::filesystem::path folder_;
  LoadedLog loaded_;
  Numbers users_, gpu_type_lists_, mig_profiles_;
  std::map<std::pair<std::string, std::optional<Time>>, std::uint32_t> traces_;
  std::vector<bool> is_rule_used_;
};

}  // namespace gpuvp::platform::cluster
