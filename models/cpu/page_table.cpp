#include "models/cpu/page_table.h"

#include <algorithm>
#include <cassert>

namespace gpuvp::models {
namespace {

Region part_of(Region region, std::uint64_t start, std::uint64_t end) {
  start = std::max(start, region.start);
  end = std::min(end, region.end());
  region.physical = region.physical_of(start);
  region.start = start;
  region.size = end - start;
  return region;
}

bool continues(const Region& first, const Region& second) {
  return first.end() == second.start && first.physical + first.size == second.physical &&
         first.permissions == second.permissions && first.device == second.device;
}

}  // namespace

const Region* PageTable::find(std::uint64_t address) const {
  const auto next = by_end_.upper_bound(address);
  return next != by_end_.end() && next->second.start <= address ? &next->second : nullptr;
}

std::vector<Region> PageTable::within(std::uint64_t start, std::uint64_t size) const {
  std::vector<Region> parts;
  if (size == 0) return parts;
  for (auto next = by_end_.upper_bound(start); next != by_end_.end() && next->second.start < start + size; ++next) {
    parts.push_back(part_of(next->second, start, start + size));
  }
  return parts;
}

std::optional<std::uint64_t> PageTable::find_gap(std::uint64_t size, std::uint64_t lowest, std::uint64_t limit) const {
  if (size > limit) return std::nullopt;
  for (auto next = by_end_.upper_bound(lowest); next != by_end_.end() && next->second.start < lowest + size; ++next) {
    lowest = next->second.end();
  }
  return lowest + size <= limit ? std::optional(lowest) : std::nullopt;
}

void PageTable::insert(Region region) {
  assert(region.size > 0 && within(region.start, region.size).empty());
  if (const auto before = by_end_.find(region.start); before != by_end_.end() && continues(before->second, region)) {
    const std::uint64_t added = region.size;
    region = before->second;
    region.size += added;
    by_end_.erase(before);
  }
  if (const Region* after = find(region.end()); after != nullptr && continues(region, *after))
    region.size += after->size;
  by_end_[region.end()] = region;
}

std::vector<Region> PageTable::erase(std::uint64_t start, std::uint64_t size) {
  std::vector<Region> erased = within(start, size);
  for (const Region& part : erased) {
    const Region whole = by_end_.extract(by_end_.upper_bound(part.start)).mapped();
    if (whole.start < part.start) by_end_[part.start] = part_of(whole, whole.start, part.start);
    if (part.end() < whole.end()) by_end_[whole.end()] = part_of(whole, part.end(), whole.end());
  }
  return erased;
}

}  // namespace gpuvp::models
