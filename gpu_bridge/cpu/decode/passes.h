#pragma once

#include <span>
#include <vector>

#include "gpu_bridge/cpu/decode/operation.h"

/// What is done to a function once all its instructions are decoded.
namespace gpuvp::bridge::cpu {

/// Puts every segment after all that lead to it, back edges aside, and keeps each loop in one piece. Lanes that have
/// parted then meet again if those in the earliest segment run first. Marks loop heads, and drops what is unreachable.
void order_segments(std::vector<Segment>& segments);

/// Gives each virtual register, whose widths are given, its place in a frame. Those that live within one segment share
/// places, which keeps a block's registers in the host's cache.
void allocate_registers(Function& function, std::span<const Width> widths);

}  // namespace gpuvp::bridge::cpu
