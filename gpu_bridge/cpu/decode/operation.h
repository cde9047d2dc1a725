#pragma once

#include <array>
#include <stdexcept>

#include "gpu_bridge/cpu/code.h"

namespace gpuvp::bridge::cpu {

/// How a value is kept. What has 8 or 16 bits is kept as a word, whose upper bits mean nothing.
enum class Width : u8 { predicate, word, double_word };

constexpr Width width_of(ptx::Type type) {
  if (type.kind == ptx::Type::Kind::predicate) return Width::predicate;
  return type.size == 8 ? Width::double_word : Width::word;
}

/// A register or a constant, while a function is decoded.
struct Value {
  Slot slot;
  Width width = Width::word;
  bool is_temporary = false;  ///< no PTX register: it lives within one instruction
};

/// The code for a step.
struct Handler {
  Execute portable = nullptr;
  Execute avx2 = nullptr;  ///< the same, but faster; null if there is none
};

/// A handler that computes one value from others.
struct Operation {
  Handler handler;
  Width result = Width::word;
  u8 input_count = 0;
  std::array<Width, 4> inputs{};
  Variation variation = Variation::none;
};

/// Thrown for an instruction that cannot be decoded, with the reason. It becomes a fault only if it is executed.
class Unsupported : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace types {
using enum ptx::Type::Kind;
inline constexpr ptx::Type pred = {predicate, 1}, b32 = {bits, 4}, b64 = {bits, 8};
inline constexpr ptx::Type f32 = {floating, 4}, f64 = {floating, 8};
}  // namespace types

}  // namespace gpuvp::bridge::cpu
