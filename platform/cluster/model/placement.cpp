#include "platform/cluster/model/placement.h"

#include <algorithm>

namespace gpuvp::platform::cluster {

std::optional<Allocation> Placement::place(JobId job, const Shape& shape, const Inventory& inventory) {
  if (!inventory.fits(shape)) return std::nullopt;

  // The cheapest nodes so far that hold the job, as a heap with the dearest of them on top.
  std::vector<Offer>& offers = node_offers_;
  offers.clear();
  const std::uint64_t wanted = shape.request.parts;
  std::uint64_t offered = 0;
  const auto is_promising = [&](const Room& range) {
    return offered < wanted || least_cost(range) < offers.front().cost;
  };
  inventory.search(shape.least, is_promising, [&](std::uint32_t node) {
    const std::uint32_t parts = inventory[node].parts_that_fit(shape);
    if (parts == 0) return true;
    const Cost cost = node_cost({job, shape, node, inventory[node]});
    if (offered >= wanted && cost >= offers.front().cost) return true;
    offers.push_back({cost, node, parts});
    std::ranges::push_heap(offers);
    for (offered += parts; offered - offers.front().parts >= wanted; offers.pop_back()) {
      offered -= offers.front().parts;
      std::ranges::pop_heap(offers);
    }
    return true;
  });
  offers.front().parts -= static_cast<std::uint32_t>(offered - wanted);
  std::ranges::sort(offers, {}, &Offer::number);

  Allocation allocation;
  allocation.nodes.reserve(offers.size());
  allocation.gpus.reserve(wanted * shape.request.gpus);
  for (const Offer& offer : offers) {
    allocation.nodes.push_back({offer.number, offer.parts});
    choose_gpus({job, shape, offer.number, inventory[offer.number]}, offer.parts * shape.request.gpus, allocation.gpus);
  }
  return allocation;
}

void Placement::choose_gpus(const Candidate& candidate, std::uint32_t count, std::vector<Allocation::OnGpu>& chosen) {
  if (count == 0) return;
  const GpuNeed& need = candidate.need();
  const std::vector<GpuState>& gpus = candidate.state.gpus;
  std::vector<Offer>& offers = gpu_offers_;
  offers.clear();
  for (std::uint32_t gpu = 0; gpu < gpus.size(); ++gpu) {
    if (gpus[gpu].can_take(need)) offers.push_back({gpu_cost(candidate, gpu), gpu});
  }
  std::ranges::sort(offers);
  offers.resize(count);
  std::ranges::sort(offers, {}, &Offer::number);
  for (const Offer& offer : offers) {
    const auto gpu = static_cast<std::uint16_t>(offer.number);
    chosen.push_back({candidate.node, gpu, need.share, gpus[gpu].slots_for(need)});
  }
}

}  // namespace gpuvp::platform::cluster
