// Bodies that pull on each other: one wave of long blocks on half of the SMs, and a wait every few steps.
#include "common.h"

constexpr int bodies = 16384;

__global__ void pull(float4* velocity, const float4* position) {
  __shared__ float4 others[block_size];
  const float4 here = position[own_index()];
  float4 speed = velocity[own_index()];
  for (int start = 0; start < bodies; start += block_size) {
    others[threadIdx.x] = position[start + threadIdx.x];
    __syncthreads();
    for (const float4 other : others) {
      const float x = other.x - here.x, y = other.y - here.y, z = other.z - here.z;
      const float closeness = rsqrtf(x * x + y * y + z * z + 0.01f);
      const float force = other.w * closeness * closeness * closeness * 1e-7f;
      speed = {speed.x + x * force, speed.y + y * force, speed.z + z * force, 0};
    }
    __syncthreads();
  }
  velocity[own_index()] = speed;
}

__global__ void drift(float* position, const float* velocity) { position[own_index()] += 1e-3f * velocity[own_index()]; }

int main(int argc, char** argv) {
  float *position = device_floats(4 * bodies), *velocity = device_floats(4 * bodies);
  scatter<<<4 * bodies / block_size, block_size>>>(position, 1);
  CHECK(cudaMemset(velocity, 0, bodies * sizeof(float4)));
  for (int step = 1, steps = argument(argc, argv, 120); step <= steps; ++step) {
    pull<<<bodies / block_size, block_size>>>(reinterpret_cast<float4*>(velocity), reinterpret_cast<float4*>(position));
    drift<<<4 * bodies / block_size, block_size>>>(position, velocity);
    if (step % 8 == 0) CHECK(cudaDeviceSynchronize());
  }
  print_first("nbody", position);
}
