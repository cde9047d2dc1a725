#pragma once

#include <vector>

#include "gpu_bridge/cpu/decode/kernel_builder.h"

/// What is done to a function once all its instructions are decoded, in this order. The counters describe the PTX as
/// it is written, so a pass may change steps freely, but keeps every segment and every memory access.
namespace gpuvp::bridge::cpu {

/// Puts every segment after all that lead to it, back edges aside, and keeps each loop in one piece. Lanes that have
/// parted then meet again if those in the earliest segment run first. Marks loop heads, and drops what is unreachable.
void order_segments(std::vector<Segment>& segments);

/// A function whose registers are still virtual.
struct Draft {
  KernelBuilder& kernel;
  Function& function;
  std::vector<Width>& widths;  ///< by register
  Preludes* preludes;          ///< null unless it is the kernel's own function
};

/// Drops copies, and moves what gives the same result each time into the preludes.
void remove_repeated_work(const Draft& draft);
/// Folds the arithmetic of addresses into the accesses, and products into the sums that use them.
void fuse_steps(const Draft& draft);
void remove_unused_steps(const Draft& draft);
/// Gives loads and stores their Spread. It is for AVX2 alone, and leaves more repeated work to remove.
void add_surveys(const Draft& draft);
/// Sets Step::computed_outputs.
void note_computed_loads(const Draft& draft);
/// Sets Segment::is_barrier_for_all.
void find_barriers_for_all(const Draft& draft);
/// Gives each register its place in a frame. They share places, which keeps a block's registers in the host's cache.
void allocate_registers(const Draft& draft);

}  // namespace gpuvp::bridge::cpu
