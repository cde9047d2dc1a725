// A video decoder, split as one for H.264 is. An item is a picture, and each is coded on its own.
//
//   bitstream -> entropy decoding -> dequantisation, inverse transform -> intra prediction -> screen
//                cores               GPU or cores                         GPU or cores
//
// Usage: video [static|central|two-level [PICTURES]]
#include <gpuvp/dataflow.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "encoder.h"

namespace dataflow = gpuvp::dataflow;
using dataflow::Span;

/// The video is a clip of so many pictures, played again and again.
constexpr int clip_length = 5;

dataflow::Component<Block(Byte)> entropy_decoding() {
  dataflow::Component<Block(Byte)> component;
  component.name = "entropy decoding";
  component.output_size = [](std::size_t /*item*/, Span<const Byte> /*bitstream*/) { return blocks_per_picture; };
  component.cpu = [](std::size_t /*item*/, Span<const Byte> bitstream, Span<Block> blocks) {
    BitReader reader(bitstream.data);
    for (Block& block : blocks) block = reader.read_block();
  };
  return component;
}

__global__ void transform_blocks(Span<const Block> blocks, Span<Block> residuals) {
  const int own = blockIdx.x * blockDim.x + threadIdx.x;
  residuals[own] = residual_of(blocks[own]);
}

dataflow::Component<Block(Block)> inverse_transform() {
  dataflow::Component<Block(Block)> component;
  component.name = "inverse transform";
  component.output_size = [](std::size_t /*item*/, Span<const Block> blocks) { return blocks.size; };
  component.cpu = [](std::size_t /*item*/, Span<const Block> blocks, Span<Block> residuals) {
    std::transform(blocks.begin(), blocks.end(), residuals.begin(), residual_of);
  };
  component.gpu = [](std::size_t /*item*/, Span<const Block> blocks, Span<Block> residuals, cudaStream_t stream) {
    transform_blocks<<<block_rows, block_columns, 0, stream>>>(blocks, residuals);
  };
  return component;
}

/// A thread for each row of blocks, one block behind the row above it. So a diagonal wave runs through the picture.
__global__ void predict_in_a_wave(Span<const Block> residuals, Span<Pixel> picture) {
  const int row = threadIdx.x;
  for (int diagonal = 0; diagonal < block_rows + block_columns - 1; ++diagonal) {
    const int column = diagonal - row;
    if (column >= 0 && column < block_columns)
      reconstruct(residuals[row * block_columns + column], picture.data, row, column);
    __syncthreads();
  }
}

dataflow::Component<Pixel(Block)> intra_prediction() {
  dataflow::Component<Pixel(Block)> component;
  component.name = "intra prediction";
  component.output_size = [](std::size_t /*item*/, Span<const Block> /*residuals*/) { return width * height; };
  component.cpu = [](std::size_t /*item*/, Span<const Block> residuals, Span<Pixel> picture) {
    for (int block = 0; block < blocks_per_picture; ++block)
      reconstruct(residuals[block], picture.data, block / block_columns, block % block_columns);
  };
  component.gpu = [](std::size_t /*item*/, Span<const Block> residuals, Span<Pixel> picture, cudaStream_t stream) {
    predict_in_a_wave<<<1, block_rows, 0, stream>>>(residuals, picture);
  };
  return component;
}

/// Prints how well the clip was coded, and checks that it has come through at all.
bool judge(const std::vector<Frame>& clip) {
  double bits = 0, squared_error = 0;
  for (const Frame& frame : clip) {
    bits += 8.0 * frame.bitstream.size();
    squared_error += std::inner_product(frame.original.begin(), frame.original.end(), frame.decoded.begin(), 0,
                                        std::plus(), [](int a, int b) { return (a - b) * (a - b); });
  }
  const double pixels = clip.size() * width * height, decibels = 10 * std::log10(255 * 255 * pixels / squared_error);
  std::printf("%d x %d pixels at %.3f bits each, with a peak signal-to-noise ratio of %.2f dB\n", width, height,
              bits / pixels, decibels);
  return verify("that is over 30 dB", decibels > 30);
}

int main(int argc, char** argv) {
  const int pictures = argument(argc, argv, 2, "PICTURES", 128, 1, 1'000'000);
  std::vector<Frame> clip;
  int shown = 0, exact = 0;

  dataflow::Graph graph(dataflow::mapping_named(argc > 1 ? argv[1] : "two-level"));
  const auto bitstream = graph.source([&](std::size_t item) { return clip[item % clip_length].bitstream; });
  const auto coefficients = graph.add(entropy_decoding(), bitstream);
  const auto residuals = graph.add(inverse_transform(), coefficients);
  graph.sink(graph.add(intra_prediction(), residuals), [&](std::size_t /*item*/, Span<const Pixel> picture) {
    const Picture& expected = clip[shown++ % clip_length].decoded;
    exact += std::equal(expected.begin(), expected.end(), picture.begin());
  });
  if (graph.rank() != 0) {
    graph.serve();
    return 0;
  }

  for (int frame = 0; frame < clip_length; ++frame) clip.push_back(encode(draw(frame)));
  std::fprintf(stderr, "decoding took %s", graph.run(pictures).text().c_str());

  const bool is_faithful = judge(clip);
  std::printf("%d pictures were shown, %d of them exactly as the encoder meant\n", shown, exact);
  return verify("each came once and in its turn", shown == pictures && exact == pictures) && is_faithful ? 0 : 1;
}
