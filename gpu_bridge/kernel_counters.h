#pragma once

#include <cstdint>

namespace gpuvp::bridge {

/// What the `cpu` back end saw while it ran one kernel. The GPU model estimates the kernel's time from it.
///
/// No counter depends on the GPU model or on the number of host threads. Those of memory are scaled up from a sample of
/// the blocks. A request is one memory instruction of one warp, a line is 128 bytes, and a sector is 32.
struct KernelCounters {
  std::uint64_t warp_instructions = 0;    ///< of PTX
  std::uint64_t thread_instructions = 0;  ///< 32 for each warp instruction, less what divergence idles

  // The machine instructions that the PTX stands for, per warp: a move is none, and a division is many.
  std::uint64_t machine_instructions = 0;  ///< of all kinds
  std::uint64_t logic_operations = 0;      ///< also shifts, comparisons and selections
  std::uint64_t multiply_operations = 0;   ///< of integers
  std::uint64_t fp32_operations = 0;
  std::uint64_t fp64_operations = 0;
  std::uint64_t special_operations = 0;  ///< transcendental functions, conversions and bit counts
  std::uint64_t shuffles = 0;
  std::uint64_t barriers = 0;

  // Requests, and the passes through a memory's 32 banks that they take.
  std::uint64_t global_requests = 0;
  std::uint64_t global_passes = 0;
  std::uint64_t global_sectors = 0;  ///< different sectors in each request, summed
  std::uint64_t global_bytes = 0;    ///< different bytes likewise; perfect coalescing fills every sector with them
  std::uint64_t shared_requests = 0;
  std::uint64_t shared_passes = 0;
  std::uint64_t shared_conflict_passes = 0;  ///< those that are due to bank conflicts or contended atomics
  std::uint64_t local_requests = 0;
  std::uint64_t local_passes = 0;
  std::uint64_t constant_passes = 0;  ///< one for each different address in a request

  // What loads ask of the L1 cache, and what gets past it. It passes all stores and atomics on.
  std::uint64_t l1_read_sectors = 0;
  std::uint64_t l2_read_sectors = 0;
  std::uint64_t l2_read_lines = 0;
  std::uint64_t l2_write_sectors = 0;
  std::uint64_t l2_partial_write_lines = 0;  ///< with sectors that are written only in part
  std::uint64_t l2_lines = 0;                ///< of loads, stores and atomics
  std::uint64_t l2_irregular_lines = 0;      ///< those of requests whose addresses follow no stride

  // An atomic takes a turn of the L2 cache for each sector, and one more for each lane that repeats an address there.
  std::uint64_t global_atomics = 0;  ///< per thread
  std::uint64_t atomic_turns = 0;
  std::uint64_t busiest_atomic_turns = 0;  ///< at the slice of the cache that gets most

  // The footprint: the different lines that the kernel uses, and the bytes that DRAM would move for them. Then the same
  // of each eighth and each sixty-fourth of the kernel's run, summed. They show how soon data is used again.
  std::uint64_t footprint_lines = 0;
  std::uint64_t footprint_bytes = 0;
  std::uint64_t footprint_lines_in_8 = 0;
  std::uint64_t footprint_bytes_in_8 = 0;
  std::uint64_t footprint_lines_in_64 = 0;
  std::uint64_t footprint_bytes_in_64 = 0;

  // A block's critical path, if it had an SM to itself: its cycles with every load a hit in the L1 cache, and its waits
  // for loads that are not. Summed over the blocks, and of the longest block.
  std::uint64_t path_cycles = 0;
  std::uint64_t path_misses = 0;
  std::uint64_t longest_path_cycles = 0;
  std::uint64_t longest_path_misses = 0;
  std::uint64_t path_cycles_deviation = 0;  ///< the standard deviation among the blocks

  bool operator==(const KernelCounters&) const = default;

  /// Calls `visit(name, counter)` for each counter, so that the protocol and recordings need no list of their own.
  template <class Counters, class Visit>
  static void for_each(Counters& counters, Visit visit) {
    visit("warp_instructions", counters.warp_instructions);
    visit("thread_instructions", counters.thread_instructions);
    visit("machine_instructions", counters.machine_instructions);
    visit("logic_operations", counters.logic_operations);
    visit("multiply_operations", counters.multiply_operations);
    visit("fp32_operations", counters.fp32_operations);
    visit("fp64_operations", counters.fp64_operations);
    visit("special_operations", counters.special_operations);
    visit("shuffles", counters.shuffles);
    visit("barriers", counters.barriers);
    visit("global_requests", counters.global_requests);
    visit("global_passes", counters.global_passes);
    visit("global_sectors", counters.global_sectors);
    visit("global_bytes", counters.global_bytes);
    visit("shared_requests", counters.shared_requests);
    visit("shared_passes", counters.shared_passes);
    visit("shared_conflict_passes", counters.shared_conflict_passes);
    visit("local_requests", counters.local_requests);
    visit("local_passes", counters.local_passes);
    visit("constant_passes", counters.constant_passes);
    visit("l1_read_sectors", counters.l1_read_sectors);
    visit("l2_read_sectors", counters.l2_read_sectors);
    visit("l2_read_lines", counters.l2_read_lines);
    visit("l2_write_sectors", counters.l2_write_sectors);
    visit("l2_partial_write_lines", counters.l2_partial_write_lines);
    visit("l2_lines", counters.l2_lines);
    visit("l2_irregular_lines", counters.l2_irregular_lines);
    visit("global_atomics", counters.global_atomics);
    visit("atomic_turns", counters.atomic_turns);
    visit("busiest_atomic_turns", counters.busiest_atomic_turns);
    visit("footprint_lines", counters.footprint_lines);
    visit("footprint_bytes", counters.footprint_bytes);
    visit("footprint_lines_in_8", counters.footprint_lines_in_8);
    visit("footprint_bytes_in_8", counters.footprint_bytes_in_8);
    visit("footprint_lines_in_64", counters.footprint_lines_in_64);
    visit("footprint_bytes_in_64", counters.footprint_bytes_in_64);
    visit("path_cycles", counters.path_cycles);
    visit("path_misses", counters.path_misses);
    visit("longest_path_cycles", counters.longest_path_cycles);
    visit("longest_path_misses", counters.longest_path_misses);
    visit("path_cycles_deviation", counters.path_cycles_deviation);
  }
};

}  // namespace gpuvp::bridge
