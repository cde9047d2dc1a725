// Time steps of a wave equation on 384 MiB: kernels of a fraction of a millisecond, bound by memory.
#include "common.h"

constexpr int count = 1 << 25;

__global__ void advance(float* next, const float* now, const float* before) {
  const int at = own_index();
  const float bend = now[max(at - 1, 0)] + now[min(at + 1, count - 1)] - 2 * now[at];
  next[at] = 2 * now[at] - before[at] + 0.25f * bend;
}

int main(int argc, char** argv) {
  float* fields[] = {device_floats(count), device_floats(count), device_floats(count)};
  for (float* field : fields) scatter<<<count / block_size, block_size>>>(field, 1);
  for (int step = 0, steps = argument(argc, argv, 300); step < steps; ++step)
    advance<<<count / block_size, block_size>>>(fields[(step + 2) % 3], fields[(step + 1) % 3], fields[step % 3]);
  print_first("waves", fields[0]);
}
