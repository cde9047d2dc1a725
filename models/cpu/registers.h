#pragma once

#include <array>
#include <cstdint>

namespace gpuvp::models {

/// The user-mode state of an AArch64 thread.
struct Registers {
  using Vector = std::array<std::uint64_t, 2>;
  static constexpr int frame_pointer = 29;
  static constexpr int link = 30;

  std::array<std::uint64_t, 31> x{};
  std::uint64_t sp = 0;
  std::uint64_t pc = 0;
  std::array<Vector, 32> v{};
  std::uint32_t pstate = 0;
  std::uint32_t fpcr = 0;
  std::uint32_t fpsr = 0;
  std::uint64_t thread_pointer = 0;  ///< TPIDR_EL0
};

inline constexpr std::uint64_t instruction_size = 4;

}  // namespace gpuvp::models
