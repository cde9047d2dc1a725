#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "platform/cluster/study.h"

namespace gpuvp::platform::cluster {

/// A job's place in the order of submission.
using JobId = std::uint32_t;

/// What a request takes of each of its GPUs, if they are of one given type.
struct GpuNeed {
  std::uint16_t share = 0;                      ///< 0 if the type will not do
  const models::MigProfile* profile = nullptr;  ///< if it is a slice
  const models::GpuDescription* card = nullptr;
};

/// What one part needs at the least, on any node. The indexes rule out nodes and jobs by it.
struct LeastNeed {
  Bytes memory;
  std::uint64_t gpu_types = 0;  ///< see type_bit
  std::uint32_t milli_cpus = 0;
  std::uint16_t gpus = 0;
  std::uint16_t gpu_share = 0;

  bool operator==(const LeastNeed&) const = default;
};

constexpr std::uint64_t type_bit(std::uint32_t gpu_type) { return std::uint64_t{1} << (gpu_type % 64); }

/// A request that any number of jobs make.
struct Shape {
  std::uint32_t index = 0;
  Request request;
  std::span<const GpuNeed> needs;  ///< by GPU type
  LeastNeed least;

  std::uint32_t most_parts_per_node() const { return request.parts_share_nodes ? request.parts : 1; }
};

/// The study's jobs in order of submission, grouped by shape.
class Workload {
 public:
  explicit Workload(const Study& study);
  Workload(const Workload&) = delete;

  const Study& study() const { return study_; }
  std::uint32_t size() const { return static_cast<std::uint32_t>(entries_.size()); }
  std::span<const Shape> shapes() const { return shapes_; }

  std::uint32_t index_in_log(JobId id) const { return entries_[id].index_in_log; }
  const Job& job(JobId id) const { return study_.log.jobs[index_in_log(id)]; }
  const Shape& shape(JobId id) const { return shapes_[entries_[id].shape]; }
  /// What the queues take for its run time: its time limit, unless it has none or outran it.
  LogTime estimate(JobId id) const { return std::max(job(id).time_limit, job(id).run_time); }

 private:
  struct Entry {
    std::uint32_t index_in_log = 0;
    std::uint32_t shape = 0;
  };

  void add_shape(const Request& request);

  const Study& study_;
  std::vector<Entry> entries_;
  std::vector<Shape> shapes_;
  std::map<std::tuple<std::uint32_t, std::uint32_t, std::uint32_t>, std::vector<GpuNeed>> needs_;  // shapes share them
};

}  // namespace gpuvp::platform::cluster
