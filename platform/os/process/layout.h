#pragma once

#include <cstdint>

#include "base/units.h"
#include "models/gpu/abi.h"

/// Where things are in a process's address space. Nothing is randomised.
namespace gpuvp::platform::layout {

inline constexpr std::uint64_t lowest_address = 0x1'0000;
inline constexpr std::uint64_t relocatable_program = 0x40'0000;
/// The heap grows from the program's end up to here, where mmap's addresses start.
inline constexpr std::uint64_t heap_end = 0x10'0000'0000;
inline constexpr std::uint64_t mappings_end = 0x3f'0000'0000;

inline constexpr Bytes stack_size = 8_MiB;
inline constexpr std::uint64_t stack_end = 0x3f'f000'0000;
/// One page of code, through which signal handlers return.
inline constexpr std::uint64_t signal_return = 0x3f'ff00'0000;

/// Device registers lie above the device window, and so outside the range that cores mirror on the host.
inline constexpr std::uint64_t device_registers = abi::device_window_end;
inline constexpr std::uint64_t uio_mappings = 0x200'0000'0000;
inline constexpr std::uint64_t uio_mappings_end = 0x400'0000'0000;

}  // namespace gpuvp::platform::layout
