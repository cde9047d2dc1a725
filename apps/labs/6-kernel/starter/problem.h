#pragma once

#include <vector>

#include "lab_numbers.h"

namespace problem {

using Words = std::vector<std::uint32_t>;

/// Some arithmetic on one word, for the CPU and for the GPU.
ON_BOTH inline std::uint32_t scramble(std::uint32_t word) {
  for (int round = 0; round < 16; ++round) word = (word ^ word >> 15) * 2654435761U;
  return word;
}

constexpr int rows = 1000;
constexpr int columns = 1024;
inline int word_count(std::uint64_t seed) { return 10'001 + 2 * static_cast<int>(seed % 1000); }

/// The harness times CPU and GPU at this many sizes.
constexpr int sizes = 8;
inline int size_at(int step, std::uint64_t seed) { return (4 + static_cast<int>(seed % 3)) << 2 * step; }

inline Words random_words(int count, std::uint64_t seed) {
  harness::Random random{seed};
  Words words(count);
  for (std::uint32_t& word : words) word = random.next();
  return words;
}

inline std::uint64_t answer_of(const Words& words) {
  harness::Digest digest;
  for (const std::uint32_t word : words) digest.add(word);
  return digest.value;
}

inline Words scrambled(Words words) {
  for (std::uint32_t& word : words) word = scramble(word);
  return words;
}

inline Words with_row_numbers_added(Words matrix) {
  for (int index = 0; index < rows * columns; ++index) matrix[index] += index / columns;
  return matrix;
}

}  // namespace problem
