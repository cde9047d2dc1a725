// A tenant for the fake runtime: fake_tenant steady|noisy|growing|idle|failing|finite
// Each run adds a line to the file "runs", with the time of its first operation and the share of the SMs that it has.

#include <cuda_runtime_api.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <string_view>

int main(int /*argc*/, char** argv) {
  const std::string_view kind = argv[1];
  if (kind == "idle") return 0;
  if (kind == "finite") return cudaDeviceSynchronize();
  std::ifstream earlier("runs");
  const auto run = static_cast<int>(std::count(std::istreambuf_iterator<char>(earlier), {}, '\n'));

  cudaMemset(nullptr, 10, 1);
  const char* share = std::getenv("CUDA_MPS_ACTIVE_THREAD_PERCENTAGE");
  std::ofstream("runs", std::ios::app) << std::chrono::steady_clock::now().time_since_epoch().count() << ' '
                                       << (share != nullptr ? share : "none") << '\n';
  cudaMemset(nullptr, kind == "noisy" ? 10 * run : 20, 1);
  if (kind == "growing" && run > 0) cudaMemset(nullptr, 1, 1);
  return kind == "failing" ? 7 : 0;
}
