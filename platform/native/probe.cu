// What `gpuvp calibrate` builds and runs on the card. It prints one reading to a line: a name, and a number in seconds,
// bytes, hertz or bytes per second. calibration.cpp makes a GPU description of them.
//
//   probe           properties, and the costs of calls, launches and copies
//   probe slices    two at once: how long each holds the GPU, and how long it waits

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#define CHECK(call)                                                      \
  if (const cudaError_t status = (call)) {                               \
    std::fprintf(stderr, "%s: %s\n", #call, cudaGetErrorString(status)); \
    std::exit(1);                                                        \
  }

using Nanoseconds = unsigned long long;
constexpr size_t mebibyte = 1 << 20;

__device__ Nanoseconds device_time() {
  Nanoseconds time;
  asm volatile("mov.u64 %0, %globaltimer;" : "=l"(time));
  return time;
}

__global__ void empty() {}

__global__ void delay(Nanoseconds span) {
  for (const Nanoseconds start = device_time(); device_time() - start < span;) {
  }
}

__global__ void stream_through(float4* to, const float4* from, size_t count) {
  const size_t stride = size_t{gridDim.x} * blockDim.x;
#pragma unroll 4
  for (size_t at = size_t{blockIdx.x} * blockDim.x + threadIdx.x; at < count; at += stride) to[at] = __ldg(from + at);
}

struct Gaps {
  static constexpr int most = 80;
  Nanoseconds from[most], to[most];
  int count;
  volatile int done;
};

/// A jump in the clock means that another context held the GPU. One thread watches, and the rest only take up room.
__global__ void watch_gaps(Gaps* gaps) {
  constexpr Nanoseconds shortest_gap = 20'000, patience = 3'000'000'000, patience_after_a_gap = 100'000'000;
  if (blockIdx.x != 0 || threadIdx.x != 0) {
    while (threadIdx.x >= warpSize && gaps->done == 0) __nanosleep(10'000);
    return;
  }
  int count = 0;
  for (Nanoseconds last = device_time(), limit = last + patience; last < limit && count < Gaps::most;) {
    const Nanoseconds now = device_time();
    if (now - last > shortest_gap) {
      gaps->from[count] = last;
      gaps->to[count++] = now;
      if (count > Gaps::most / 4) limit = now + patience_after_a_gap;
    }
    last = now;
  }
  gaps->count = count;
  gaps->done = 1;
}

void print(const char* name, double value) { std::printf("%s %.9g\n", name, value); }

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values.empty() ? 0 : values[values.size() / 2];
}

template <class Work>
double seconds_of(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// The median of what `sample` returns, after a first call that warms up.
template <class Sample>
double typical(int runs, Sample sample) {
  sample();
  std::vector<double> values(runs);
  std::generate(values.begin(), values.end(), sample);
  return median(values);
}

/// From the call until the host knows that the GPU is done.
template <class Work>
double round_trip(int runs, Work work) {
  return typical(runs, [&] {
    return seconds_of([&] {
      work();
      CHECK(cudaDeviceSynchronize());
    });
  });
}

/// What each of many calls in a row costs the host. They are enough to include the driver's occasional slow one.
template <class Work>
double host_cost(Work work) {
  constexpr int burst = 5000;
  return typical(9, [&] {
    CHECK(cudaDeviceSynchronize());
    return seconds_of([&] {
             for (int call = 0; call < burst; ++call) work();
           }) /
           burst;
  });
}

/// What each of many in a row costs the GPU, when all are queued beforehand.
template <class Work>
double gpu_cost(Work work) {
  constexpr int burst = 200;
  cudaEvent_t start, end;
  CHECK(cudaEventCreate(&start));
  CHECK(cudaEventCreate(&end));
  return typical(5, [&] {
    delay<<<1, 1>>>(5'000'000);
    CHECK(cudaEventRecord(start));
    for (int call = 0; call < burst; ++call) work();
    CHECK(cudaEventRecord(end));
    CHECK(cudaEventSynchronize(end));
    float milliseconds = 0;
    CHECK(cudaEventElapsedTime(&milliseconds, start, end));
    return milliseconds / 1e3 / burst;
  });
}

int attribute(cudaDeviceAttr which) {
  int value = 0;
  CHECK(cudaDeviceGetAttribute(&value, which, 0));
  return value;
}

void print_properties() {
  size_t free = 0, total = 0;
  CHECK(cudaMemGetInfo(&free, &total));
  print("memory", total);
  print("context_memory", total - free);
  print("compute_major", attribute(cudaDevAttrComputeCapabilityMajor));
  print("compute_minor", attribute(cudaDevAttrComputeCapabilityMinor));
  print("sms", attribute(cudaDevAttrMultiProcessorCount));
  print("clock", 1e3 * attribute(cudaDevAttrClockRate));
  print("threads_per_sm", attribute(cudaDevAttrMaxThreadsPerMultiProcessor));
  print("blocks_per_sm", attribute(cudaDevAttrMaxBlocksPerMultiprocessor));
  print("registers_per_sm", attribute(cudaDevAttrMaxRegistersPerMultiprocessor));
  print("shared_per_sm", attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor));
  print("shared_reserved_per_block", attribute(cudaDevAttrReservedSharedMemoryPerBlock));
  print("memory_clock", 1e3 * attribute(cudaDevAttrMemoryClockRate));
  print("memory_bus_bits", attribute(cudaDevAttrGlobalMemoryBusWidth));
  print("l2_cache", attribute(cudaDevAttrL2CacheSize));
  print("copy_engines", attribute(cudaDevAttrAsyncEngineCount));
}

void print_calls() {
  const auto launch = [] { empty<<<1, 32>>>(); };
  print("launch_call",
        host_cost([] { stream_through<<<16, 256>>>(nullptr, nullptr, 0); }));  // with arguments, as is usual
  print("sync_call", host_cost([] { cudaDeviceSynchronize(); }));
  print("launch_round_trip", round_trip(2001, launch));
  print("launch_period", gpu_cost(launch));
  print("malloc_call", typical(41, [] {
          return seconds_of([] {
                   void* memory = nullptr;
                   CHECK(cudaMalloc(&memory, 16 * mebibyte));
                   CHECK(cudaFree(memory));
                 }) /
                 2;
        }));
}

void print_copies() {
  constexpr size_t large = 256 * mebibyte;  // more than the host's caches hold
  char *device, *pinned;
  CHECK(cudaMalloc(&device, 2 * large));
  CHECK(cudaMallocHost(&pinned, 2 * large));
  std::memset(pinned, 1, 2 * large);
  std::vector<char> pageable(large, 1);
  const auto copy = [](void* to, const void* from, size_t size, cudaStream_t stream = nullptr) {
    return [=] { CHECK(cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, stream)); };
  };
  print("copy_round_trip", round_trip(1001, copy(pinned, device, 4)));
  print("pinned_to_device", large / round_trip(7, copy(device, pinned, large)));
  print("pinned_to_host", large / round_trip(7, copy(pinned, device, large)));
  print("pageable_to_device", large / round_trip(5, copy(device, pageable.data(), large)));
  print("pageable_to_host", large / round_trip(5, copy(pageable.data(), device, large)));

  cudaStream_t up, down;
  CHECK(cudaStreamCreate(&up));
  CHECK(cudaStreamCreate(&down));
  print("pcie_both_ways", 2 * large / round_trip(7, [&] {
                            copy(device, pinned, large, up)();
                            copy(pinned + large, device + large, large, down)();
                          }));
}

