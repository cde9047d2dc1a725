#pragma once

#include <array>
#include <map>
#include <vector>

#include "gpu_bridge/cpu/counting/watcher.h"

namespace gpuvp::bridge::cpu::counting {

/// Estimates how much memory a whole launch uses, and each part of its run, from the lines that the sample uses.
///
/// Scaling the sample's different lines up is right for blocks that have their own data. For data that they share it is
/// too much, and so the result is bounded by how far the sample reached in each allocation.
class Footprint {
 public:
  static constexpr std::array<u32, 3> parts = {1, 8, 64};

  /// What is remembered of one line, for each way to cut the run: the part that used it last, and how.
  struct Mark {
    u8 part = 0;
    u8 read = 0, written = 0;  ///< a bit for each sector
  };
  using Marks = std::array<Mark, parts.size()>;

  /// `block_scale`: all blocks, over those of the sample.
  Footprint(const std::map<u64, Reach>& reaches, double block_scale);

  /// `progress` is from 0 up to 1 in the run. The use stands for `weight` in the whole launch.
  void add(const LineUse& use, MemoryInstruction::Kind kind, Marks& marks, double progress, double weight);
  void report(KernelCounters& counters) const;

 private:
  /// Of one allocation in one part of the run.
  struct Usage {
    Extent read, written;
    double lines = 0, read_bursts = 0, written_lines = 0, written_sectors = 0;

    double bounded_lines() const;
    double bounded_written_sectors() const;
    double dram_bytes(double partly_written) const;
  };

  struct Allocation {
    double written_bytes = 0;
    std::array<std::vector<Usage>, parts.size()> usage;
  };

  std::map<u64, Allocation, std::greater<>> allocations_;  ///< by first line
};

}  // namespace gpuvp::bridge::cpu::counting
