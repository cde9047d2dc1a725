#include <fmt/core.h>
#include <gtest/gtest.h>
#include <sqlite3.h>

#include "base/error.h"
#include "base/files.h"
#include "platform/traces/job.h"
#include "tests/platform/traces/trace_checks.h"
#include "tests/support/errors.h"

namespace gpuvp::tests {
namespace {

using platform::Trace;
using platform::TraceOperation;

// Process 1 has the globalPid 1 << 24, and its thread 5 the globalTid (1 << 24) + 5.
constexpr std::string_view one_kernel = R"(
  CREATE TABLE StringIds (id, value);
  INSERT INTO StringIds VALUES (1, 'gemm<float>'), (2, 'gemm'), (3, 'cudaLaunchKernel_v7000'), (4, 'cudaMemcpy_v3020'),
    (5, 'cudaEventRecord_v3020'), (6, 'cudaStreamWaitEvent_ptsz_v7000'), (7, 'cudaGraphLaunch_v10000'),
    (8, 'ProfilerStep#2');
  CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, end, globalPid, deviceId, streamId, correlationId, demangledName,
    shortName, registersPerThread, staticSharedMemory, dynamicSharedMemory, gridX, gridY, gridZ, blockX, blockY, blockZ);
  INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (5000, 9001, 1 << 24, 0, 7, 1, 1, 2, 64, 1024, 2048, 8, 2, 1, 128, 1, 1);
  CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, end, globalTid, correlationId, nameId);
  INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (1000, 2000, (1 << 24) + 5, 1, 3);
)";

constexpr std::string_view kernel_on_stream_9 = R"(
  INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (9500, 9600, 1 << 24, 0, 9, 4, NULL, 2, 64, 0, 0, 1, 1, 1, 32, 1, 1);
  INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (4000, 4100, (1 << 24) + 5, 4, 3);
)";

std::string database_of(std::initializer_list<std::string_view> statements) {
  const TemporaryFolder folder;
  sqlite3* database = nullptr;
  sqlite3_open((folder.path() / "export").c_str(), &database);
  sqlite3_exec(database, "PRAGMA synchronous = OFF", nullptr, nullptr, nullptr);
  for (const std::string_view sql : statements) {
    EXPECT_EQ(sqlite3_exec(database, std::string(sql).c_str(), nullptr, nullptr, nullptr), SQLITE_OK)
        << sqlite3_errmsg(database);
  }
  sqlite3_close(database);
  return read_file(folder.path() / "export", 32_MiB);
}

Trace read_with(std::string_view more, std::string_view yet_more = {}) {
  return read_trace_text(database_of({one_kernel, more, yet_more}));
}

