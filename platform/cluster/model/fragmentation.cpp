#include "platform/cluster/model/fragmentation.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace gpuvp::platform::cluster {
namespace {

constexpr std::uint64_t covered_percent = 95;
/// Bounds the cost for a log in which few jobs are alike.
constexpr std::size_t most_kinds = 256;

struct Kind {
  const Shape* shape = nullptr;
  std::uint64_t count = 0;
};

auto gpu_key(const Request& request) { return std::tuple(request.gpu_types, request.mig, request.gpu_share); }

/// Of kinds as common as each other, the one that was submitted first comes first.
std::vector<Kind> commonest_first(const Workload& workload, Fragmentation::Counting counting) {
  std::vector<std::uint64_t> counts(workload.shapes().size());
  for (JobId job = 0; job < workload.size(); ++job) ++counts[workload.shape(job).index];

  std::vector<Kind> kinds;
  std::map<Request, std::size_t> known;
  for (const Shape& shape : workload.shapes()) {
    if (shape.request.gpus == 0 && counting == Fragmentation::Counting::gpu_jobs) continue;
    Request key = shape.request;
    key.memory = {};
    key.parts = 1;
    key.parts_share_nodes = false;
    const auto [kind, is_new] = known.try_emplace(key, kinds.size());
    if (is_new) kinds.push_back({&shape});
    kinds[kind->second].count += counts[shape.index];
  }
  std::ranges::stable_sort(kinds, std::greater{}, &Kind::count);
  return kinds;
}

}  // namespace

Fragmentation::Fragmentation(const Workload& workload, Counting counting) {
  std::vector<Kind> kinds = commonest_first(workload, counting);
  std::uint64_t all = 0;
  for (const Kind& kind : kinds) all += kind.count;
  std::size_t kept = 0;
  while (100 * jobs_ < covered_percent * all && kept < most_kinds) jobs_ += kinds[kept++].count;
  kinds.resize(kept);

  std::ranges::stable_sort(kinds, {}, [](const Kind& kind) { return gpu_key(kind.shape->request); });
  for (const auto& [shape, count] : kinds) {
    if (shape->request.gpus == 0) continue;
    typical_.push_back({shape->needs.data(), shape->request.gpus, shape->request.milli_cpus, count});
  }
}

double Fragmentation::of(const NodeState& node) const {
  const std::uint64_t free = node.is_up ? node.free_gpu_share() : 0;
  if (free == 0 || jobs_ == 0) return 0;

  std::uint64_t usable_by_all = 0;
  const GpuNeed* needs = nullptr;
  std::uint32_t usable_gpus = 0;
  std::uint64_t usable_share = 0;
  for (const TypicalJob& job : typical_) {
    if (job.needs != needs) {
      needs = job.needs;
      usable_gpus = usable_share = 0;
      for (const GpuState& gpu : node.gpus) {
        if (!gpu.can_take(needs[node.gpu_type])) continue;
        ++usable_gpus;
        usable_share += gpu.free_share();
      }
    }
    if (usable_gpus >= job.gpus && node.milli_cpus >= job.milli_cpus) usable_by_all += job.count * usable_share;
  }
  return static_cast<double>(jobs_ * free - usable_by_all) / static_cast<double>(jobs_ * whole);
}

}  // namespace gpuvp::platform::cluster