void print_memory_rates() {
  constexpr size_t size = 512 * mebibyte, count = size / sizeof(float4);
  float4* memory;
  CHECK(cudaMalloc(&memory, 2 * size));
  CHECK(cudaMemset(memory, 1, 2 * size));
  constexpr int passes = 8;
  print("memory_bandwidth", 2 * size * passes / round_trip(5, [&] {
                              for (int pass = 0; pass < passes; ++pass)
                                stream_through<<<count / 256, 256>>>(memory + count, memory, count);
                            }));
  print("sm_memory_bandwidth",
        2 * size / 4 / round_trip(3, [&] { stream_through<<<1, 1024>>>(memory + count, memory, count / 4); }));
}

void print_slices(const char* held_name, const char* waited_name, int blocks, int threads) {
  Gaps *on_device, gaps;
  CHECK(cudaMalloc(&on_device, sizeof gaps));
  CHECK(cudaMemset(on_device, 0, sizeof gaps));
  watch_gaps<<<blocks, threads>>>(on_device);
  CHECK(cudaMemcpy(&gaps, on_device, sizeof gaps, cudaMemcpyDeviceToHost));
  std::vector<double> held, waited;
  for (int gap = 1; gap < gaps.count; ++gap) {
    held.push_back((gaps.from[gap] - gaps.to[gap - 1]) / 1e9);
    waited.push_back((gaps.to[gap] - gaps.from[gap]) / 1e9);
  }
  print(held_name, median(held));
  print(waited_name, median(waited));
}

int main(int argc, char** /*argv*/) {
  print("context_creation", seconds_of([] { CHECK(cudaFree(nullptr)); }));
  if (argc > 1) {
    constexpr int threads = 256;
    const int blocks_to_fill =
        attribute(cudaDevAttrMultiProcessorCount) * attribute(cudaDevAttrMaxThreadsPerMultiProcessor) / threads;
    print_slices("slice_held", "slice_waited", 1, 1);
    print_slices("full_slice_held", "full_slice_waited", blocks_to_fill, threads);
  } else {
    print_properties();
    print_calls();
    print_copies();
    print_memory_rates();
  }
  CHECK(cudaDeviceSynchronize());
  CHECK(cudaGetLastError());
}