TEST(NsightReader, NeedsNoOptionalTable) {
  const Trace trace = read_with("");
  EXPECT_EQ(outline(trace), "gemm<float>@7 sync");
  const TraceOperation& kernel = trace.steps[0].operations[0];
  EXPECT_EQ(kernel.start, 4us);
  EXPECT_EQ(kernel.duration, 4'001ns);
  EXPECT_EQ(kernel.grid, (std::array<std::uint32_t, 3>{8, 2, 1}));
  EXPECT_EQ(kernel.block[0], 128U);
  EXPECT_EQ(kernel.registers_per_thread, 64U);
  EXPECT_EQ(kernel.bytes, 3_KiB);
  EXPECT_EQ(trace.gpus[0].name, "");
  EXPECT_EQ(notices_of(trace), "");

  const Trace bare = read_trace_text(database_of(
      {"CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, end); INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (1, 8)"}));
  EXPECT_EQ(bare.contents.kernel_time, 7ns);
}

TEST(NsightReader, ReadsCopiesMemsetsAndMemory) {
  const Trace trace = read_with(R"(
    CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY (start, end, globalPid, streamId, correlationId, bytes, copyKind, srcKind, dstKind);
    INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (9100, 9200, 1 << 24, 7, 2, 4096, 2, 2, 0),
                                                  (6000, 6100, 1 << 24, 7, 0, 4096, 11, 4, 4);
    INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (3000, 9300, (1 << 24) + 5, 2, 4);
    CREATE TABLE CUPTI_ACTIVITY_KIND_MEMSET (start, end, globalPid, streamId, bytes);
    INSERT INTO CUPTI_ACTIVITY_KIND_MEMSET VALUES (9400, 9500, 1 << 24, 7, 16);
    CREATE TABLE CUDA_GPU_MEMORY_USAGE_EVENTS (start, globalPid, bytes, memKind, memoryOperationType);
    INSERT INTO CUDA_GPU_MEMORY_USAGE_EVENTS VALUES (3, 1 << 24, 2048, 2, 1), (1, 1 << 24, 2048, 2, 0),
      (2, 1 << 24, 1024, 2, 0), (4, 1 << 24, 1024, 2, 0), (2, 1 << 24, 99999, 1, 0);)");
  EXPECT_EQ(outline(trace), "gemm<float>@7 Memcpy DtoH@7! Memset@7 sync");
  EXPECT_TRUE(trace.steps[0].operations[1].pageable);
  EXPECT_EQ(trace.steps[0].operations[1].bytes, 4_KiB);
  EXPECT_EQ(trace.gpu_memory, 3_KiB);
  EXPECT_TRUE(contains(notices_of(trace), "1 event of a page migration"));
}

TEST(NsightReader, FollowsEventsAcrossStreams) {
  const Trace trace = read_with(kernel_on_stream_9, R"(
    INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (2100, 2200, (1 << 24) + 5, 2, 5), (2300, 2400, (1 << 24) + 5, 3, 6);
    CREATE TABLE CUPTI_ACTIVITY_KIND_CUDA_EVENT (globalPid, correlationId, deviceId, streamId, eventId);
    INSERT INTO CUPTI_ACTIVITY_KIND_CUDA_EVENT VALUES (1 << 24, 2, 0, 7, 31);
    CREATE TABLE CUPTI_ACTIVITY_KIND_SYNCHRONIZATION (globalPid, correlationId, deviceId, streamId, eventId);
    INSERT INTO CUPTI_ACTIVITY_KIND_SYNCHRONIZATION VALUES (1 << 24, 3, 0, 9, 31);)");
  EXPECT_EQ(outline(trace), "gemm<float>@7 record0@7 wait0@9 gemm@9 sync");
  EXPECT_EQ(notices_of(trace), "");
}

TEST(NsightReader, FindsTheDeviceOfAWaitByItsContext) {
  const Trace trace = read_with(R"(
    ALTER TABLE CUPTI_ACTIVITY_KIND_KERNEL ADD contextId;
    UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET deviceId = 1, contextId = 2;
    INSERT INTO StringIds VALUES (9, 'cudaStreamSynchronize_v3020');
    INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (3000, 9100, (1 << 24) + 5, 2, 9);
    CREATE TABLE CUPTI_ACTIVITY_KIND_SYNCHRONIZATION (globalPid, correlationId, deviceId, contextId, streamId);
    INSERT INTO CUPTI_ACTIVITY_KIND_SYNCHRONIZATION VALUES (1 << 24, 2, 0, 2, 7);)");
  EXPECT_EQ(outline(trace), "gemm<float>@7 sync@7 sync");
}

TEST(NsightReader, AppliesTheDefaultStreamRuleToBlockingStreamsOnly) {
  const auto with_flag = [](int flag) {
    return read_with(kernel_on_stream_9, fmt::format(R"(
      CREATE TABLE TARGET_INFO_CUDA_STREAM (streamId, processId, priority, flag);
      INSERT INTO TARGET_INFO_CUDA_STREAM VALUES (7, 1, 0, 3), (9, 1, 4294967294, {}), (9, 2, 0, 1);)",
                                                     flag));
  };
  EXPECT_EQ(outline(with_flag(1)), "gemm<float>@7 record0@7 wait0@9 gemm@9 sync");
  EXPECT_EQ(outline(with_flag(2)), "gemm<float>@7 gemm@9 sync");
  EXPECT_EQ(with_flag(2).streams[1].priority, -2);
}

std::vector<Trace> ranks_with(std::string_view more) {
  const TemporaryFolder folder;
  replace_file(folder.path() / "export", database_of({one_kernel, more}));
  return platform::read_traces(folder.path() / "export");
}

