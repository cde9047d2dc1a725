// Loads a generated PyTorch profiler trace, beside a bare parse of the same file: bench_trace_loading [SIZE]

#include <fmt/core.h>
#include <rapidjson/filereadstream.h>
#include <rapidjson/reader.h>

#include <cstdio>
#include <memory>
#include <string>
#include <vector>

#include "apps/benchmarks/measuring.h"
#include "base/error.h"
#include "base/files.h"
#include "base/units.h"
#include "platform/traces/trace.h"

namespace gpuvp::apps {
namespace {

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

constexpr std::uint64_t first_microsecond = 1'790'857'026'000'000;
constexpr std::uint64_t kernels_per_step = 1000;
constexpr std::uint64_t kernel_names = 200;

File open_file(const std::filesystem::path& path, const char* mode) {
  File file(std::fopen(path.c_str(), mode), std::fclose);
  if (!file) throw Error(fmt::format("{}: cannot open it", path.string()));
  return file;
}

/// The hardest case for the reader: every event is one that it keeps, and names are short. Real traces are mostly
/// operators, flow arrows and long names. Returns the number of kernels.
std::uint64_t write_trace(const std::filesystem::path& path, Bytes size) {
  const File file = open_file(path, "w");
  fmt::print(file.get(), R"({{"schemaVersion": 1, "traceEvents": [)");
  std::uint64_t kernels = 0;
  for (std::uint64_t written = 0; written < size.count; ++kernels) {
    const std::uint64_t now = first_microsecond + 10 * kernels;
    std::string events = fmt::format(R"(
  {{"ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", "pid": 663, "tid": 663, "ts": {0}.235, "dur": 4.917,
   "args": {{"cbid": 211, "correlation": {1}}}}},
  {{"ph": "X", "cat": "kernel", "name": "kernel_{2}", "pid": 0, "tid": {3}, "ts": {4}.147, "dur": 3.024,
   "args": {{"queued": 0, "device": 0, "context": 1, "stream": {3}, "correlation": {1}, "registers per thread": 32,
   "shared memory": 0, "blocks per SM": 7.757576, "warps per SM": 31.030303, "grid": [1024, 1, 1],
   "block": [128, 1, 1], "est. achieved occupancy %": 48}}}},)",
                                     now, kernels, kernels % kernel_names, 7 + kernels % 4, now + 6);
    if (kernels % kernels_per_step == 0) {
      events +=
          fmt::format(R"({{"ph": "X", "cat": "user_annotation", "name": "ProfilerStep#{}", "ts": {}, "dur": {}}},)",
                      kernels / kernels_per_step, now, 10 * kernels_per_step);
    }
    fmt::print(file.get(), "{}", events);
    written += events.size();
  }
  fmt::print(file.get(), "{{}}]}}\n");
  return kernels;
}

void parse_and_keep_nothing(const std::filesystem::path& path) {
  const File file = open_file(path, "r");
  std::vector<char> buffer(1 << 16);
  rapidjson::FileReadStream stream(file.get(), buffer.data(), buffer.size());
  rapidjson::BaseReaderHandler<> nothing;
  if (rapidjson::Reader().Parse(stream, nothing).IsError()) throw Error("the generated trace is not JSON");
}

void measure(Bytes size) {
  const TemporaryFolder folder;
  const std::filesystem::path path = folder.path() / "trace.json";
  const std::uint64_t kernels = write_trace(path, size);
  const double bare = seconds_for(CLOCK_PROCESS_CPUTIME_ID, [&] { parse_and_keep_nothing(path); });
  const double load = seconds_for(CLOCK_PROCESS_CPUTIME_ID, [&] {
    if (platform::read_trace(path).contents.kernels != kernels) throw Error("the reader lost kernels");
  });
  fmt::print("A trace of {} with {} kernels, in CPU time:\n", to_text(size), kernels);
  fmt::print("  bare RapidJSON parse  {:.2f} s\n", bare);
  fmt::print("  read_trace            {:.2f} s, {:.2f} times the bare parse, in {}\n", load, load / bare,
             to_text(usage_so_far().peak_memory));
}

}  // namespace
}  // namespace gpuvp::apps

int main(int argc, char** argv) {
  return gpuvp::apps::run_benchmark("bench_trace_loading", [&] {
    gpuvp::apps::measure(gpuvp::parse_bytes(argc > 1 ? argv[1] : "1GB"));
    return true;
  });
}
