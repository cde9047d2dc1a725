#include "platform/machine/tenant.h"

namespace gpuvp::platform {

Tenant::Tenant(Setting setting)
    : spec_(setting.spec),
      plan_(setting.plan),
      os_(setting.os),
      instruments_(setting.instruments),
      result_{.name = spec_.name, .gpus = spec_.gpus, .start = spec_.start, .cores = {spec_.name}},
      on_end_(std::move(setting.on_end)) {}

CoreMask Tenant::allowed_cores() const {
  CoreMask cores = 0;
  for (const std::uint32_t core : spec_.affinity) cores |= CoreMask{1} << core;
  return cores != 0 ? cores : os_.scheduler().all_cores();
}

void Tenant::advance(std::uint64_t instructions, std::uint64_t kernels) {
  if (ended()) return;
  Progress& progress = result_.progress;
  progress = {progress.instructions + instructions, progress.kernels + kernels, os_.clock().now()};
  if (plan_.goal && progress.instructions >= plan_.goal->instructions && progress.kernels >= plan_.goal->kernels) {
    end(TenantStatus::finished);
  }
}

void Tenant::end(TenantStatus status, std::string cause) {
  if (ended()) return;
  result_.status = status;
  result_.cause = std::move(cause);
  result_.finish = os_.clock().now();
  on_end_();
}

}  // namespace gpuvp::platform
