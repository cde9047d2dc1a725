#pragma once

#include <cstdint>

/// The interrupt controller's registers. All are 64 bits wide, and bit N stands for line N. Lines are level-triggered:
/// one stays raised until its device is told to lower it.
namespace gpuvp::interrupt_abi {

inline constexpr unsigned max_lines = 64;
inline constexpr std::uint64_t register_space = 0x1000;

/// Read-only: the lines that are raised.
inline constexpr std::uint64_t raised = 0x000;
/// Read and write: the lines that interrupt this core. None after reset.
constexpr std::uint64_t enabled(unsigned core) { return 0x100 + 16 * core; }
/// Read-only: the lines that are raised and enabled for this core.
constexpr std::uint64_t pending(unsigned core) { return 0x108 + 16 * core; }

}  // namespace gpuvp::interrupt_abi
