#include "models/gpu/timing/l2_misses.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace gpuvp::models {
namespace {

constexpr double sector_bytes = 32;
constexpr double line_bytes = 128;

// The cache has two halves, and each keeps a copy of what its SMs read from the other. So less fits than its size.
constexpr double room_for_data_read_once = 0.7;
constexpr double room_for_data_read_by_all = 0.5;
// As a footprint grows from the first of these multiples of the room to the second, the next launch finds ever less.
constexpr double largest_kept_footprint = 0.9;
constexpr double smallest_lost_footprint = 1.25;

double real(std::uint64_t count) { return static_cast<double>(count); }

/// Cutting the run into parts whose footprints just fit, each part has to fetch its own.
double bytes_of_parts_that_fit(const bridge::KernelCounters& counters, double room) {
  struct Cut {
    double footprint_of_part, bytes;
  };
  const std::array cuts = {
      Cut{real(counters.footprint_lines) * line_bytes, real(counters.footprint_bytes)},
      Cut{real(counters.footprint_lines_in_8) * line_bytes / 8, real(counters.footprint_bytes_in_8)},
      Cut{real(counters.footprint_lines_in_64) * line_bytes / 64, real(counters.footprint_bytes_in_64)},
  };
  if (cuts.front().footprint_of_part <= room) return cuts.front().bytes;
  for (std::size_t index = 1; index < cuts.size(); ++index) {
    const Cut &longer = cuts[index - 1], &shorter = cuts[index];
    if (shorter.footprint_of_part > room) continue;
    const double between = (longer.footprint_of_part - room) / (longer.footprint_of_part - shorter.footprint_of_part);
    return std::lerp(longer.bytes, shorter.bytes, between);
  }
  return cuts.back().bytes;
}

}  // namespace

double dram_bytes(const bridge::KernelCounters& counters, Bytes l2_cache) {
  if (counters.footprint_lines == 0) return 0;
  const double readers = real(counters.l2_read_sectors) * sector_bytes / std::max(1.0, real(counters.footprint_bytes));
  const double room =
      real(l2_cache.count) * std::lerp(room_for_data_read_by_all, room_for_data_read_once, 1 / std::max(1.0, readers));
  const double overflow = real(counters.footprint_lines) * line_bytes / room;
  const double lost =
      std::clamp((overflow - largest_kept_footprint) / (smallest_lost_footprint - largest_kept_footprint), 0.0, 1.0);

  const double first_uses = real(counters.footprint_bytes);
  const double later_uses = std::max(0.0, bytes_of_parts_that_fit(counters, room) - first_uses);
  // A sweep evicts each line before it comes round again, but a random access finds what happens to be there.
  const double irregular = real(counters.l2_irregular_lines) / std::max(1.0, real(counters.l2_lines));
  return lost * (first_uses + later_uses * (1 - std::min(1.0, irregular / overflow)));
}

double l2_bytes(const bridge::KernelCounters& counters) {
  return real(counters.l2_read_sectors + counters.l2_write_sectors + counters.atomic_turns) * sector_bytes;
}

}  // namespace gpuvp::models
