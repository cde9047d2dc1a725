// The arithmetic of H.264 on a block of 4 x 4 pixels, for brightness alone. Cores, GPU and the encoder all use it.
#pragma once

#include "../common.h"

constexpr int width = 256, height = 128;
constexpr int block_columns = width / 4, block_rows = height / 4, blocks_per_picture = block_columns * block_rows;

using Pixel = std::uint8_t;

/// How a block is predicted from the pixels above it and to its left.
enum Mode : std::int16_t { vertical, horizontal, mean };

struct Block {
  /// Row by row: quantised coefficients, and after the inverse transform what is to be added to the prediction.
  std::int16_t values[16];
  Mode mode;
};

/// The standard's factors for the quantisation parameter 28. They also make up for the transform's unequal gains.
HOST_DEVICE inline int step_size(int place) {
  const int odd_coordinates = place % 2 + place / 4 % 2;
  return (odd_coordinates == 0 ? 16 : odd_coordinates == 1 ? 20 : 25) << 4;
}

HOST_DEVICE inline void inverse_butterfly(int& a, int& b, int& c, int& d) {
  const int sum = a + c, difference = a - c, inner = (b >> 1) - d, outer = b + (d >> 1);
  a = sum + outer;
  b = difference + inner;
  c = difference - inner;
  d = sum - outer;
}

/// Dequantisation and the inverse transform. It needs no other block.
HOST_DEVICE inline Block residual_of(Block block) {
  int v[16];
  for (int place = 0; place < 16; ++place) v[place] = block.values[place] * step_size(place);
  for (int row = 0; row < 16; row += 4) inverse_butterfly(v[row], v[row + 1], v[row + 2], v[row + 3]);
  for (int column = 0; column < 4; ++column) inverse_butterfly(v[column], v[column + 4], v[column + 8], v[column + 12]);
  for (int place = 0; place < 16; ++place) block.values[place] = static_cast<std::int16_t>((v[place] + 32) >> 6);
  return block;
}

HOST_DEVICE inline int first_pixel_of(int row, int column) { return 4 * (row * width + column); }

/// The decoded pixels that a block is predicted from. Beyond the picture they are grey.
struct Neighbours {
  HOST_DEVICE Neighbours(const Pixel* picture, int row, int column) {
    const Pixel* corner = picture + first_pixel_of(row, column);
    for (int i = 0; i < 4; ++i) {
      above[i] = row > 0 ? corner[i - width] : 128;
      left[i] = column > 0 ? corner[i * width - 1] : 128;
      sum += above[i] + left[i];
    }
  }

  HOST_DEVICE int prediction(Mode mode, int y, int x) const {
    return mode == vertical ? above[x] : mode == horizontal ? left[y] : (sum + 4) >> 3;
  }

  int above[4], left[4], sum = 0;
};

/// Intra prediction. It has to wait for the block above and the one to the left.
HOST_DEVICE inline void reconstruct(Block residual, Pixel* picture, int row, int column) {
  const Neighbours neighbours(picture, row, column);
  Pixel* corner = picture + first_pixel_of(row, column);
  for (int y = 0; y < 4; ++y) {
    for (int x = 0; x < 4; ++x) {
      const int value = neighbours.prediction(residual.mode, y, x) + residual.values[4 * y + x];
      corner[y * width + x] = static_cast<Pixel>(value < 0 ? 0 : value > 255 ? 255 : value);
    }
  }
}
