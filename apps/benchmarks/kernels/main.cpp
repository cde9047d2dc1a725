// Runs the kernels of kernel_set.cu on the cpu back end, beside plain loops: bench_kernels [HOST_THREADS [KERNEL]]

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>

#include "apps/benchmarks/kernels/plain_loops.h"
#include "apps/benchmarks/measuring.h"
#include "base/files.h"
#include "base/random.h"
#include "gpu_bridge/cpu/cpu_backend.h"

namespace gpuvp::apps {
namespace {

using namespace bridge;

constexpr double most_ratio = 3;
constexpr Bytes most_extra_memory = 200_MiB;
constexpr int rounds = 5;

/// The same numbers on the host and on the device.
template <class T>
struct Buffer {
  std::vector<T> host;
  DeviceAddress device = 0;
};

template <class... Values>
std::vector<std::byte> arguments(const Values&... values) {
  std::vector<std::byte> bytes;
  const auto append = [&](const auto& value) {
    bytes.resize(round_up(bytes.size(), sizeof value) + sizeof value);
    std::memcpy(&bytes[bytes.size() - sizeof value], &value, sizeof value);
  };
  (append(values), ...);
  return bytes;
}

class Comparison {
 public:
  Comparison(unsigned host_threads, std::string_view only)
      : backend_(make_cpu_backend({.host_threads = host_threads})),
        only_(only),
        clock_(host_threads == 1 ? CLOCK_PROCESS_CPUTIME_ID : CLOCK_MONOTONIC) {
    const std::string fatbin = read_file(KERNEL_SET_FATBIN, 64_MiB);
    const auto bytes = std::as_bytes(std::span(fatbin));
    module_ = backend_->load({{bytes.begin(), bytes.end()}}, device_window_end - module_variable_room.count);
    fmt::print("{:<20} {:>10} {:>10} {:>6}\n", "kernel", "cpu, ms", "loops, ms", "ratio");
  }

  /// Small whole numbers keep every sum exact, with and without fused multiplication.
  template <class T>
  Buffer<T> allocate(std::size_t count, unsigned range = 1) {
    Buffer<T> buffer{std::vector<T>(count), device_window_start + allocated_.count};
    for (T& value : buffer.host) value = static_cast<T>(random_.below(range));
    backend_->map(buffer.device, {count * sizeof(T)});
    backend_->write(buffer.device, std::as_bytes(std::span(buffer.host)));
    allocated_.count += round_up(count * sizeof(T), allocation_alignment);
    return buffer;
  }

  /// `symbol` is part of the kernel's mangled name.
  template <class T>
  void compare(std::string_view name, std::string_view symbol, Launch launch, const Buffer<T>& output,
               const std::function<void()>& loops) {
    if (!name.starts_with(only_)) return;
    launch.module = module_.id;
    while (module_.kernels.at(launch.kernel).name.find(symbol) == std::string::npos) ++launch.kernel;
    double kernel_time = HUGE_VAL, loop_time = HUGE_VAL;
    for (int round = 0; round < rounds; ++round) {
      kernel_time = std::min(kernel_time, seconds_for(clock_, [&] { backend_->launch(launch); }));
      loop_time = std::min(loop_time, seconds_for(clock_, loops));
    }
    if (!holds(output.device, std::as_bytes(std::span(output.host)))) {
      throw Error(fmt::format("{} and its loops give different results", name));
    }
    fmt::print("{:<20} {:>10.2f} {:>10.2f} {:>6.2f}\n", name, kernel_time * 1e3, loop_time * 1e3,
               kernel_time / loop_time);
    log_ratios_ += std::log(kernel_time / loop_time);
    ++compared_;
  }

  /// Returns whether the targets are met.
  bool conclude() const {
    const Bytes extra = {usage_so_far().peak_memory.count - 2 * allocated_.count};
    const double ratio = std::exp(log_ratios_ / compared_);
    fmt::print("geometric mean {:.2f} (at most {}); peak memory beyond the buffers {} (at most {})\n", ratio,
               most_ratio, to_text(extra), to_text(most_extra_memory));
    return ratio <= most_ratio && extra <= most_extra_memory;
  }

