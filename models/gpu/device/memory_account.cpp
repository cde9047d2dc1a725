#include "models/gpu/device/memory_account.h"

#include <algorithm>

namespace gpuvp::models {
namespace {

constexpr std::uint64_t smallest_allocation = 512;

}  // namespace

MemoryAccount::MemoryAccount(MemoryPool& pool, std::optional<Bytes> limit)
    : pool_(pool), limit_(std::min(pool.size, limit.value_or(pool.size))) {}

bool MemoryAccount::allocate(Bytes size) {
  if (size > limit_) return false;
  const Allocated more = rounded(size);
  const Allocated after{allocated_.small + more.small, allocated_.large + more.large};
  if (footprint(after) - held() > available()) return false;
  change_to(after);
  return true;
}

void MemoryAccount::release(Bytes size) {
  const Allocated less = rounded(size);
  change_to({allocated_.small - less.small, allocated_.large - less.large});
}

Bytes MemoryAccount::available() const { return std::min(pool_.size - pool_.used, limit_ - held()); }

MemoryAccount::Allocated MemoryAccount::rounded(Bytes size) {
  if (size.count <= granule.count / 2) return {.small = round_up(size.count, smallest_allocation)};
  return {.large = round_up(size.count, granule.count)};
}

void MemoryAccount::change_to(Allocated allocated) {
  pool_.used -= held();
  allocated_ = allocated;
  pool_.used += held();
}

}  // namespace gpuvp::models
