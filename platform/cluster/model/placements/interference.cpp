#include <algorithm>
#include <map>

#include "platform/cluster/model/placement.h"

namespace gpuvp::platform::cluster {
namespace {

/// The GPUs on which the job and those already there slow each other least. Where that is even, it is best fit.
class Interference final : public Placement {
 public:
  explicit Interference(const PlacementContext& context) : context_(context) {}

 private:
  /// Harm counts in whole steps of this much slowdown, so that a pair that gets on well is as good as an idle GPU.
  static constexpr double harm_step = 0.1;
  static constexpr Cost most_harm = 1 << 20;
  /// More than any node has free, so that harm comes first.
  static constexpr Cost cost_of_harm = Cost{1} << 36;

  Cost node_cost(const Candidate& candidate) override {
    Cost harm = 0;
    if (kind_of(candidate)) {
      gpus_.clear();
      choose_gpus(candidate, candidate.shape.request.gpus, gpus_);
      for (const Allocation::OnGpu& held : gpus_) harm = std::max(harm, harm_on(candidate, held.gpu));
    }
    return harm * cost_of_harm + candidate.state.free_in_all();
  }

  Cost gpu_cost(const Candidate& candidate, std::uint32_t gpu) override {
    return harm_on(candidate, gpu) * cost_of_harm + candidate.state.gpus[gpu].free_share();
  }

  Cost least_cost(const Room& range) const override { return range.least_free_in_all; }

  std::optional<Slowdowns::Kind> kind_of(const Candidate& candidate) const {
    if (candidate.shape.request.gpus == 0) return std::nullopt;
    return context_.slowdowns.kind_of(candidate.job, candidate.state.gpu_type);
  }

  /// Only pairs are asked for: there are few of them, and most larger mixes that one could try never come about.
  Cost harm_on(const Candidate& candidate, std::uint32_t gpu) {
    const auto residents = context_.cluster.residents(candidate.node, gpu);
    const std::optional<Slowdowns::Kind> own = residents.empty() ? std::nullopt : kind_of(candidate);
    if (!own) return 0;
    double harm = 0;
    for (const Cluster::Resident& resident : residents) harm += harm_of_pair(*own, resident.kind);
    return std::min(most_harm, static_cast<Cost>(harm / harm_step));
  }

  /// What the two add to each other's slowdown.
  double harm_of_pair(Slowdowns::Kind a, Slowdowns::Kind b) {
    const auto [pair, is_new] = pairs_.try_emplace({a, b});
    if (is_new) {
      Slowdowns& slowdowns = context_.slowdowns;
      for (const Slowdowns::Kind one : {a, b}) {
        pair->second += std::max(0.0, slowdowns.of(one, {a, b}) / slowdowns.of(one, {one}) - 1);
      }
    }
    return pair->second;
  }

  PlacementContext context_;
  std::map<std::pair<Slowdowns::Kind, Slowdowns::Kind>, double> pairs_;
  std::vector<Allocation::OnGpu> gpus_;  // kept for its memory
};

}  // namespace

extern const PlacementType interference_placement{"interference", make_placement_of<Interference>};

}  // namespace gpuvp::platform::cluster
