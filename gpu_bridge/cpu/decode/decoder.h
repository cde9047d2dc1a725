#pragma once

#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "gpu_bridge/cpu/decode/operation.h"

namespace gpuvp::bridge::cpu {

class Decoder;
class FunctionBuilder;

/// A row of the table of instructions.
struct InstructionKind {
  std::string_view name;
  void (*decode)(Decoder&);
};

/// A memory operand.
struct Address {
  Value base;
  u64 offset = 0;
  ptx::Space space = ptx::Space::generic;
};

/// Turns one PTX instruction into steps. An instruction's function takes the modifiers that it understands, and says
/// what to compute:
///
///     const ptx::Type type = decoder.take_type();
///     decoder.set_result(decoder.apply(vectorized<negate>, {decoder.input(1, type)}), type);
///
/// A modifier that is left over makes the instruction unsupported. So does any call here that throws Unsupported.
class Decoder {
 public:
  Decoder(FunctionBuilder& function, const ptx::Instruction& instruction);
  /// `kind` is null for an instruction that is not in the table.
  void decode(const InstructionKind* kind);

  // The opcode.

  std::string_view name() const { return name_; }
  bool has(std::string_view modifier) const;
  bool take(std::string_view modifier);
  /// The first of `choices` that is among the modifiers, or "".
  std::string_view take_any(std::initializer_list<std::string_view> choices);
  /// Takes those that start so, such as hints for caches.
  void ignore_starting_with(std::string_view prefix);
  /// The first type that is left.
  ptx::Type take_type();
  ptx::Type peek_type() const;
  /// Generic if none is named.
  ptx::Space take_space();

  // The operands. The destination is number 0.

  std::size_t operand_count() const { return instruction_.operands.size(); }
  const ptx::Operand& operand(std::size_t index) const;
  /// A list's elements, or else the operand alone.
  std::span<const ptx::Operand> elements(std::size_t index) const;
  Value input(const ptx::Operand& operand, ptx::Type type);
  Value input(std::size_t index, ptx::Type type) { return input(operand(index), type); }
  /// As `input`, but a value of 8 or 16 bits is extended to 32.
  Value extended_input(std::size_t index, ptx::Type type) { return extend(input(index, type), type); }
  Address address(std::size_t index, ptx::Space space);
  /// The offset in the kernel's arguments, if the operand names `size` bytes of one of them.
  std::optional<u64> kernel_parameter(std::size_t index, u32 size) const;
  /// Whether nothing reads what is written to the operand.
  bool is_unused(const ptx::Operand& operand) const;
  /// Writes `value`, which must not be used afterwards. A narrower value is extended as `type` says.
  void set(const ptx::Operand& operand, Value value, ptx::Type type);
  void set_result(Value value, ptx::Type type) { set(operand(0), value, type); }

  // Computing.

  Value constant(u64 bits, Width width);
  Value temporary(Width width);
  Value apply(const Operation& operation, std::initializer_list<Value> inputs);
  /// As `apply`, for a step that has to stay where it is.
  Value apply_in_place(Operation operation, std::initializer_list<Value> inputs);
  Value extend(Value value, ptx::Type type);
  /// Cuts a double word to a word, or extends a word to a double word.
  Value resize(Value value, Width width, bool is_signed);
  /// As `set`, for a destination that is no operand.
  void move(Value to, Value from);
  /// Adds a step that has effects, under the instruction's guard. The reference lasts until the next step is added.
  Step& emit(Handler handler, std::span<const Value> outputs = {}, std::span<const Value> inputs = {});
  /// The same for a step that accesses memory. The address becomes its first three inputs.
  Step& emit_access(Handler handler, const Address& address, u32 size, std::span<const Value> outputs,
                    std::vector<Value> inputs);

  // Control flow.

  FunctionBuilder& function() const { return function_; }
  const Guard& guard() const { return guard_; }
  ptx::Scope scope() const { return instruction_.scope; }
  /// Follows a step that may send lanes elsewhere or make them wait.
  void end_segment(bool falls_through = true);

  /// Says that a thread might use this instruction to wait for another.
  void note_poll() const;

 private:
  struct Meaning {
    Value value;
    std::optional<ptx::Space> space;  ///< if the value is a variable's address, the space that it is in
  };

  Meaning resolve(std::string_view name, Width width);
  Meaning address_of(const ptx::Variable& variable, u64 global_address, Width width);
  Value destination(const ptx::Operand& operand);

  FunctionBuilder& function_;
  const ptx::Instruction& instruction_;
  std::string_view name_;
  std::vector<std::string_view> modifiers_;
  Guard guard_;
};

}  // namespace gpuvp::bridge::cpu
