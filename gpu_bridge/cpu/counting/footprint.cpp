#include "gpu_bridge/cpu/counting/footprint.h"

#include <algorithm>

namespace gpuvp::bridge::cpu::counting {
namespace {

/// DRAM moves two sectors at a time.
constexpr double burst_size = 64;

u32 burst_count(u32 sectors) { return ((sectors & 3) != 0 ? 1 : 0) + ((sectors & 12) != 0 ? 1 : 0); }
double bytes_in(const Extent& extent) { return static_cast<double>(extent.lines() * line_size); }

}  // namespace

Footprint::Footprint(const std::map<u64, Reach>& reaches, double block_scale) {
  for (const auto& [start, reach] : reaches) {
    Allocation& allocation = allocations_[start];
    allocation.written_bytes = static_cast<double>(reach.written_bytes) * block_scale;
    for (std::size_t cut = 0; cut < parts.size(); ++cut) allocation.usage[cut].resize(parts[cut]);
    // Traces may end early, but watching goes on.
    allocation.usage[0][0] = {reach.read, reach.written};
  }
}

void Footprint::add(const LineUse& use, MemoryInstruction::Kind kind, Marks& marks, double progress, double weight) {
  Allocation& allocation = allocations_.lower_bound(use.line)->second;
  const u8 read = kind != MemoryInstruction::Kind::store ? use.sectors : 0;
  const u8 written = kind >= MemoryInstruction::Kind::store ? use.sectors : 0;
  for (std::size_t cut = 0; cut < parts.size(); ++cut) {
    const auto part = static_cast<u8>(progress * parts[cut]);
    Mark& mark = marks[cut];
    if (mark.part != part) mark = {part};
    Usage& usage = allocation.usage[cut][part];
    if (read != 0) usage.read.include({use.line, use.line});
    if (written != 0) usage.written.include({use.line, use.line});
    if ((mark.read | mark.written) == 0) usage.lines += weight;
    if (mark.written == 0 && written != 0) usage.written_lines += weight;
    // What a kernel reads back of its own stores does not come from DRAM.
    const u8 present = mark.read | mark.written;
    usage.read_bursts += weight * (burst_count(present | read) - burst_count(present));
    usage.written_sectors += weight * sector_count(written & ~mark.written);
    mark.read |= read;
    mark.written |= written;
  }
}

double Footprint::Usage::bounded_lines() const {
  Extent both = read;
  both.include(written);
  return std::min(lines, static_cast<double>(std::min(both.lines(), read.lines() + written.lines())));
}

double Footprint::Usage::bounded_written_sectors() const {
  return std::min(written_sectors, bytes_in(written) / sector_size);
}

/// A sector that is written only in part has to be read first.
double Footprint::Usage::dram_bytes(double partly_written) const {
  const double reads = std::min(read_bursts * burst_size, bytes_in(read));
  const double writes = std::max(bounded_written_sectors() * sector_size,
                                 std::min(written_lines, bytes_in(written) / line_size) * burst_size);
  return std::max(reads, writes * partly_written) + writes;
}

void Footprint::report(KernelCounters& counters) const {
  std::array<double, parts.size()> lines{}, bytes{};
  for (const auto& [start, allocation] : allocations_) {
    const double sector_bytes = allocation.usage[0][0].bounded_written_sectors() * sector_size;
    const double partly_written = std::clamp(2 - 2 * allocation.written_bytes / std::max(1.0, sector_bytes), 0.0, 1.0);
    double lines_so_far = 0, bytes_so_far = 0;
    for (std::size_t cut = 0; cut < parts.size(); ++cut) {
      double lines_of_parts = 0, bytes_of_parts = 0;
      for (const Usage& usage : allocation.usage[cut]) {
        lines_of_parts += usage.bounded_lines();
        bytes_of_parts += usage.dram_bytes(partly_written);
      }
      // The sample leaves gaps between short parts, but together they cover at least the whole.
      lines[cut] += lines_so_far = std::max(lines_so_far, lines_of_parts);
      bytes[cut] += bytes_so_far = std::max(bytes_so_far, bytes_of_parts);
    }
  }
  counters.footprint_lines = static_cast<u64>(lines[0]);
  counters.footprint_bytes = static_cast<u64>(bytes[0]);
  counters.footprint_lines_in_8 = static_cast<u64>(lines[1]);
  counters.footprint_bytes_in_8 = static_cast<u64>(bytes[1]);
  counters.footprint_lines_in_64 = static_cast<u64>(lines[2]);
  counters.footprint_bytes_in_64 = static_cast<u64>(bytes[2]);
}

}  // namespace gpuvp::bridge::cpu::counting
