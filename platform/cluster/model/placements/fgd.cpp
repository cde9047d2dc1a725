#include <algorithm>
#include <bit>
#include <cmath>

#include "platform/cluster/model/fragmentation.h"
#include "platform/cluster/model/placement.h"

namespace gpuvp::platform::cluster {
namespace {

/// Fragmentation gradient descent: the node and GPU whose fragmentation grows least.
class Fgd final : public Placement {
 public:
  explicit Fgd(const PlacementContext& context)
      : fragmentation_(context.workload, Fragmentation::Counting::all_jobs), remembered_(1 << 18) {}

 private:
  struct Remembered {
    std::uint64_t digest = 0;
    Cost cost = 0;
  };

  /// Of all that the cost depends on.
  static std::uint64_t digest_of(const Candidate& candidate) {
    std::uint64_t digest = 1;
    const auto add = [&](std::uint64_t value) {
      digest = (digest ^ value) * 0x9e37'79b9'7f4a'7c15;
      digest ^= digest >> 32;
    };
    add(candidate.shape.index);
    add(std::uint64_t{candidate.state.gpu_type} << 32 | candidate.state.milli_cpus);
    for (const GpuState& gpu : candidate.state.gpus) add(std::bit_cast<std::uint64_t>(gpu));
    return digest;
  }

  /// Few nodes change from one job to the next, so most costs are known.
  Cost node_cost(const Candidate& candidate) override {
    const std::uint64_t digest = digest_of(candidate);
    Remembered& entry = remembered_[digest % remembered_.size()];
    if (entry.digest != digest) {
      gpus_.clear();
      choose_gpus(candidate, candidate.shape.request.gpus, gpus_);
      entry = {digest, cost_of(candidate, gpus_)};
    }
    return entry.cost;
  }

  Cost gpu_cost(const Candidate& candidate, std::uint32_t gpu) override {
    const GpuNeed& need = candidate.need();
    if (need.share == whole) return 0;
    const Allocation::OnGpu held{candidate.node, static_cast<std::uint16_t>(gpu), need.share,
                                 candidate.state.gpus[gpu].slots_for(need)};
    return cost_of(candidate, {&held, 1});
  }

  /// The published score is a whole number from 0 to 100. Its many ties, which go to the first node, pack jobs tightly.
  Cost cost_of(const Candidate& candidate, std::span<const Allocation::OnGpu> gpus) {
    after_ = candidate.state;
    after_.take(candidate.shape, 1, gpus);
    const double fall = fragmentation_.of(candidate.state) - fragmentation_.of(after_);
    return -static_cast<Cost>(100 / (1 + std::exp(-fall)));
  }

  Fragmentation fragmentation_;
  std::vector<Remembered> remembered_;
  // Kept for their memory.
  std::vector<Allocation::OnGpu> gpus_;
  NodeState after_;
};

}  // namespace

extern const PlacementType fgd_placement{"fgd", make_placement_of<Fgd>};

}  // namespace gpuvp::platform::cluster
