#include "models/gpu/kernel_profile.h"

#include <algorithm>

namespace gpuvp::models {

std::string_view bottleneck_name(Bottleneck bottleneck) {
  constexpr std::array<std::string_view, bottleneck_count> names = {
      "launch overhead",         "starting blocks",     "too few blocks",
      "memory latency",          "instruction latency", "instruction throughput",
      "integer arithmetic",      "FP32 arithmetic",     "FP64 arithmetic",
      "special functions",       "divergence",          "barriers",
      "shared memory bandwidth", "bank conflicts",      "local memory",
      "constant memory",         "L1 cache bandwidth",  "L2 cache bandwidth",
      "memory bandwidth",        "uncoalesced access",  "atomics",
      "contended atomics",
  };
  return names[static_cast<std::size_t>(bottleneck)];
}

void KernelProfile::add(const KernelProfile& other) {
  warp_instructions += other.warp_instructions;
  global_atomics += other.global_atomics;
  dram_traffic = dram_traffic + other.dram_traffic;
  for_each_ratio([&](std::string_view, Ratio KernelProfile::*ratio) {
    (this->*ratio).part += (other.*ratio).part;
    (this->*ratio).whole += (other.*ratio).whole;
  });
  for (std::size_t index = 0; index < bottleneck_count; ++index)
    time_by_bottleneck[index] = later_by(time_by_bottleneck[index], other.time_by_bottleneck[index]);
}

Bottleneck KernelProfile::bottleneck() const {
  return static_cast<Bottleneck>(std::ranges::max_element(time_by_bottleneck) - time_by_bottleneck.begin());
}

}  // namespace gpuvp::models
