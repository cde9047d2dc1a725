// The entropy code. A block is its mode, its number of levels that are not 0, and for each of those in zigzag order the
// run of zeros before it and the level. Each is an Exp-Golomb code: n zeros, and then the number plus 1 in n + 1 bits.
// Where a code starts is known only from the one before it, which is why this is work for a core.
#pragma once

#include "blocks.h"

using Byte = std::uint8_t;

/// From low frequencies to high ones, which are mostly 0.
constexpr int zigzag[16] = {0, 1, 4, 8, 5, 2, 3, 6, 9, 12, 13, 10, 7, 11, 14, 15};

class BitWriter {
 public:
  void write(const Block& block) {
    int levels = 0, run = 0;
    for (const int level : block.values) levels += level != 0;
    write_unsigned(block.mode);
    write_unsigned(levels);
    for (const int place : zigzag) {
      if (block.values[place] == 0) {
        ++run;
        continue;
      }
      write_unsigned(run);
      write_signed(block.values[place]);
      run = 0;
    }
  }

  const std::vector<Byte>& bytes() const { return bytes_; }

 private:
  void write_bit(unsigned bit) {
    if (position_ % 8 == 0) bytes_.push_back(0);
    bytes_.back() |= bit << (7 - position_++ % 8);
  }

  void write_unsigned(unsigned number) {
    int zeros = 0;
    for (; (number + 1) >> (zeros + 1) != 0; ++zeros) write_bit(0);
    for (int bit = zeros; bit >= 0; --bit) write_bit((number + 1) >> bit & 1);
  }

  void write_signed(int number) { write_unsigned(number > 0 ? 2 * number - 1 : -2 * number); }

  std::vector<Byte> bytes_;
  std::size_t position_ = 0;
};

/// It trusts its stream, which the same program has made.
class BitReader {
 public:
  explicit BitReader(const Byte* bytes) : bytes_(bytes) {}

  Block read_block() {
    Block block{};
    block.mode = static_cast<Mode>(read_unsigned());
    for (unsigned levels = read_unsigned(), index = 0; levels > 0; --levels) {
      index += read_unsigned();
      block.values[zigzag[index++]] = static_cast<std::int16_t>(read_signed());
    }
    return block;
  }

 private:
  unsigned read_bit() {
    const std::size_t at = position_++;
    return bytes_[at / 8] >> (7 - at % 8) & 1;
  }

  unsigned read_unsigned() {
    int zeros = 0;
    while (read_bit() == 0) ++zeros;
    unsigned number = 1;
    for (; zeros > 0; --zeros) number = 2 * number + read_bit();
    return number - 1;
  }

  int read_signed() {
    const int code = static_cast<int>(read_unsigned());
    return code % 2 == 1 ? (code + 1) / 2 : -code / 2;
  }

  const Byte* bytes_;
  std::size_t position_ = 0;
};
