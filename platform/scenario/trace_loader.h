#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "platform/scenario/tenant_reader.h"
#include "platform/traces/job.h"

namespace gpuvp::platform {

/// Reads tenants' traces, each file once.
class TraceLoader {
 public:
  explicit TraceLoader(std::function<void(std::string)> notice) : notice_(std::move(notice)) {}

  /// Gives a trace tenant its traces, its number of ranks and its memory footprint.
  void load(TenantEntry& entry);

 private:
  std::vector<RankTrace> read_ranks(const TenantEntry& entry);
  void pass_on_notices(const std::vector<RankTrace>& ranks, bool is_job);
  void check_memory(TenantEntry& entry, const std::vector<RankTrace>& ranks);

  std::function<void(std::string)> notice_;
  std::map<std::filesystem::path, std::vector<RankTrace>> files_;
};

/// What that rank of a trace tenant replays.
const Trace& trace_of(const TraceSpec& spec, std::size_t rank);

}  // namespace gpuvp::platform
