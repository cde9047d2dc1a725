#include "platform/traces/job.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <span>

#include "base/error.h"
#include "tests/platform/traces/trace_checks.h"
#include "tests/support/errors.h"
#include "tests/support/paths.h"

namespace gpuvp::tests {
namespace {

using platform::RankTrace;
using platform::Trace;
using platform::TraceJob;
using Kind = platform::TraceCollective::Kind;
using Ranks = std::vector<std::uint32_t>;

constexpr platform::AssumedLinks links{{{100e9}, 1us}, {{10e9}, 1us}};

RankTrace rank_of(Trace trace, const char* file = "a.json") {
  return {file, std::make_shared<Trace>(std::move(trace))};
}

RankTrace recorded_rank(int rank) {
  const auto path = source_path(fmt::format("reference/h100/ranks/collectives_rank{}.json.gz", rank));
  return {path, std::make_shared<Trace>(platform::read_trace(path))};
}

std::string header(int rank, int world_size) {
  return fmt::format(R"("distributedInfo": {{"rank": {}, "world_size": {}}},)", rank, world_size);
}

/// Adds a kernel that has PyTorch's arguments.
TraceText& add(TraceText& text, std::string_view name, int floats, std::string_view ranks = "[0, 1]", int size = 2) {
  const double start = 100.0 * text.correlation();
  return text.call("cudaLaunchKernel", start)
      .work("kernel", "ncclDevKernel_Generic", 7, start + 10, 50,
            fmt::format(R"("Collective name": "{}", "In msg nelems": {}, "dtype": "Float", "Group size": {},)"
                        R"( "Process Group Ranks": "{}")",
                        name, floats, size, ranks));
}

std::string refusal_of(std::vector<RankTrace> ranks) {
  return message_of<InputError>([&] { join_ranks(ranks, links); });
}

TEST(TraceJob, MatchesEveryKindOfCollectiveAsPyTorchRecordsIt) {
  const TraceJob job = join_ranks({recorded_rank(1), recorded_rank(2), recorded_rank(0)}, links);
  std::string step;
  for (const auto& meeting : std::span(job.meetings).first(job.meetings.size() / 2)) {
    step += fmt::format("{} {}", name_of(meeting.kind), meeting.size.count);
    for (const std::uint32_t rank : job.groups[meeting.group]) step += fmt::format(":{}", rank);
    step += ", ";
  }
  EXPECT_EQ(step,
            "all-reduce 12000:0:1:2, all-gather 24000:0:1:2, reduce-scatter 36000:0:1:2, broadcast 1000:0:1:2, "
            "reduce 2800:0:1:2, all-to-all 2400:0:1:2, all-reduce 0:0:1:2, send 240:0:1, send 240:1:2, send 240:2:0, "
            "all-reduce 160:0:2, send 200:0:2, ");
  EXPECT_EQ(job.meetings[5].splits.at(1), (std::vector<Bytes>{{400}, {800}, {1200}}));
  EXPECT_EQ(job.ranks[0].path.filename(), "collectives_rank0.json.gz");
  EXPECT_TRUE(job.notices.empty());
}

TEST(TraceJob, TakesWhatAnOlderTraceSaysAndNamesWhatItAssumes) {
  TraceText text;
  text.event("user_annotation", "nccl:_all_gather_base", 0, 20,
             R"("Input Dims": [[8, 16]], "Input type": ["c10::Half"])");
  text.launch("ncclKernel_SendRecv_RING_SIMPLE_Sum_int8_t(ncclWork*)", 7, 5, 10, 50);
  text.launch("ncclKernel_AllReduce_RING_LL_Sum_float(ncclWork*)", 7, 100, 110, 156);
  text.launch("ncclKernel_SendRecv_RING_SIMPLE_Sum_int8_t(ncclWork*)", 7, 300, 310, 76);
  const TraceJob job = repeat_rank(rank_of(text.read(header(0, 4))), 8, links);
  ASSERT_EQ(job.meetings.size(), 3U);
  // Its four ranks moved 1.5 times the all-reduce's bytes in 150 us, and 0.75 times the all-to-all's in 75 us.
  EXPECT_NEAR(job.meetings[0].size.count, 10e6, 1);
  EXPECT_EQ(job.meetings[1].size, Bytes{4 * 8 * 16 * 2});
  EXPECT_EQ(job.meetings[2].kind, Kind::all_to_all);
  EXPECT_NEAR(job.meetings[2].size.count, 10e6, 1);
  ASSERT_EQ(job.notices.size(), 3U);
  EXPECT_TRUE(contains(job.notices[0],
                       "for 2 of its collectives the trace gives no size, so each is taken to move what 100 GB/s"));
}

TEST(TraceJob, LeavesAloneWhatMayBeOfSeveralUnknownGroups) {
  std::vector<RankTrace> stages;
  for (const char* file : {"first.json", "middle.json", "last.json"}) {
    TraceText text;
    text.launch("ncclKernel_AllGather_RING_LL_Sum_int8_t", 7, 0, 10, 50);
    if (stages.size() != 1) text.launch("ncclKernel_AllReduce_RING_LL_Sum_float", 7, 100, 110, 50);
    stages.push_back(rank_of(text.read(), file));
  }
  const TraceJob job = join_ranks(stages, links);
  ASSERT_EQ(job.meetings.size(), 1U);
  EXPECT_EQ(job.meetings[0].kind, Kind::all_gather);
  EXPECT_TRUE(contains(job.notices.back(), "for 2 of its collectives the trace gives no process group or no peers"));
}

TEST(TraceJob, RepeatsARanksGroupsAndWidensTheOutermost) {
  TraceText text;
  add(add(text, "allreduce", 1, "[2, 3]"), "allreduce", 2, "[1, 3, ..., 63]", 32);
  const RankTrace rank = rank_of(text.read(header(3, 64)));
  std::vector<Ranks> groups = repeat_rank(rank, 6, links).groups;
  std::ranges::sort(groups);
  EXPECT_EQ(groups, (std::vector<Ranks>{{0, 1}, {0, 2, 4}, {1, 3, 5}, {2, 3}, {4, 5}}));
  EXPECT_EQ(message_of<InputError>([&] { repeat_rank(rank, 7, links); }),
            "it has a process group of ranks 2 and 3, so ranks must be a multiple of 2, and not 7");
  EXPECT_TRUE(
      contains(message_of<InputError>([] { repeat_rank(recorded_rank(1), 3, links); }), "List a file for each"));
}

TEST(TraceJob, NamesWhatIsMissingOrDoesNotMatch) {
  EXPECT_TRUE(contains(refusal_of({recorded_rank(0), recorded_rank(2)}),
                       "had 3 ranks, and these are the traces of 2: that of rank 1 is missing"));
  EXPECT_TRUE(contains(refusal_of({recorded_rank(1), recorded_rank(1)}), "are both of rank 1"));

  TraceText one, other_size, other_kind, two, two_steps, wide;
  const RankTrace first = rank_of(add(one, "allreduce", 4).read());
  const auto beside = [&](const TraceText& text) { return refusal_of({first, rank_of(text.read(), "b.json")}); };
  EXPECT_TRUE(contains(beside(add(other_size, "allreduce", 5)),
                       "in step 1 of those replayed, in the process group of ranks 0 and 1, call 1 is an all-reduce of "
                       "16 B in rank 0, and an all-reduce of 20 B in rank 1"));
  EXPECT_TRUE(contains(beside(add(other_kind, "broadcast", 4)), "and a broadcast of 16 B in rank 1"));
  EXPECT_TRUE(contains(beside(add(add(two, "allreduce", 4), "allreduce", 4)),
                       "calls of rank 0 are 1, and those of rank 1 are 2"));
  add(add(two_steps, "allreduce", 4), "allreduce", 4).mark(1, 0, 100).mark(2, 100, 100);
  EXPECT_TRUE(contains(beside(two_steps), "number of steps: 1 in rank 0 (a.json), and 2 in rank 1 (b.json)"));
  EXPECT_TRUE(contains(beside(add(wide, "allreduce", 4, "[0, 1, 2]", 3)), "has rank 2, whose trace is missing"));
}

}  // namespace
}  // namespace gpuvp::tests
