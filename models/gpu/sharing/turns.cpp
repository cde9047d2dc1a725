#include "models/gpu/sharing/turns.h"

#include <algorithm>

#include "base/scaled_time.h"

namespace gpuvp::models {

TakingTurns::TakingTurns(const GpuDescription& gpu, const SharingOptions& options)
    : slice_(options.time_slice.value_or(gpu.time_slice)),
      switch_time_(gpu.context_switch),
      block_save_(gpu.block_save),
      block_restore_(gpu.block_restore),
      idle_hold_(gpu.launch_latency) {}

Decision TakingTurns::decide(Time now, std::span<Contender> contenders) {
  const Time wake = now < switch_end_ ? switch_end_ : choose_holder(now, contenders);
  const bool switching = now < switch_end_;
  for (Contender& contender : contenders) contender.grant.may_run = contender.id == holder_ && !switching;
  return {wake, holder_, switching};
}

TakingTurns::Candidate TakingTurns::best_rival(Time now, std::span<const Contender> contenders) const {
  Candidate best;
  for (const Contender& contender : contenders) {
    if (contender.id == holder_) continue;
    const Rank own = rank(contender, now);
    if (!own) continue;
    const bool is_next_in_round = own == best.rank && best.id < holder_ && contender.id > holder_;
    if (!best.rank || own < best.rank || is_next_in_round) best = {contender.id, own, contender.footprint};
  }
  return best;
}

Time TakingTurns::choose_holder(Time now, std::span<const Contender> contenders) {
  // Slices that ran out while nobody waited were renewed.
  if (slice_end_ < now) slice_end_ = later_by(now, (slice_ - (now - slice_end_) % slice_) % slice_);

  const auto holder = std::ranges::find_if(contenders, [&](const Contender& each) { return each.id == holder_; });
  const Rank own = holder == contenders.end() ? Rank{} : rank(*holder, now);
  idle_since_ = own ? never : std::min(idle_since_, now);

  const Candidate rival = best_rival(now, contenders);
  if (!rival.rank) {
    // A context that closes with nobody waiting leaves nothing to switch from.
    if (holder == contenders.end()) holder_.reset();
    return never;
  }
  if (!own) {
    const Time release = holder == contenders.end() ? now : idle_since_ + idle_hold_;
    return now < release ? release : hand_over(now, 0, rival);
  }
  if (rival.rank < own || (rival.rank == own && now == slice_end_)) return hand_over(now, holder->footprint, rival);
  if (now == slice_end_) slice_end_ = later_by(now, slice_);
  return slice_end_;
}

Time TakingTurns::hand_over(Time now, double footprint_left, const Candidate& next) {
  const Time restoring = scaled(block_restore_, next.footprint);
  switch_end_ = holder_ ? later_by(now, switch_time_ + scaled(block_save_, footprint_left) + restoring) : now;
  // However short the slices, some of each is left for work.
  slice_end_ = later_by(switch_end_, slice_ - std::min(restoring, slice_ / 2));
  holder_ = next.id;
  idle_since_ = never;
  return switch_end_ > now ? switch_end_ : slice_end_;
}

}  // namespace gpuvp::models
