// A batch job: it queues all its steps at once, and keeps the GPU busy until they are done.
#include <cmath>
#include <cstdio>
#include <utility>
#include <vector>

#include "../common.h"

constexpr int bodies = 1024;
constexpr int block_size = 128;
constexpr int steps = 200;
constexpr float time_step = 0.002f;

__global__ void move_bodies(const float3* position, float3* next_position, float3* velocity) {
  const int own = blockIdx.x * blockDim.x + threadIdx.x;
  const float3 here = position[own];
  float3 speed = velocity[own];
  for (int other = 0; other < bodies; ++other) {
    const float3 way{position[other].x - here.x, position[other].y - here.y, position[other].z - here.z};
    const float closeness = rsqrtf(way.x * way.x + way.y * way.y + way.z * way.z + 0.01f);
    const float pull = closeness * closeness * closeness * (time_step / bodies);
    speed = {speed.x + way.x * pull, speed.y + way.y * pull, speed.z + way.z * pull};
  }
  velocity[own] = speed;
  next_position[own] = {here.x + speed.x * time_step, here.y + speed.y * time_step, here.z + speed.z * time_step};
}

int main() {
  std::vector<float3> host(bodies);
  for (int i = 0; i < bodies; ++i) host[i] = {sinf(i), cosf(3.0f * i), sinf(7.0f * i)};
  constexpr size_t bytes = bodies * sizeof(float3);
  float3 *position, *next_position, *velocity;
  CHECK(cudaMalloc(&position, bytes));
  CHECK(cudaMalloc(&next_position, bytes));
  CHECK(cudaMalloc(&velocity, bytes));
  CHECK(cudaMemcpy(position, host.data(), bytes, cudaMemcpyHostToDevice));
  CHECK(cudaMemset(velocity, 0, bytes));

  for (int step = 0; step < steps; ++step) {
    move_bodies<<<bodies / block_size, block_size>>>(position, next_position, velocity);
    std::swap(position, next_position);
  }
  CHECK(cudaMemcpy(host.data(), velocity, bytes, cudaMemcpyDeviceToHost));

  // The bodies started at rest, so they must have gained speed and no net momentum.
  double momentum = 0, speed = 0;
  for (const float3& body : host) {
    momentum += body.x + body.y + body.z;
    speed += std::hypot(body.x, body.y, body.z);
  }
  const bool right = speed > 0 && std::abs(momentum) < 1e-4 * speed;
  std::printf("nbody: %d steps, mean speed %.3f, momentum %s\n", steps, speed / bodies, right ? "conserved" : "WRONG");
  return right ? 0 : 1;
}
