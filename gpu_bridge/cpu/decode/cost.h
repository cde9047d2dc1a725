#pragma once

#include "gpu_bridge/cpu/code.h"

namespace gpuvp::bridge::cpu {

/// What a PTX instruction asks of a GPU, once it is compiled to machine code.
struct Cost {
  Pipeline pipeline = Pipeline::integer;
  u32 operations = 0;
  PathLength latency;
  bool polls = false;  ///< a thread might use it to wait for another
};

/// Round figures for the SMs since Volta.
namespace costs {

/// A sequence of `count` operations, of which about every second waits for the one before.
constexpr Cost sequence(Pipeline pipeline, u32 count) {
  const u64 cycles = pipeline == Pipeline::fp64 ? 8 : 4;
  return {pipeline, count, {cycles * (count + 1) / 2}};
}

constexpr Cost of(ptx::Type type, u32 count = 1) {
  if (type.is_floating()) return sequence(type.size == 8 ? Pipeline::fp64 : Pipeline::fp32, count);
  return sequence(Pipeline::integer, type.size == 8 ? 2 * count : count);
}

/// Moves and the like, which the compiler folds away.
inline constexpr Cost nothing = {};
inline constexpr Cost special = {Pipeline::special, 1, {20}};
inline constexpr Cost exchange = {Pipeline::exchange, 1, {25}};
inline constexpr Cost control = {Pipeline::other, 1, {10}};
inline constexpr Cost store = {Pipeline::other, 1, {}};
inline constexpr Cost on_chip_load = {Pipeline::other, 1, {30}};
inline constexpr Cost global_load = {Pipeline::other, 1, {30, 1}};

}  // namespace costs
}  // namespace gpuvp::bridge::cpu