 private:
  bool holds(DeviceAddress address, std::span<const std::byte> expected) {
    std::vector<std::byte> piece;
    for (std::size_t done = 0; done < expected.size(); done += piece.size()) {
      piece.resize(std::min<std::size_t>(expected.size() - done, (64_KiB).count));
      backend_->read(address + done, piece);
      if (std::memcmp(piece.data(), &expected[done], piece.size()) != 0) return false;
    }
    return true;
  }

  std::unique_ptr<Backend> backend_;
  std::string_view only_;
  clockid_t clock_;  ///< processor time where that is all, since a busy host disturbs it less
  ModuleInfo module_;
  RandomStream random_{1, "inputs"};
  Bytes allocated_;
  double log_ratios_ = 0;
  int compared_ = 0;
};

Launch shaped(Dim3 grid, Dim3 block, std::vector<std::byte> values) {
  return {.grid = grid, .block = block, .arguments = std::move(values)};
}

/// The sizes are those of kernel_set.cu.
bool compare_all(Comparison& bench) {
  constexpr int big = 1 << 24, side = 2048, order = 512, counted = 1 << 20, sequences = 1 << 18;
  const auto x = bench.allocate<float>(big, 64), y = bench.allocate<float>(big, 64);
  const auto keys = bench.allocate<unsigned>(big, 1 << 20);
  auto out = bench.allocate<float>(big), product = bench.allocate<float>(std::size_t{order} * order);
  auto flipped = bench.allocate<float>(std::size_t{side} * side);
  auto total = bench.allocate<unsigned>(1), bins = bench.allocate<unsigned>(256);
  auto steps = bench.allocate<unsigned>(sequences);

  bench.compare("saxpy", "saxpy", shaped({big / 256}, {256}, arguments(2.0F, x.device, y.device, out.device, big)), out,
                [&] { plain::saxpy(2, x.host.data(), y.host.data(), out.host.data(), big); });
  bench.compare("gather_strided", "gather",
                shaped({side * side / 256}, {256}, arguments(x.device, flipped.device, big, 33)), flipped,
                [&] { plain::gather_strided(x.host.data(), flipped.host.data(), side * side, big, 33); });

  const Launch multiply =
      shaped({order / 16, order / 16}, {16, 16}, arguments(x.device, y.device, product.device, order));
  bench.compare("matmul_naive", "matmul_naive", multiply, product,
                [&] { plain::matmul_naive(x.host.data(), y.host.data(), product.host.data(), order); });
  bench.compare("matmul_tiled", "matmul_tiled", multiply, product,
                [&] { plain::matmul_tiled(x.host.data(), y.host.data(), product.host.data(), order); });

  const auto transpose = [&](std::string_view name, std::string_view symbol, unsigned rows, auto loops) {
    bench.compare(name, symbol, shaped({side / 32, side / rows}, {32, 8}, arguments(x.device, flipped.device, side)),
                  flipped, [&] { loops(x.host.data(), flipped.host.data(), side); });
  };
  transpose("transpose_naive", "transpose_naive", 8, plain::transpose_naive);
  transpose("transpose_conflicts", "transpose_tiledILi0", 32, plain::transpose_tiled<0>);
  transpose("transpose_padded", "transpose_tiledILi1", 32, plain::transpose_tiled<1>);

  bench.compare("sum_shuffle", "sum_shuffle", shaped({1024}, {256}, arguments(keys.device, total.device, big)), total,
                [&] { plain::sum(keys.host.data(), total.host.data(), big); });
  bench.compare("histogram_global", "histogram", shaped({counted / 256}, {256}, arguments(keys.device, bins.device)),
                bins, [&] { plain::histogram(keys.host.data(), bins.host.data(), counted); });
  bench.compare("collatz_steps", "collatz", shaped({sequences / 256}, {256}, arguments(steps.device)), steps,
                [&] { plain::collatz_steps(steps.host.data(), sequences); });
  return bench.conclude();
}

}  // namespace
}  // namespace gpuvp::apps

int main(int argc, char** argv) {
  return gpuvp::apps::run_benchmark("bench_kernels", [&] {
    gpuvp::apps::Comparison bench(argc > 1 ? std::stoi(argv[1]) : 2, argc > 2 ? argv[2] : "");
    return gpuvp::apps::compare_all(bench);
  });
}
