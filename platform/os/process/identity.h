#pragma once

#include <cstdint>

#include "base/units.h"

/// What a program learns about itself and its machine. None of it comes from the host.
namespace gpuvp::platform::identity {

/// Each process is alone in its world, so it runs the same with and without neighbours. Its threads count on from here.
inline constexpr int process = 1000;
inline constexpr int parent_process = 1;
inline constexpr int user = 1000;
/// The wall clock at simulated time zero: 2026-01-01, 00:00 UTC.
inline constexpr std::int64_t boot_seconds = 1'767'225'600;
inline constexpr int clock_ticks_per_second = 100;
inline constexpr Bytes memory = 256_GiB;

}  // namespace gpuvp::platform::identity
