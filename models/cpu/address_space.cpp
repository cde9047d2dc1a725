#include "models/cpu/address_space.h"

#include <utility>

namespace gpuvp::models {

void AddressSpace::map(const Region& region) {
  pages_.insert(region);
  // The engine remembers that a fetch failed.
  if (region.permissions.execute && engine_) engine_->forget_code(region.start, region.size);
}

std::vector<Region> AddressSpace::unmap(std::uint64_t start, std::uint64_t size) {
  std::vector<Region> removed = pages_.erase(start, size);
  if (!removed.empty()) mappings_token_.reset();
  for (const Region& region : removed) {
    window_.hide(region.start, region.size);
    if (region.permissions.execute && engine_) engine_->forget_code(region.start, region.size);
  }
  return removed;
}

void AddressSpace::use_engine(std::unique_ptr<InstructionEngine> engine) {
  window_.close();
  engine_ = std::move(engine);
}

InstructionEngine& AddressSpace::engine(bool direct_memory) {
  if (!engine_) engine_ = make_dynarmic_engine(direct_memory ? window_.start() : nullptr);
  return *engine_;
}

const std::shared_ptr<const void>& AddressSpace::mappings_token() {
  if (!mappings_token_) mappings_token_ = std::make_shared<char>();
  return mappings_token_;
}

void AddressSpace::follow_dmi(std::uint64_t withdrawals) {
  if (std::exchange(dmi_withdrawals_, withdrawals) != withdrawals) window_.hide(0, UINT64_MAX);
}

}  // namespace gpuvp::models
