#pragma once

#include <cstdint>

namespace gpuvp::bridge {

/// What the `cpu` back end saw while it ran one kernel. The GPU model estimates the kernel's time from it.
///
/// No counter depends on the GPU model or on the number of host threads. A request is one memory instruction of one
/// warp, a line is 128 bytes, and a sector is 32.
struct KernelCounters {
  std::uint64_t warp_instructions = 0;    ///< of PTX
  std::uint64_t thread_instructions = 0;  ///< 32 for each warp instruction, less what divergence idles

  // The machine instructions that the PTX stands for, per warp: a move is none, and a division is many.
  std::uint64_t integer_operations = 0;
  std::uint64_t fp32_operations = 0;
  std::uint64_t fp64_operations = 0;
  std::uint64_t special_operations = 0;   ///< transcendental functions, conversions and bit counts
  std::uint64_t exchange_operations = 0;  ///< shuffles, votes and barriers
  std::uint64_t other_operations = 0;     ///< branches and memory instructions

  std::uint64_t global_requests = 0;
  std::uint64_t global_lines = 0;    ///< different lines in each request, summed
  std::uint64_t global_sectors = 0;  ///< different sectors in each request, summed
  std::uint64_t global_bytes = 0;    ///< that threads asked for; perfect coalescing fills every sector with them

  // What gets past a first-level cache that each block has to itself, and that passes all writes on.
  std::uint64_t l2_read_lines = 0;
  std::uint64_t l2_read_sectors = 0;
  std::uint64_t l2_write_lines = 0;
  std::uint64_t l2_write_sectors = 0;

  // The footprint: different sectors in the whole kernel.
  std::uint64_t sectors_read = 0;
  std::uint64_t sectors_written = 0;
  std::uint64_t sectors_touched = 0;

  std::uint64_t global_atomics = 0;        ///< per thread, but one for a warp that adds to a single address
  std::uint64_t busiest_line_atomics = 0;  ///< those that queue for the line that gets most

  std::uint64_t shared_requests = 0;
  std::uint64_t shared_passes = 0;  ///< through the 32 banks; conflicts make them more than the requests
  std::uint64_t local_requests = 0;

  // A block's critical path: the cycles of instructions that wait for each other, and the waits for global memory
  // that come on top. Summed over the blocks, and of the longest block.
  std::uint64_t path_cycles = 0;
  std::uint64_t path_memory_waits = 0;
  std::uint64_t longest_path_cycles = 0;
  std::uint64_t longest_path_memory_waits = 0;

  bool operator==(const KernelCounters&) const = default;

  /// Calls `visit(name, counter)` for each counter, so that the protocol and the results need no list of their own.
  template <class Counters, class Visit>
  static void for_each(Counters& counters, Visit visit) {
    visit("warp_instructions", counters.warp_instructions);
    visit("thread_instructions", counters.thread_instructions);
    visit("integer_operations", counters.integer_operations);
    visit("fp32_operations", counters.fp32_operations);
    visit("fp64_operations", counters.fp64_operations);
    visit("special_operations", counters.special_operations);
    visit("exchange_operations", counters.exchange_operations);
    visit("other_operations", counters.other_operations);
    visit("global_requests", counters.global_requests);
    visit("global_lines", counters.global_lines);
    visit("global_sectors", counters.global_sectors);
    visit("global_bytes", counters.global_bytes);
    visit("l2_read_lines", counters.l2_read_lines);
    visit("l2_read_sectors", counters.l2_read_sectors);
    visit("l2_write_lines", counters.l2_write_lines);
    visit("l2_write_sectors", counters.l2_write_sectors);
    visit("sectors_read", counters.sectors_read);
    visit("sectors_written", counters.sectors_written);
    visit("sectors_touched", counters.sectors_touched);
    visit("global_atomics", counters.global_atomics);
    visit("busiest_line_atomics", counters.busiest_line_atomics);
    visit("shared_requests", counters.shared_requests);
    visit("shared_passes", counters.shared_passes);
    visit("local_requests", counters.local_requests);
    visit("path_cycles", counters.path_cycles);
    visit("path_memory_waits", counters.path_memory_waits);
    visit("longest_path_cycles", counters.longest_path_cycles);
    visit("longest_path_memory_waits", counters.longest_path_memory_waits);
  }
};

}  // namespace gpuvp::bridge
