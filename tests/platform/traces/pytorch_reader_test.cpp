#include <fmt/core.h>
#include <gtest/gtest.h>
#include <zlib.h>

#include "base/error.h"
#include "base/files.h"
#include "base/random.h"
#include "tests/platform/traces/trace_checks.h"
#include "tests/support/errors.h"

namespace gpuvp::tests {
namespace {

using platform::read_trace;
using platform::Trace;
using platform::TraceOperation;

constexpr std::string_view todays_trace = R"json({
  "schemaVersion": 1,
  "deviceProperties": [
    {"id": 0, "name": "Idle card", "numSms": 1},
    {"id": 1, "name": "NVIDIA H100 80GB HBM3", "totalGlobalMem": 85017493504, "computeMajor": 9, "computeMinor": 0,
     "maxThreadsPerMultiprocessor": 2048, "numSms": 132, "regsPerMultiprocessor": 65536,
     "sharedMemPerMultiprocessor": 233472}],
  "traceEvents": [
    {"ph": "X", "cat": "kernel", "name": "gemm", "pid": 1, "tid": 7, "ts": 1790857026000010.003, "dur": 5.024,
     "args": {"device": 1, "stream": 7, "correlation": 5, "registers per thread": 168, "shared memory": 4096,
              "grid": [8, 4, 2], "block": [128, 1, 1], "priority": -1}},
    {"ph": "f", "id": 5, "pid": 1, "tid": 7, "ts": 1790857026000010.003, "cat": "ac2g", "name": "ac2g", "bp": "e"},
    {"ph": "X", "cat": "gpu_user_annotation", "name": "ProfilerStep#1", "pid": 1, "tid": 7, "ts": 1, "dur": 9},
    {"args": {"correlation": 5}, "dur": 3.5, "ts": 1790857026000000.001, "name": "cuLaunchKernelEx",
     "cat": "cuda_driver", "ph": "X", "pid": 663, "tid": -549452224},
    {"ph": "i", "cat": "cpu_instant_event", "name": "[memory]", "ts": 1790857026000001,
     "args": {"Device Type": 1, "Device Id": 1, "Total Allocated": 512, "Total Reserved": 2097152}},
    {"ph": "i", "cat": "cpu_instant_event", "name": "[memory]", "ts": 1790857026000002,
     "args": {"Device Type": 0, "Device Id": -1, "Total Reserved": 99999999}}
  ]})json";

std::string refusal_of(std::string_view bytes) {
  return message_of<InputError>([&] { read_trace_text(bytes); });
}

std::string gzipped(std::string_view text) {
  const TemporaryFolder folder;
  gzFile file = gzopen((folder.path() / "packed").c_str(), "wb");
  gzwrite(file, text.data(), text.size());
  gzclose(file);
  return read_file(folder.path() / "packed", 64_MiB);
}

