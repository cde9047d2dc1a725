#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// PTX as it is written. Every name is a view of the text that its Unit owns.
namespace gpuvp::bridge::ptx {

struct Type {
  enum class Kind : std::uint8_t { predicate, bits, unsigned_integer, signed_integer, floating, brain_floating };

  Kind kind = Kind::bits;
  std::uint8_t size = 4;  ///< in bytes, of the whole
  bool is_pair = false;   ///< f16x2 or bf16x2

  bool operator==(const Type&) const = default;
  constexpr bool is_signed() const { return kind == Kind::signed_integer; }
  constexpr bool is_floating() const { return kind == Kind::floating || kind == Kind::brain_floating; }
  constexpr bool is_integer() const { return kind != Kind::predicate && !is_floating(); }
};

/// "u32" is a type, without its dot.
std::optional<Type> type_named(std::string_view name);

enum class Space : std::uint8_t { generic, registers, global, constant, shared, local, parameter };

/// "const" is a space, without its dot.
std::optional<Space> space_named(std::string_view name);

struct Operand {
  enum class Kind : std::uint8_t {
    name,  ///< `%r1`, `!%p1`, `table+8`
    integer,
    float32,
    float64,
    address,  ///< `[%rd1+4]`, `[table]`, `[64]`
    list,     ///< `{%r1, %r2}`, `(param0, param1)`, `%r1|%p1`
  };

  Kind kind = Kind::integer;
  bool negated = false;
  std::string_view name;
  std::uint64_t value = 0;  ///< a number's bits, or an offset
  std::vector<Operand> elements;
};

/// The bits of a number as a value of `type`.
std::uint64_t literal_bits(const Operand& number, Type type);

/// A pair of braces in a function's body, by number. 0 is the body itself.
using Scope = std::uint32_t;

struct Instruction {
  std::string_view opcode;  ///< with its modifiers: "ld.global.f32"
  std::vector<Operand> operands;
  std::string_view guard;  ///< empty if it has none
  bool guard_negated = false;
  bool has_unknown_syntax = false;  ///< in its operands. That matters only if it is ever executed
  Scope scope = 0;
  std::uint32_t location = 0;  ///< index into Unit::locations
  std::uint32_t line = 0;      ///< in the PTX
};

/// Part of an initial value that is an address, or some bytes of one.
struct AddressInitializer {
  std::uint64_t offset = 0;
  std::string_view symbol;
  std::uint64_t addend = 0;
  std::uint8_t first_byte = 0;
  std::uint8_t size = 8;
};

enum class Linkage : std::uint8_t { internal, visible, weak, external };

struct Variable {
  std::string_view name;
  Space space = Space::global;
  Linkage linkage = Linkage::internal;
  Type type;
  std::uint64_t size = 0;  ///< in bytes; 0 for `name[]`
  std::uint32_t alignment = 1;
  std::uint32_t range = 0;  ///< `%r<4>` declares %r0 to %r3
  Scope scope = 0;
  std::vector<std::byte> initial_bytes;
  std::vector<AddressInitializer> initial_addresses;
};

struct Label {
  std::string_view name;
  Scope scope = 0;
  std::uint32_t instruction = 0;          ///< the one that follows it
  std::vector<std::string_view> targets;  ///< if it names a .branchtargets list
  bool forbids_unrolling = false;         ///< of the loop that starts here
};

struct Function {
  std::string_view name;
  Linkage linkage = Linkage::internal;
  bool is_kernel = false;
  std::uint32_t max_threads = 0;
  std::vector<Variable> results, parameters;
  std::vector<Scope> enclosing_scopes;  ///< of each scope
  std::vector<Variable> variables;
  std::vector<Label> labels;
  std::vector<Instruction> instructions;
};

struct Location {
  std::uint32_t file = 0;
  std::uint32_t line = 0;
  std::uint32_t inlined_at = 0;  ///< an earlier location, or 0
};

/// The PTX of one source file.
struct Unit {
  std::unique_ptr<const std::string> text;
  std::vector<Variable> variables;
  std::vector<Function> functions;  ///< those with a body
  std::map<std::string_view, std::string_view> aliases;
  std::map<std::uint32_t, std::string_view> files;
  std::vector<Location> locations = {Location{}};  ///< the first stands for "unknown"

  /// "blur.cu:18": the line of the user's own code, also for what was inlined from the Toolkit's headers.
  std::string source_line(const Instruction& instruction) const;
  /// False if that line is unknown, or in a library's header after all.
  bool is_users_code(const Instruction& instruction) const;
};

}  // namespace gpuvp::bridge::ptx
