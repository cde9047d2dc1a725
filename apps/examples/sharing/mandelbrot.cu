// An interactive job: it draws a frame, and waits for it before it asks for the next.
#include <chrono>
#include <cmath>
#include <cstdio>
#include <vector>

#include "../common.h"

constexpr int side = 32;
constexpr int frames = 12;
constexpr int most_iterations = 20000;

__host__ __device__ int escape_time(int column, int row, float zoom) {
  const float real = fmaf(column - side / 2, zoom, -0.745f), imaginary = fmaf(row - side / 2, zoom, 0.11f);
  float x = 0, y = 0;
  int iterations = 0;
  // With every fused operation spelt out, the host and the GPU round alike.
  for (; iterations < most_iterations && fmaf(x, x, y * y) < 4; ++iterations) {
    const float next_x = fmaf(x, x, fmaf(-y, y, real));
    y = fmaf(x + x, y, imaginary);
    x = next_x;
  }
  return iterations;
}

__global__ void draw_frame(int* image, float zoom) {
  image[blockIdx.x * side + threadIdx.x] = escape_time(threadIdx.x, blockIdx.x, zoom);
}

int main() {
  std::vector<int> image(side * side);
  int* device_image;
  CHECK(cudaMalloc(&device_image, image.size() * sizeof(int)));

  int wrong = 0;
  const auto start = std::chrono::steady_clock::now();
  for (int frame = 0; frame < frames; ++frame) {
    const float zoom = 0.01f / (1 + frame);
    draw_frame<<<side, side>>>(device_image, zoom);
    CHECK(cudaMemcpy(image.data(), device_image, image.size() * sizeof(int), cudaMemcpyDeviceToHost));
    wrong += image[2 * frame * side + frame] != escape_time(frame, 2 * frame, zoom);
  }
  const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start;
  std::printf("mandelbrot: %d frames, %.2f ms each, %s\n", frames, taken.count() / frames,
              wrong == 0 ? "pixels right" : "WRONG");
  return wrong == 0 ? 0 : 1;
}
