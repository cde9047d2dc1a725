#pragma once

#include <optional>
#include <string>

#include "platform/cluster/logs/log_builder.h"
#include "platform/cluster/logs/log_times.h"
#include "platform/cluster/logs/slurm_resources.h"

namespace gpuvp::platform::cluster {

/// One attempt to run a job, as a row of sacct's output gives it.
struct SacctJob {
  /// What had to be assumed.
  struct Doubts {
    bool is_running = false;
    bool has_no_end = false;  ///< nor an elapsed time
    bool is_uneven = false;
    bool is_heterogeneous = false;
    bool is_array_range = false;
    bool has_shards = false;
  };

  LoggedJob logged;  ///< without the two names below
  std::string gpu_types, mig;
  std::optional<LogTime> start, end;
  Doubts doubts;
};

/// Reads the fields of sacct that describe a job, from whichever of them the output has.
class SacctFields {
 public:
  static constexpr std::uint32_t usual_shards_per_gpu = 8;

  SacctFields(const Header& header, DateOrder date_order, const LogOptions& options);

  bool has_times() const { return submit_ && (elapsed_ || (start_ && end_)); }
  bool has_gpus() const { return allocated_tres_ || requested_tres_ || allocated_gres_ || requested_gres_; }
  std::string_view id(const Row& row) const { return row.text(id_); }
  std::string_view cluster(const Row& row) const { return row.text(cluster_); }
  /// Its text lasts as long as that of `row`.
  SacctJob job(const Row& row) const;

 private:
  std::optional<LogTime> date_or_none(const Row& row, const Column& column) const;
  void read_times(const Row& row, SacctJob& job) const;
  bool has_started(const Row& row, const SacctJob& job) const;
  SlurmResources resources(const Row& row) const;
  void read_request(const Row& row, SacctJob& job) const;

  DateOrder date_order_;
  double shards_per_gpu_;
  Column id_, cluster_, name_, user_, partition_, state_, node_list_;
  Column submit_, start_, end_, elapsed_, suspended_, time_limit_, time_limit_minutes_;
  Column allocated_tres_, requested_tres_, allocated_gres_, requested_gres_, requested_memory_;
  Column allocated_cpus_, requested_cpus_, allocated_nodes_, requested_nodes_;
};

}  // namespace gpuvp::platform::cluster
