#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "models/cpu/registers.h"

/// AArch64 Linux in GDB's terms.
namespace gpuvp::platform::gdb {

/// The XML that tells GDB the architecture and the registers.
std::string target_description();
/// The bytes of each register, in the description's order.
std::vector<std::span<char>> register_bytes(models::Registers& registers);

/// GDB has its own numbers for signals.
int to_gdb_signal(int signal);
/// 0 if Linux has no such signal.
int from_gdb_signal(std::uint64_t number);

}  // namespace gpuvp::platform::gdb