TEST(PytorchReader, ReadsTodaysFormatToTheNanosecond) {
  const Trace trace = read_trace_text(todays_trace);
  EXPECT_EQ(outline(trace), "gemm@7 sync");
  const TraceOperation& kernel = trace.steps[0].operations[0];
  EXPECT_EQ(kernel.start, 10'002ns);
  EXPECT_EQ(kernel.duration, 5'024ns);
  EXPECT_EQ(kernel.grid, (std::array<std::uint32_t, 3>{8, 4, 2}));
  EXPECT_EQ(kernel.block[0], 128U);
  EXPECT_EQ(kernel.registers_per_thread, 168U);
  EXPECT_EQ(kernel.bytes, 4_KiB);
  EXPECT_EQ(trace.steps[0].calls[0].duration, 3'500ns);
  EXPECT_EQ(trace.streams[0].priority, -1);
  ASSERT_EQ(trace.gpus.size(), 1U);
  EXPECT_EQ(trace.gpus[0].name, "NVIDIA H100 80GB HBM3");
  EXPECT_EQ(trace.gpus[0].sms, 132U);
  EXPECT_EQ(trace.gpus[0].shared_memory_per_sm, 228_KiB);
  EXPECT_EQ(trace.gpu_memory, 2_MiB);
  EXPECT_EQ(trace.contents.kernels, 1U);
  EXPECT_EQ(trace.contents.kernel_time, 5'024ns);
  EXPECT_EQ(notices_of(trace), "");
}

TEST(PytorchReader, ReadsTheFormatOf2021) {
  const Trace trace = read_trace_text(R"json({
    "computeProperties": [{"id": 0, "name": "Tesla V100", "major": 7, "multiProcessorCount": 80}],
    "traceEvents": [
      {"ph": "X", "cat": "Operator", "name": "ProfilerStep#5", "pid": 5, "tid": "5", "ts": 100, "dur": 50},
      {"ph": "X", "cat": "Runtime", "name": "cudaMemcpyAsync", "pid": 5, "tid": "5", "ts": 101, "dur": 9,
       "args": {"correlation": 1}},
      {"ph": "X", "cat": "Memcpy", "name": "Memcpy HtoD (Pageable -> Device)", "pid": 0, "tid": "stream 7", "ts": 105,
       "dur": 4, "args": {"correlation": 1, "bytes": 1024}},
      {"ph": "X", "cat": "Runtime", "name": "cudaLaunchKernel", "pid": 5, "tid": "6", "ts": 120, "dur": 3,
       "args": {"correlation": 2}},
      {"ph": "X", "cat": "Kernel", "name": "offsets", "pid": 0, "tid": "stream 7", "ts": 125, "dur": 0,
       "args": {"correlation": 2}}]})json");
  EXPECT_EQ(outline(trace), "Memcpy HtoD (Pageable -> Device)@7! offsets@7");
  const TraceOperation& copy = trace.steps[0].operations[0];
  EXPECT_EQ(copy.direction, TraceOperation::Direction::to_device);
  EXPECT_TRUE(copy.pageable);
  EXPECT_EQ(copy.bytes, 1_KiB);
  EXPECT_EQ(trace.steps[0].duration, 50us);
  EXPECT_EQ(trace.threads, 2U);
  EXPECT_EQ(trace.gpus[0].sms, 80U);
  EXPECT_FALSE(trace.gpu_memory);
  EXPECT_TRUE(contains(notices_of(trace), "no grid or block for 1 of its kernels"));
}

TEST(PytorchReader, TellsFormsByContent) {
  const std::string text(todays_trace);
  const std::string bare_list = text.substr(text.find("[\n    {\"ph\""), std::string::npos);
  for (const std::string& form :
       {gzipped(text), "\ufeff" + text, "\r\n" + text, bare_list.substr(0, bare_list.size() - 1),
        gzipped(text.substr(0, 99)) + gzipped(text.substr(99))}) {
    EXPECT_EQ(read_trace_text(form).contents.kernel_time, 5'024ns);
  }
}

TEST(PytorchReader, ReadsNumbersThatOtherProgramsRewrote) {
  const Trace trace = read_trace_text(R"([{"ph": "X", "cat": "kernel", "name": "a", "ts": -1.5e3, "dur": 1.7599999904},
                                          {"ph": "X", "cat": "kernel", "name": "b", "ts": "-1490.000", "dur": 2E-3}])");
  EXPECT_EQ(trace.steps[0].operations[1].start, 10us);
  EXPECT_EQ(trace.contents.kernel_time, 1'762ns);
}

TEST(PytorchReader, ForgivesTheProfilersInvalidJsonAtAnyOffset) {
  TraceText text;
  text.event("kernel", "tab\there \\\"quoted\\\" \\u00b5", 1, 2,
             R"("blocks per SM": inf, "warps": -nan, "occupancy": N/A, "Group": , "path": "C:\users\x", "last": 1,)");
  text.event("python_function", "Library(\"test\", \"IMPL\")\n(1): <module>", 1, 2)
      .event("python_function", "plain", 1, 2);
  text.event("kernel", "last", 3, 1);
  const std::size_t length = text.json().size();
  for (std::size_t padding = 65'536 - length - 64; padding < 65'536; ++padding) {  // around the end of a buffer
    const Trace trace = text.read(std::string(padding, ' '));
    ASSERT_EQ(outline(trace), "tab here \"quoted\" \u00b5@1 last@1 sync");
  }
}

TEST(PytorchReader, CountsWhatItCannotUse) {
  TraceText text;
  const double today = 1.7e15;
  text.launch("a", 7, today, today + 5, 1).launch("b", 7, today + 2, today + 7, 1);
  text.launch("lost its time", 7, today + 3, 0, 1).launch("negative", 7, today + 4, today + 9, -1);
  text.work("gpu_memcpy", "Memcpy HtoH (Pageable -> Pageable)", 7, today + 9, 1);
  text.events.emplace_back(R"({"ph": "X", "cat": "kernel", "name": "no times"})");
  text.events.emplace_back(R"({"ph": "B", "cat": "kernel", "name": "only begun", "ts": 1})");
  const Trace trace = text.read();
  EXPECT_EQ(outline(trace), "a@7 b@7 sync");
  EXPECT_EQ(notices_of(trace),
            "cannot use 1 event more than a day away from the rest\n"
            "cannot use 1 event of GPU work that is not a complete event\n"
            "cannot use 1 event of a copy from host to host\n"
            "cannot use 2 events of a launch with no record of its kernel\n"
            "cannot use 2 events with a missing or impossible time\n");
}

TEST(PytorchReader, KnowsOneRankOfMany) {
  TraceText text;
  text.launch("gemm", 7, 0, 5, 1);
  EXPECT_FALSE(text.read(R"("distributedInfo": {"rank": 0},)").one_rank_of_many);
  const Trace rank = text.read(R"("distributedInfo": {"rank": 0, "world_size": 2},)");
  EXPECT_TRUE(rank.one_rank_of_many);
  EXPECT_TRUE(contains(notices_of(rank), "one rank of a multi-GPU job"));
  EXPECT_TRUE(text.launch("ncclDevKernel_AllReduce", 9, 1, 6, 1).read().one_rank_of_many);
}

TEST(PytorchReader, SaysThatATraceIsTruncatedWhereverItIsCut) {
  for (std::size_t size = 1; size < todays_trace.size(); size += 7) {
    const std::string message = refusal_of(todays_trace.substr(0, size));
    ASSERT_TRUE(contains(message, "trace.json: the trace is truncated"));
    ASSERT_TRUE(contains(message, "export_chrome_trace"));
  }
  const std::string packed = gzipped(todays_trace);
  EXPECT_TRUE(contains(refusal_of(packed.substr(0, packed.size() / 2)), "the gzip data is truncated"));
  EXPECT_TRUE(contains(refusal_of(packed.substr(0, packed.size() - 2)), "the gzip data is truncated"));
}

TEST(PytorchReader, NamesTheCauseAndTheWayOut) {
  const std::pair<std::string, std::string_view> cases[] = {
      {TraceText().event("cpu_op", "aten::add", 0, 1).json(), "no GPU work: it is a CPU-only trace"},
      {TraceText().event("cpu_op", "aten::add", 0, 1).json(), "ProfilerActivity.CUDA"},
      {TraceText().kernel("a", 7, 1, -1).json(), "none of its kernels, copies and memsets has usable times"},
      {R"({"nodes": [{"id": 1}]})", "it is JSON, but no profiler trace"},
      {"{\"traceEvents\": [\n{\"ph\" 1}]}", "line 2 (byte 24) is not valid JSON"},
      {"", "it is empty"},
      {"NVIDIA Tegra Profiler Report 2025@1", "nsys export --type sqlite"},
      {gzipped("SQLite format 3"), "gunzip"},
      {"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"},
      {"name,calls\n", "neither a PyTorch profiler trace nor an Nsight Systems SQLite export"},
      {std::string(100'000, '['), "nested deeper than the limit of 64"},
      {"[\"" + std::string(17 << 20, 'x'), "a value is longer than the limit of 16 MiB"},
  };
  for (const auto& [bytes, expected] : cases) EXPECT_TRUE(contains(refusal_of(bytes), expected));
  EXPECT_EQ(message_of<InputError>([] { read_trace("absent.json"); }),
            "absent.json: cannot read it: No such file or directory");
  EXPECT_EQ(message_of<InputError>([] { read_trace("/"); }), "/: cannot read it: Is a directory");
}

TEST(PytorchReader, ReadsOrRefusesAnyDamagedTrace) {
  RandomStream random(1, "damage");
  constexpr std::string_view letters = "0123456789-.e\"{}[],:\\ ";
  int refused = 0;
  constexpr int rounds = 500;
  for (int round = 0; round < rounds; ++round) {
    std::string text(todays_trace);
    for (int edit = 0; edit < 2; ++edit) text[random.below(text.size())] = letters[random.below(letters.size())];
    try {
      read_trace_text(text);
    } catch (const InputError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
  EXPECT_LT(refused, rounds);
}

}  // namespace
}  // namespace gpuvp::tests