TEST(NsightReader, CountsEveryProcessAndTakesEachGpusBusiestForARank) {
  const std::vector<Trace> ranks = ranks_with(R"(
    INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (5000, 6000, 2 << 24, 0, 7, 1, 2, 2, 64, 0, 0, 1, 1, 1, 32, 1, 1),
                                                  (5000, 5010, 3 << 24, 0, 7, 1, 2, 2, 64, 0, 0, 1, 1, 1, 32, 1, 1);
    INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (10, 20, (2 << 24) + 5, 1, 3);
    CREATE TABLE TARGET_INFO_CUDA_DEVICE (gpuId, cudaId, pid);
    INSERT INTO TARGET_INFO_CUDA_DEVICE VALUES (1, 0, 1), (0, 0, 2);
    CREATE TABLE TARGET_INFO_GPU (id, name, smCount, maxWarpsPerSm);
    INSERT INTO TARGET_INFO_GPU VALUES (0, 'Tesla T4', 40, 32), (1, 'NVIDIA L4', 58, 48);)");
  ASSERT_EQ(ranks.size(), 2U);
  EXPECT_EQ(outline(ranks[0]), "gemm@7 sync");
  const Trace& trace = ranks[1];
  EXPECT_EQ(trace.contents.kernels, 3U);
  EXPECT_EQ(trace.contents.kernel_time, 5'011ns);
  EXPECT_EQ(trace.contents.gpus, 2U);
  EXPECT_EQ(outline(trace), "gemm<float>@7 sync");
  EXPECT_EQ(trace.steps[0].operations[0].start, 4us);
  EXPECT_EQ(trace.gpus[0].name, "NVIDIA L4");
  EXPECT_EQ(trace.gpus[0].threads_per_sm, 1536U);
  EXPECT_TRUE(trace.one_rank_of_many);
  EXPECT_TRUE(contains(notices_of(trace), "3 processes used a GPU, and only the busiest of each GPU is replayed"));
}

TEST(NsightReader, JoinsTheGpusOfOneProcessByNcclsRanges) {
  // Two calls in one group, each of 0x1000 bytes on communicator 0xab, and then their two launches.
  std::vector<Trace> ranks = ranks_with(R"(
    INSERT INTO StringIds VALUES (9, 'ncclDevKernel_Generic');
    INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (9500, 9900, 1 << 24, 0, 7, 2, 9, 9, 64, 0, 0, 1, 1, 1, 32, 1, 1),
                                                  (9600, 9900, 1 << 24, 1, 8, 3, 9, 9, 64, 0, 0, 1, 1, 1, 32, 1, 1);
    INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (4000, 4100, (1 << 24) + 5, 2, 3), (4200, 4300, (1 << 24) + 5, 3, 3);
    CREATE TABLE NVTX_PAYLOAD_SCHEMA_ENTRIES (schemaId, name, offset);
    INSERT INTO NVTX_PAYLOAD_SCHEMA_ENTRIES VALUES (4, 'NCCL communicator ID', NULL), (4, 'Message size [bytes]', 8);
    CREATE TABLE NVTX_EVENTS (start, end, globalTid, text, binaryData);
    INSERT INTO NVTX_EVENTS VALUES (2900, 2950, 1 << 24, 'ncclGroupStart', NULL), (3000, 3100, 1 << 24, 'ncclAllGather',
      X'0100000000000000040000000000000010000000000000003000000000000000ab000000000000000010000000000000');
    INSERT INTO NVTX_EVENTS SELECT 3200, 3300, globalTid, text, binaryData FROM NVTX_EVENTS WHERE start = 3000;)");
  ASSERT_EQ(ranks.size(), 1U);
  const auto job = platform::join_ranks({{"export", std::make_shared<Trace>(std::move(ranks[0]))}}, {});
  ASSERT_EQ(job.meetings.size(), 1U);
  EXPECT_EQ(name_of(job.meetings[0].kind), "all-gather");
  EXPECT_EQ(job.meetings[0].size, 8_KiB);
  EXPECT_TRUE(job.notices.empty());
}

/// Processes 1 and 2, on a GPU each, with all-reduces that end in these milliseconds.
platform::TraceJob job_with_all_reduces(const std::vector<std::vector<int>>& ends, std::string more = {}) {
  more += "INSERT INTO StringIds VALUES (9, 'ncclDevKernel_AllReduce_Sum_f32'), (10, 'cudaDeviceSynchronize_v3020');";
  for (int gpu = 0; gpu < 2; ++gpu) {
    for (const int end : ends[gpu]) {
      more += fmt::format(R"(
        INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL (start, end, globalPid, deviceId, streamId, correlationId, shortName)
          VALUES ({0} * 1000000 - 300000, {0} * 1000000 + {1}, ({1} + 1) << 24, {1}, 7, 100 + {0}, 9);
        INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME
          VALUES ({0} * 1000000 - 400000, {0} * 1000000 - 390000, ({1} + 1) << 24, 100 + {0}, 3);)",
                          end, gpu);
    }
  }
  std::vector<platform::RankTrace> ranks;
  for (Trace& trace : ranks_with(more)) ranks.push_back({"export", std::make_shared<Trace>(std::move(trace))});
  return platform::join_ranks(ranks, {});
}

