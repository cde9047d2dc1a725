#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "gpu_bridge/cpu/decode/decoder.h"

namespace gpuvp::bridge::cpu {

/// Null if the instruction is not supported.
const InstructionKind* find_instruction(std::string_view name);

/// Nothing if `name` is no special register that is supported.
std::optional<Value> read_special_register(Decoder& decoder, std::string_view name);

/// The names of all instructions and special registers that are supported.
std::vector<std::string_view> instruction_names();
std::vector<std::string_view> special_register_names();

/// What runs in place of a function that the driver supplies, such as vprintf, or null. The step's immediate is the
/// index of the call.
Execute find_library_function(std::string_view name, const Signature& call);

// Each file of this folder has its rows of the table.
using InstructionRows = std::span<const InstructionKind>;
InstructionRows asynchronous_instructions();
InstructionRows atomic_instructions();
InstructionRows bit_instructions();
InstructionRows collective_instructions();
InstructionRows comparison_instructions();
InstructionRows control_instructions();
InstructionRows conversion_instructions();
InstructionRows floating_instructions();
InstructionRows integer_instructions();
InstructionRows memory_instructions();

}  // namespace gpuvp::bridge::cpu
