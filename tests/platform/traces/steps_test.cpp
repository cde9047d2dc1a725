#include <gtest/gtest.h>

#include <algorithm>
#include <array>

#include "base/random.h"
#include "tests/platform/traces/trace_checks.h"
#include "tests/support/errors.h"

namespace gpuvp::tests {
namespace {

using platform::Trace;
using platform::TraceCall;
using platform::TraceContents;

TEST(TraceSteps, AreCutAtMarksAndTheWarmUpIsDropped) {
  TraceText text;
  text.launch("before", 7, 1, 2, 1);
  text.mark(1, 10, 9).launch("a", 7, 11, 15, 1).call("cudaDeviceSynchronize", 13, 4);
  text.mark(2, 20, 9).launch("b", 7, 22, 25, 30);  // ends long after its step
  text.mark(3, 30, 5);
  text.mark(4, 40, 9).mark(4, 41, 7).launch("c", 7, 41, 55, 1).mark(5, 50, 20);
  const Trace trace = text.read();
  EXPECT_EQ(trace.contents.cut, TraceContents::Cut::at_marks);
  EXPECT_EQ(trace.contents.steps, 3U);
  ASSERT_EQ(trace.steps.size(), 2U);
  EXPECT_EQ(outline(trace, 0), "b@7");
  EXPECT_EQ(trace.steps[0].duration, 20us);
  EXPECT_EQ(trace.steps[0].calls[0].start, 2us);
  EXPECT_EQ(trace.steps[1].operations[0].start, 15us);
  EXPECT_EQ(trace.contents.kernels, 4U);
  EXPECT_EQ(notices_of(trace), "cannot use 1 event of GPU work outside the ProfilerStep marks\n");
}

TEST(TraceSteps, AreCutAtDeviceSynchronizationsThatFollowWork) {
  TraceText text;
  text.call("cudaDeviceSynchronize", 0);
  text.launch("a", 7, 10, 15, 10).call("cudaDeviceSynchronize", 12, 14).call("cuCtxSynchronize", 13, 12);
  text.call("cudaDeviceSynchronize", 27).launch("b", 7, 30, 35, 10).call("cudaDeviceSynchronize", 32, 14);
  text.call("cudaDeviceSynchronize", 90);
  const Trace trace = text.read();
  EXPECT_EQ(trace.contents.cut, TraceContents::Cut::at_synchronizations);
  ASSERT_EQ(trace.steps.size(), 2U);
  EXPECT_EQ(outline(trace, 0), "a@7 sync");
  EXPECT_EQ(outline(trace, 1), "sync b@7 sync");
  EXPECT_EQ(trace.steps[0].duration, 16us);
  EXPECT_EQ(trace.steps[1].duration, 20us);
}

TEST(TraceSteps, AnUncutTraceLastsUntilItsWorkIsDone) {
  const Trace trace = TraceText().launch("a", 7, 10, 15, 100).call("cudaStreamSynchronize", 900).read();
  EXPECT_EQ(trace.contents.cut, TraceContents::Cut::none);
  EXPECT_EQ(outline(trace), "a@7 sync");
  EXPECT_EQ(trace.steps[0].duration, 105us);
}

TEST(TraceSteps, WorkWithNoLaunchRecordKeepsItsPlaceInTheStream) {
  TraceText text;
  text.launch("a", 7, 0, 5, 10).lose_call().kernel("b", 7, 15, 10).launch("c", 7, 2, 25, 10);
  text.lose_call().kernel("d", 7, 35, 10).call("cudaDeviceSynchronize", 4, 42);
  const Trace trace = text.read();
  EXPECT_EQ(outline(trace), "a@7 b@7 c@7 d@7 sync");
  EXPECT_EQ(trace.steps[0].calls.back().duration, 42us);
  EXPECT_TRUE(contains(notices_of(trace), "2 of 4 GPU operations have no launch record"));
}

TEST(TraceSteps, AGpuThatIdlesWithWorkWaitingGetsANotice) {
  const auto with_second_launch_at = [](double time) {
    return notices_of(TraceText().launch("a", 7, 0, 5, 1000).launch("b", 7, time, 9005, 1000).read());
  };
  EXPECT_TRUE(contains(with_second_launch_at(2), "for 80% of its time the GPU had work waiting and ran none"));
  EXPECT_EQ(with_second_launch_at(9000), "");
}

TEST(TraceSteps, OnlyCopiesThatHeldTheHostBlock) {
  TraceText text;
  text.call("cudaMemcpyAsync", 0).work("gpu_memcpy", "HtoD Pinned", 7, 0.5, 5);
  text.call("cudaMemcpyAsync", 2).work("gpu_memcpy", "HtoD Pageable", 7, 6, 1);
  text.call("cudaMemcpy", 4, 6).work("gpu_memcpy", "DtoH Pinned", 7, 7, 2);
  text.call("cudaMemcpyAsync", 11, 4).work("gpu_memcpy", "DtoH Pageable", 7, 12, 2);
  text.call("cudaMemcpy", 16).work("gpu_memcpy", "DtoD", 7, 16.5, 2);
  EXPECT_EQ(outline(text.read()), "HtoD Pinned@7 HtoD Pageable@7 DtoH Pinned@7! DtoH Pageable@7! DtoD@7 sync");
}

TEST(TraceWaits, FollowTheSyncRecords) {
  TraceText text;
  const int record = text.launch("a", 7, 0, 5, 10).call("cudaEventRecord", 2).correlation();
  text.launch("b", 7, 4, 15, 1).call("cudaStreamWaitEvent", 30).sync_record(9, 7, record).launch("c", 9, 32, 35, 20);
  text.call("cudaEventSynchronize", 34).sync_record(-1, 7, record).call("cudaStreamSynchronize", 36).sync_record(7);
  const Trace trace = text.read();
  EXPECT_EQ(outline(trace), "a@7 record0@7 b@7 wait0@9 c@9 sync0 sync@7 sync");
  EXPECT_EQ(notices_of(trace), "");
}

TEST(TraceWaits, PassThroughAStreamWithNoWork) {
  TraceText text;
  const int first = text.launch("a", 7, 0, 5, 10).call("cudaEventRecord", 2).correlation();
  const int second =
      text.call("cudaStreamWaitEvent", 3).sync_record(8, 7, first).call("cudaEventRecord", 4).correlation();
  text.call("cudaStreamWaitEvent", 5).sync_record(9, 8, second).launch("b", 9, 6, 16, 1);
  const Trace trace = text.read();
  EXPECT_EQ(outline(trace), "a@7 record0@7 wait0@9 b@9 sync");
  EXPECT_EQ(trace.streams.size(), 2U);
}

TEST(TraceWaits, AreInferredFromTimesWithoutSyncRecords) {
  TraceText text;
  text.launch("gradient", 7, 0, 5, 50).call("cudaEventRecord", 2).call("cudaStreamWaitEvent", 4);
  text.launch("reduce", 9, 6, 56, 40).launch("beside", 7, 8, 55, 10);
  text.call("cudaEventRecord", 10).call("cudaStreamWaitEvent", 12).launch("update", 7, 14, 97, 5);
  text.call("cudaEventSynchronize", 20, 46).call("cudaStreamSynchronize", 70, 33);
  const Trace trace = text.read();
  EXPECT_EQ(outline(trace),
            "gradient@7 record0@7 wait0@9 reduce@9 beside@7 record1@9 wait1@7 record2@7 update@7 sync2 sync@7 sync");
  EXPECT_TRUE(contains(notices_of(trace), "2 waits across streams are inferred"));
}

TEST(TraceWaits, AreNotInventedForStreamsThatOnlyOverlap) {
  EXPECT_EQ(outline(TraceText().launch("a", 7, 0, 5, 50).launch("b", 9, 2, 56, 40).read()), "a@7 b@9 sync");
}

TEST(TraceWaits, ReachIntoTheStepBefore) {
  TraceText text;
  const int record = text.mark(1, 0, 10).launch("fetch", 9, 1, 5, 10).call("cudaEventRecord", 3).correlation();
  text.mark(2, 10, 10).launch("fetch", 9, 11, 15, 10);
  text.call("cudaStreamWaitEvent", 13).sync_record(7, 9, record).launch("use", 7, 14, 16, 1);
  EXPECT_EQ(outline(text.read(), 1), "record0@9 fetch@9 wait0@7 use@7");
}

TEST(TraceWaits, FreeingMemoryWaitsOnlyIfItDid) {
  TraceText text;
  text.launch("a", 7, 0, 5, 10).call("cudaFree", 2).call("cudaFree", 4, 12).launch("b", 7, 20, 25, 1);
  const Trace trace = text.read();
  EXPECT_EQ(outline(trace), "a@7 sync b@7 sync");
  EXPECT_EQ(trace.steps.size(), 1U);
}

TEST(TraceWaits, AGraphGetsTheEdgesThatItsTimesShow) {
  TraceText text;
  text.call("cudaGraphLaunch", 0, 30).kernel("fork", 7, 10, 10);
  text.kernel("left", 7, 21, 10).kernel("right", 21, 22, 30).kernel("join", 7, 53, 5);
  const Trace trace = text.call("cudaDeviceSynchronize", 31, 30).read();
  EXPECT_EQ(outline(trace), "graph fork@7 record0@7 left@7 wait0@21 right@21 record1@21 wait1@7 join@7 sync");
  EXPECT_EQ(trace.steps[0].calls[0].duration, 10us);
  EXPECT_EQ(std::ranges::count_if(trace.steps[0].calls, &TraceCall::in_graph), 8);
  EXPECT_EQ(trace.contents.graph_launches, 1U);
}

/// A run that could have happened, with records lost and in any order, as profilers write them.
class RandomRun {
 public:
  explicit RandomRun(std::uint64_t seed) : random_(seed, "run") {
    const bool has_marks = random_.below(2) == 0;
    for (int step = 0; step < 2; ++step) {  // so that none is dropped
      const double start = now_;
      for (int call = 0; call < 40; ++call) add_call();
      add_kernel(text.call("cudaLaunchKernel", now_));
      now_ += 2;
      if (has_marks) text.mark(step, start, now_ - start);
    }
    for (std::size_t index = text.events.size(); index > 1; --index) {
      std::swap(text.events[index - 1], text.events[random_.below(index)]);
    }
  }

