// The rules are those that the microbenchmarks of one SM show.

#include "gpu_bridge/cpu/counting/request_shape.h"

#include <algorithm>
#include <cmath>

namespace gpuvp::bridge::cpu::counting {
namespace {

using Kind = MemoryInstruction::Kind;

constexpr u32 banks = 32, word_size = 4;
constexpr u32 lines_per_pass = 4;
/// Of one round of load, compare and swap. Lanes that lose go round again, with fewer rivals each time.
constexpr double passes_per_swap = 5.5, growth_of_swap_rounds = 2.0 / 3;

}  // namespace

RequestShape::RequestShape(const MemoryRequest& request, const MemoryInstruction& instruction)
    : request_(request), instruction_(instruction) {
  find_places();
  if (request.space == ptx::Space::global) find_lines();
}

void RequestShape::find_places() {
  const u64 significant = request_.space == ptx::Space::global ? ~u64{0} : ~u32{0};
  std::array<u64, warp_size> addresses;
  auto* end = addresses.begin();
  for (const unsigned lane : LanesOf{request_.lanes}) *end++ = request_.addresses[lane] & significant;
  if (!std::is_sorted(addresses.begin(), end)) std::sort(addresses.begin(), end);
  for (const u64 address : std::span(addresses.begin(), end)) {
    if (place_count_ == 0 || places_[place_count_ - 1].address != address) places_[place_count_++] = {address, 0};
    ++places_[place_count_ - 1].lanes;
  }
  if (instruction_.kind == Kind::combined_atomic) places_.front().lanes = 1;
}

void RequestShape::find_lines() {
  for (const Place& place : places()) {
    const u64 line = place.address / line_size;
    if (line_count_ == 0 || lines_[line_count_ - 1].line != line) lines_[line_count_++] = {line};
    lines_[line_count_ - 1].sectors |= 1U << (place.address % line_size / sector_size);
  }
  lines_[line_count_ - 1].ends_request = true;
  if (!instruction_.is_atomic()) return;

  auto place = places().begin();
  for (LineUse& use : std::span(lines_).first(line_count_)) {
    std::array<u32, line_size / sector_size> turns{};
    for (; place != places().end() && place->address / line_size == use.line; ++place) {
      u32& of_sector = turns[place->address % line_size / sector_size];
      of_sector = std::max(of_sector, place->lanes);
    }
    use.atomic_turns = static_cast<u8>(turns[0] + turns[1] + turns[2] + turns[3]);
    use.most_rivals = static_cast<u8>(std::ranges::max(turns));
  }
}

/// A bank gives one word a pass, to as many lanes as want it. Wide accesses are aligned, so two of them share a bank
/// only if their first words do.
u32 RequestShape::bank_passes(bool lanes_take_turns) const {
  std::array<u8, banks> passes{};
  u64 last_word = ~u64{0};
  for (const Place& place : places()) {
    const u64 word = place.address / word_size;
    passes[word % banks] += lanes_take_turns ? place.lanes : word != last_word ? 1 : 0;
    last_word = word;
  }
  return std::ranges::max(passes);
}

/// Shared memory serves a wide load in half the passes if each lane wants what the next does, or the next but one.
bool RequestShape::neighbours_pair_up() const {
  const auto agree_at = [&](unsigned distance) {
    for (const unsigned lane : LanesOf{request_.lanes}) {
      const unsigned other = lane ^ distance;
      if (has_lane(request_.lanes, other) && request_.addresses[lane] != request_.addresses[other]) return false;
    }
    return true;
  };
  return agree_at(1) || agree_at(2);
}

bool RequestShape::is_irregular() const {
  u32 changes_of_stride = 0;
  for (u32 index = 2; index < line_count_; ++index) {
    const u64 stride = lines_[index].line - lines_[index - 1].line;
    const u64 stride_before = lines_[index - 1].line - lines_[index - 2].line;
    changes_of_stride += stride > stride_before + 1 || stride_before > stride + 1 ? 1 : 0;
  }
  return 2 * changes_of_stride > line_count_;
}

void RequestShape::count(KernelCounters& counters, u64 weight) const {
  if (request_.space == ptx::Space::global) count_global(counters, weight);
  if (request_.space == ptx::Space::shared) count_shared(counters, weight);
  if (request_.space == ptx::Space::local) count_local(counters, weight);
  if (request_.space == ptx::Space::constant) counters.constant_passes += weight * place_count_;
}

void RequestShape::count_global(KernelCounters& counters, u64 weight) const {
  u32 sectors = 0, turns = 0;
  for (const LineUse& use : lines()) {
    sectors += sector_count(use.sectors);
    turns += use.atomic_turns;
  }
  const u32 least_passes = std::max<u32>(instruction_.size / word_size, divide_up(line_count_, lines_per_pass));
  counters.global_requests += weight;
  counters.global_passes += weight * std::max(bank_passes(false), least_passes);
  counters.global_sectors += weight * sectors;
  counters.global_bytes += weight * different_bytes();
  counters.l2_lines += weight * line_count_;
  if (is_irregular()) counters.l2_irregular_lines += weight * line_count_;
  if (instruction_.is_atomic()) {
    counters.global_atomics += weight * std::popcount(request_.lanes);
    counters.atomic_turns += weight * turns;
  } else if (instruction_.kind == Kind::store) {
    counters.l2_write_sectors += weight * sectors;
    if (different_bytes() < sectors * sector_size) counters.l2_partial_write_lines += weight * line_count_;
  } else {
    counters.l1_read_sectors += weight * sectors;
    counters.l2_read_sectors += weight * sectors;
    counters.l2_read_lines += weight * line_count_;
  }
}

void RequestShape::count_shared(KernelCounters& counters, u64 weight) const {
  double least_passes = std::max(1U, instruction_.size / word_size);
  if (least_passes > 1 && neighbours_pair_up()) least_passes /= 2;
  const bool lanes_take_turns = instruction_.is_atomic() && instruction_.kind != Kind::increment;
  double passes = std::max<double>(bank_passes(lanes_take_turns), least_passes);
  if (instruction_.kind == Kind::floating_atomic) {
    const u32 rivals = std::ranges::max(places(), {}, &Place::lanes).lanes;
    passes *= passes_per_swap * std::pow(rivals, growth_of_swap_rounds);
    least_passes *= passes_per_swap;
  }
  counters.shared_requests += weight;
  counters.shared_passes += weight * static_cast<u64>(passes);
  counters.shared_conflict_passes += weight * static_cast<u64>(passes - least_passes);
}

/// The same word of all lanes makes one line, so lanes that index an array differently are not coalesced.
void RequestShape::count_local(KernelCounters& counters, u64 weight) const {
  const u32 words = std::max(1U, instruction_.size / word_size), lines = place_count_ * words;
  counters.local_requests += weight;
  if (instruction_.kind != Kind::store) {
    counters.local_passes += weight * std::max<u32>(words, divide_up(lines, lines_per_pass));
    return;
  }
  u32 sectors = 0;
  for (const Place& place : places()) sectors += words * std::min(place.lanes, line_size / sector_size);
  counters.local_passes += weight * (lines + sectors / 2);
  counters.l2_write_sectors += weight * sectors;
  counters.l2_lines += weight * lines;
  if (place_count_ > 1 || request_.lanes != all_lanes) counters.l2_partial_write_lines += weight * lines;
}

}  // namespace gpuvp::bridge::cpu::counting
