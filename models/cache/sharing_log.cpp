#include "models/cache/sharing_log.h"

#include <algorithm>
#include <utility>

namespace gpuvp::models {
namespace {

constexpr std::size_t most_lines = 16384;
constexpr std::uint64_t transfers_before_sampling = 4;

}  // namespace

void SharedLine::record(unsigned core, Parts parts, bool write, bool transfer) {
  ++accesses_;
  parts_used |= parts;
  if ((cores >> core & 1) == 0) sharers_.push_back({core});
  cores |= std::uint64_t{1} << core;
  Sharer* own = nullptr;
  for (Sharer& sharer : sharers_) {
    if (sharer.core == core) {
      own = &sharer;
    } else {
      (write ? sharer.since_transfer.written : sharer.since_transfer.read) |= parts;
    }
  }
  if (own == nullptr) return;

  if (transfer) {
    // A load and then a store take two transfers. If no other core came between, they share one verdict.
    if ((own->since_transfer.read | own->since_transfer.written) != 0) *own = {core, {}, own->since_transfer};
    ++own->unproven_transfers;
    ++transfers;
  }
  const Parts conflicting = own->before_transfer.written | (write ? own->before_transfer.read : 0);
  own->needed_transfer |= (parts & conflicting) != 0;
  if (own->needed_transfer) true_transfers += std::exchange(own->unproven_transfers, 0);
}

bool SharedLine::take_sample() {
  if (transfers < transfers_before_sampling || accesses_ < next_sample_) return false;
  next_sample_ = accesses_ + 3 + accesses_ / 8;
  return true;
}

SharedLine& SharingLog::at(std::uint64_t address) {
  if (lines_.size() >= most_lines && !lines_.contains(address)) forget_quiet_lines();
  return lines_[address];
}

SharedLine* SharingLog::find(std::uint64_t address) {
  const auto found = lines_.find(address);
  return found == lines_.end() ? nullptr : &found->second;
}

void SharingLog::forget_quiet_lines() {
  std::vector<std::pair<std::uint64_t, std::uint64_t>> by_transfers;
  by_transfers.reserve(lines_.size());
  for (const auto& [address, line] : lines_) by_transfers.emplace_back(line.transfers, address);
  std::ranges::sort(by_transfers);
  by_transfers.resize(by_transfers.size() / 2);
  for (const auto& [transfers, address] : by_transfers) lines_.erase(address);
}

}  // namespace gpuvp::models
