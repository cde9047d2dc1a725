#include "models/cache/coherent_tags.h"

#include <bit>

namespace gpuvp::models {

CoherentTags::CoherentTags(const CacheConfig& config, unsigned cores)
    : cores_(cores, Core{TagArray(config.l1, config.line)}), l2_(config.l2, config.line) {}

CoherentTags::Outcome CoherentTags::access(unsigned core, std::uint64_t line, bool write) {
  auto& [l1, counters] = cores_[core];
  ++(write ? counters.stores : counters.loads);
  CacheWay* way = l1.find(line);
  if (way == nullptr || way->state < (write ? LineState::exclusive : LineState::shared)) {
    return miss(core, way, line, write);
  }
  if (write) way->state = LineState::modified;
  l1.touch(*way);
  return {*way};
}

CoherentTags::Outcome CoherentTags::miss(unsigned core, CacheWay* stale_way, std::uint64_t line, bool write) {
  Core& own = cores_[core];
  used_cores_ |= std::uint64_t{1} << core;
  const bool has_data = stale_way != nullptr && stale_way->state == LineState::shared;
  const bool was_taken = stale_way != nullptr && !has_data;
  Outcome outcome{stale_way != nullptr ? *stale_way : own.l1.victim(line)};

  const Snoop others = snoop(core, line, write, outcome);
  if (others.modified_copy || (write && others.any_copy)) {
    outcome.source = Source::other_core;
  } else if (has_data || use_l2(line, false, outcome)) {
    outcome.source = Source::l2;
  } else {
    outcome.source = others.any_copy ? Source::other_core : Source::memory;
  }
  outcome.coherence_miss = was_taken || others.modified_copy || (write && others.any_copy);

  outcome.evicted_to_l2 = outcome.way.state == LineState::modified;
  if (outcome.evicted_to_l2) write_back(own, outcome.way.line, outcome);
  const LineState clean = others.any_copy ? LineState::shared : LineState::exclusive;
  outcome.way = {.line = line, .state = write ? LineState::modified : clean};
  own.l1.touch(outcome.way);

  ++own.counters.l1_misses;
  if (outcome.source == Source::memory) ++own.counters.l2_misses;
  if (outcome.coherence_miss) ++own.counters.coherence_misses;
  return outcome;
}

CoherentTags::Snoop CoherentTags::snoop(unsigned requester, std::uint64_t line, bool write, Outcome& outcome) {
  Snoop found;
  for (std::uint64_t rest = used_cores_ & ~(std::uint64_t{1} << requester); rest != 0; rest &= rest - 1) {
    Core& other = cores_[std::countr_zero(rest)];
    CacheWay* copy = other.l1.find(line);
    if (copy == nullptr || copy->state == LineState::invalid) continue;
    found.any_copy = true;
    found.modified_copy |= copy->state == LineState::modified;
    if (write) {
      *copy = {.line = line};
      ++other.counters.invalidations;
      continue;
    }
    if (copy->state == LineState::modified) write_back(other, line, outcome);
    copy->state = LineState::shared;
  }
  return found;
}

void CoherentTags::write_back(Core& core, std::uint64_t line, Outcome& outcome) {
  ++core.counters.write_backs;
  use_l2(line, true, outcome);
}

/// Returns whether the L2 had the line. It has it afterwards.
bool CoherentTags::use_l2(std::uint64_t line, bool write, Outcome& outcome) {
  const auto [hit, evicted_dirty] = l2_.use(line, write);
  if (evicted_dirty) ++outcome.evicted_to_memory;
  return hit;
}

void CoherentTags::device_access(std::uint64_t first, std::uint64_t last, bool write) {
  for (std::uint64_t rest = used_cores_; rest != 0; rest &= rest - 1) {
    auto& [l1, counters] = cores_[std::countr_zero(rest)];
    // A long range has several lines in each set, and no set is visited twice.
    for (std::uint64_t line = first; line <= last && line - first < l1.sets(); ++line) {
      for (CacheWay& way : l1.set_of(line)) {
        if (way.state == LineState::invalid || way.line < first || way.line > last) continue;
        if (way.state == LineState::modified) ++counters.write_backs;
        if (write) ++counters.invalidations;
        way = write ? CacheWay{} : CacheWay{way.line, way.last_use, LineState::shared};
      }
    }
  }
  l2_.flush(first, last, write);
}

}  // namespace gpuvp::models