  TraceText text;
  std::size_t kernels = 0;

 private:
  double upto(int most) { return static_cast<double>(random_.below(most + 1)); }

  void add_kernel(TraceText& after_call) {
    const std::size_t stream = random_.below(free_at_.size());
    const double start = std::max(now_, free_at_[stream]) + upto(2);
    const double duration = upto(20);
    after_call.kernel("k", static_cast<int>(stream), start, duration);
    free_at_[stream] = start + duration;
    ++kernels;
  }

  void add_call() {
    const int thread = static_cast<int>(random_.below(2));
    const int stream = static_cast<int>(random_.below(free_at_.size()));
    const std::uint64_t choice = random_.below(10);
    if (choice < 4) {
      add_kernel(text.call("cudaLaunchKernel", now_, upto(3), thread));
    } else if (choice == 4) {
      add_kernel(text.lose_call());
    } else if (choice == 5) {
      text.call("cudaGraphLaunch", now_, upto(3), thread);
      for (int node = 0; node < 3; ++node) add_kernel(text);
    } else if (choice == 6) {
      record_ = {text.call("cudaEventRecord", now_, 0, thread).correlation(), stream, free_at_[stream]};
    } else if (choice < 9) {
      text.call("cudaStreamWaitEvent", now_, 0, thread);
      if (choice == 7) text.sync_record(stream, record_.stream, record_.correlation);
      free_at_[stream] = std::max(free_at_[stream], record_.done_at);
    } else {
      const double wait = std::max(0.0, free_at_[stream] - now_);
      text.call("cudaStreamSynchronize", now_, wait, thread);
      now_ += wait;
    }
    now_ += upto(4);
  }

  struct Record {
    int correlation = -1;
    int stream = -1;
    double done_at = 0;
  };

  RandomStream random_;
  double now_ = 0;
  std::array<double, 4> free_at_{};
  Record record_;
};

TEST(TraceSteps, RandomRunsKeepEveryPromiseAndLoseNoKernel) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    const RandomRun run(seed);
    const Trace trace = run.text.read();
    std::size_t kernels = 0;
    for (const platform::TraceStep& step : trace.steps) kernels += step.operations.size();
    for (const auto& [reason, count] : trace.contents.unusable_events) kernels += count;
    ASSERT_EQ(kernels, run.kernels);
    ASSERT_FALSE(HasFailure());
  }
}

}  // namespace
}  // namespace gpuvp::tests
