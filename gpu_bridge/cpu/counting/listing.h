#pragma once

#include <initializer_list>
#include <string_view>
#include <vector>

#include "gpu_bridge/cpu/code.h"

namespace gpuvp::bridge::cpu::counting {

inline constexpr u32 none = ~u32{0};

/// A PTX instruction, as a compiler sees it. Registers and statements are known by their numbers in the Listing.
struct Statement {
  const ptx::Instruction* source = nullptr;
  std::string_view name;  ///< "ld"
  ptx::Type type;
  ptx::Type last_type;  ///< differs from `type` in a conversion
  ptx::Space space = ptx::Space::generic;
  std::vector<u32> outputs, inputs;
  const ptx::Operand* address = nullptr;
  u32 base = none;    ///< the register in `address`
  u32 target = none;  ///< of a branch
  u32 block = 0;      ///< its basic block
  u32 arrivals = 0;   ///< branches that lead here
  bool forbids_unrolling = false;

  bool is(std::initializer_list<std::string_view> names) const;
  bool has(std::string_view modifier) const;
  /// Null unless that operand is an integer literal.
  const u64* literal(std::size_t operand) const;
  bool is_guarded() const { return !source->guard.empty(); }
  bool is_barrier() const { return is({"bar", "barrier"}) && !has("warp"); }
  bool leaves_block() const { return is({"bra", "brx", "call", "ret", "exit", "trap"}); }
  /// In bytes, of one thread's load or store.
  u32 access_size() const { return type.size * (has("v4") ? 4 : has("v2") ? 2 : 1); }
};

struct Register {
  std::vector<u32> writers, readers;
  bool varies = false;  ///< between the lanes of a warp, as far as a compiler can tell
  u32 alignment = 16;   ///< a power of two, up to 16, that always divides it
};

/// A function's statements, and how values flow between them.
struct Listing {
  explicit Listing(const ptx::Function& function);

  /// The one statement that writes the register, looking through copies; or `none`.
  u32 writer_of(u32 number) const;
  /// Whether anything reads one of its results.
  bool is_used(const Statement& statement) const;

  std::vector<Statement> statements;
  std::vector<Register> registers;
};

}  // namespace gpuvp::bridge::cpu::counting
