#include "platform/machine/tenant.h"

#include <fmt/core.h>

namespace gpuvp::platform {

Tenant::Tenant(Setup setup)
    : spec_(setup.spec),
      plan_(setup.plan),
      machine_(setup.machine),
      instruments_(setup.instruments),
      result_{.name = spec_.name, .start = spec_.start, .cores = {spec_.name}},
      on_end_(std::move(setup.on_end)) {
  for (const RankSpec& rank : spec_.ranks) result_.ranks.push_back({rank.node, plan_.scenario.local_gpus(rank)});
}

void Tenant::start() {
  machine_.on_failure([this](std::uint32_t node) {
    for (std::uint32_t number = 0; number < spec_.ranks.size(); ++number) {
      if (spec_.ranks[number].node == node) lose_unless_ended(number);
    }
  });
  for (std::uint32_t number = 0; number < spec_.ranks.size(); ++number) {
    const std::uint32_t node = spec_.ranks[number].node;
    machine_.once_not_absent(node, [this, number, node] {
      if (machine_.state(node) == NodeResult::State::failed) return lose_unless_ended(number);
      if (!ended()) start_rank(number);
    });
  }
}

void Tenant::lose_unless_ended(std::uint32_t number) {
  RankResult& rank = result_.ranks[number];
  if (ended() || rank.finish) return;
  rank.finish = machine_.now();
  rank.is_lost = true;
  lose_rank(number);
}

std::string Tenant::of_rank(std::uint32_t number, const std::string& text) const {
  return spec_.ranks.size() == 1 ? text : fmt::format("rank {}: {}", number, text);
}

std::string Tenant::loss_of(std::uint32_t number) const {
  return fmt::format("its node {} was down at {}", spec_.ranks[number].node, to_text(machine_.now()));
}

CoreMask Tenant::allowed_cores(std::uint32_t rank) const {
  CoreMask cores = 0;
  for (const std::uint32_t core : spec_.affinity) cores |= CoreMask{1} << core;
  return cores != 0 ? cores : node_of(rank).os().scheduler().all_cores();
}

void Tenant::advance(std::uint64_t instructions, std::uint64_t kernels) {
  if (ended()) return;
  Progress& progress = result_.progress;
  progress = {progress.instructions + instructions, progress.kernels + kernels, machine_.now()};
  if (plan_.goal && progress.instructions >= plan_.goal->instructions && progress.kernels >= plan_.goal->kernels) {
    end(TenantStatus::finished);
  }
}

void Tenant::end(TenantStatus status, std::string cause) {
  if (ended()) return;
  result_.status = status;
  result_.cause = std::move(cause);
  result_.finish = machine_.now();
  on_end_();
}

}  // namespace gpuvp::platform
