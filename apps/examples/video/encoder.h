// Makes the bitstream, and the pictures that a decoder must get from it.
#pragma once

#include "bitstream.h"

using Picture = std::vector<Pixel>;

/// A bright ball rolls over grainy stripes.
inline Picture draw(int frame) {
  Picture picture(width * height);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const int across = x - 48 - 32 * frame, down = y - height / 2;
      const int distance_squared = across * across + down * down;
      const int shade = distance_squared < 1600 ? 210 - distance_squared / 32 : 30 + y / 2 + (x + y / 3) / 10 % 2 * 50;
      const int grain = static_cast<int>(random_bits((frame * height + y) * width + x) % 20);
      picture[y * width + x] = static_cast<Pixel>(shade + grain);
    }
  }
  return picture;
}

inline void forward_butterfly(int& a, int& b, int& c, int& d) {
  const int outer_sum = a + d, inner_sum = b + c, outer_difference = a - d, inner_difference = b - c;
  a = outer_sum + inner_sum;
  b = 2 * outer_difference + inner_difference;
  c = outer_sum - inner_sum;
  d = outer_difference - 2 * inner_difference;
}

/// The converse of `step_size`, with the standard's factors. It rounds up from two thirds.
inline std::int16_t quantise(int coefficient, int place) {
  constexpr int factors[] = {8192, 5243, 3355}, shift = 19;
  const int level = (std::abs(coefficient) * factors[place % 2 + place / 4 % 2] + (1 << shift) / 3) >> shift;
  return static_cast<std::int16_t>(coefficient < 0 ? -level : level);
}

/// Takes the mode that predicts best, and codes what that gets wrong.
inline Block encode_block(const Pixel* corner, const Neighbours& neighbours) {
  const auto error_at = [&](Mode mode, int place) {
    return corner[place / 4 * width + place % 4] - neighbours.prediction(mode, place / 4, place % 4);
  };
  Block block{};
  int least_error = 256 * 16;
  for (const Mode mode : {vertical, horizontal, mean}) {
    int error = 0;
    for (int place = 0; place < 16; ++place) error += std::abs(error_at(mode, place));
    if (error >= least_error) continue;
    least_error = error;
    block.mode = mode;
  }
  int v[16];
  for (int place = 0; place < 16; ++place) v[place] = error_at(block.mode, place);
  for (int row = 0; row < 16; row += 4) forward_butterfly(v[row], v[row + 1], v[row + 2], v[row + 3]);
  for (int column = 0; column < 4; ++column) forward_butterfly(v[column], v[column + 4], v[column + 8], v[column + 12]);
  for (int place = 0; place < 16; ++place) block.values[place] = quantise(v[place], place);
  return block;
}

struct Frame {
  Picture original;
  std::vector<Byte> bitstream;
  Picture decoded;  ///< an encoder decodes as it goes, to predict from what the decoder will have
};

inline Frame encode(const Picture& original) {
  Picture decoded(original.size());
  BitWriter writer;
  for (int row = 0; row < block_rows; ++row) {
    for (int column = 0; column < block_columns; ++column) {
      const Block block = encode_block(&original[first_pixel_of(row, column)], Neighbours(decoded.data(), row, column));
      writer.write(block);
      reconstruct(residual_of(block), decoded.data(), row, column);
    }
  }
  return {original, writer.bytes(), decoded};
}