/// For each rank, the meeting of each of its collectives.
std::string seats_in(const platform::TraceJob& job) {
  std::string text;
  for (const platform::RankTrace& rank : job.ranks) {
    for (const std::optional<platform::Seat>& seat : rank.seats) text += seat ? std::to_string(seat->meeting) : "-";
    text += ";";
  }
  return text;
}

TEST(NsightReader, MatchesTheRanksOfACaptureThatStartsAndStopsInMidStep) {
  EXPECT_EQ(seats_in(job_with_all_reduces({{1, 2, 3}, {1, 2, 3}})), "012;012;");
  EXPECT_EQ(seats_in(job_with_all_reduces({{1, 2, 3, 4, 5}, {3, 4}})), "--01-;01;");
  const platform::TraceJob shifted = job_with_all_reduces({{1, 2, 3}, {2, 3, 4}});
  EXPECT_EQ(seats_in(shifted), "-01;01-;");
  EXPECT_TRUE(contains(shifted.notices.back(), "for 2 of its collectives the trace gives no partner"));
  EXPECT_TRUE(contains(message_of<InputError>([] {
                         job_with_all_reduces({{1, 2}, {7}});
                       }),
                       "the all-reduce calls of rank 0 are 2, and those of rank 1 are 1"));
}

TEST(NsightReader, ReplaysRanksWithUnlikeStepsAsOneStep) {
  const platform::TraceJob job = job_with_all_reduces(
      {{1, 2}, {1, 2}}, "INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (900000, 1100000, 1 << 24, 50, 10);");
  EXPECT_EQ(job.ranks[0].trace->steps.size(), 1U);
  EXPECT_EQ(seats_in(job), "01;01;");
  EXPECT_TRUE(contains(notices_of(*job.ranks[0].trace), "its ranks differ in their number of steps"));
}

TEST(NsightReader, ReplaysAGraphThatWasTimedAsAWhole) {
  const Trace trace = read_with(R"(
    CREATE TABLE CUPTI_ACTIVITY_KIND_GRAPH_TRACE (start, end, globalPid, deviceId, streamId, correlationId);
    INSERT INTO CUPTI_ACTIVITY_KIND_GRAPH_TRACE VALUES (9100, 20000, 1 << 24, 0, 7, 2);
    INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (3000, 4000, (1 << 24) + 5, 2, 7);)");
  EXPECT_EQ(outline(trace), "gemm<float>@7 graph CUDA graph@7 sync");
  EXPECT_EQ(trace.contents.kernels, 1U);
  EXPECT_TRUE(contains(notices_of(trace), "--cuda-graph-trace=node"));
}

TEST(NsightReader, CutsAtNvtxRanges) {
  const Trace trace = read_with(kernel_on_stream_9, R"(
    CREATE TABLE NVTX_EVENTS (start, end, globalTid, text, textId);
    INSERT INTO NVTX_EVENTS VALUES (0, 3000, (1 << 24) + 5, 'ProfilerStep#1', NULL), (3000, 8000, (1 << 24) + 5, NULL, 8),
      (500, 600, (1 << 24) + 5, 'aten::mm', NULL);)");
  ASSERT_EQ(trace.steps.size(), 2U);
  EXPECT_EQ(trace.steps[1].duration, 5us);
}

TEST(NsightReader, NamesTheCauseAndTheWayOut) {
  const std::string whole = database_of({one_kernel});
  const std::string truncated = message_of<InputError>([&] { read_trace_text(whole.substr(0, whole.size() / 2)); });
  EXPECT_TRUE(contains(truncated, "truncated or damaged"));
  EXPECT_TRUE(contains(truncated, "nsys export --type sqlite"));

  const std::string idle = message_of<InputError>([] { read_trace_text(database_of({"CREATE TABLE OSRT_API (a)"})); });
  EXPECT_TRUE(contains(idle, "no GPU work"));
  EXPECT_TRUE(contains(idle, "nsys profile --trace=cuda"));

  const std::string huge =
      message_of<InputError>([] { read_with("INSERT INTO StringIds VALUES (9, zeroblob(17 << 20))"); });
  EXPECT_TRUE(contains(huge, "a value is longer than the limit of 16 MiB"));
}

}  // namespace
}  // namespace gpuvp::tests
