#include "platform/traces/player/player.h"

#include <gtest/gtest.h>

#include "platform/scenario/gpu_description.h"
#include "platform/traces/player/other_cards.h"
#include "platform/traces/player/step_time.h"
#include "tests/models/gpu/engine/bench.h"
#include "tests/support/paths.h"

namespace gpuvp::tests {
namespace {

using namespace platform;
using Call = TraceCall::Kind;

double milliseconds(Time time) { return to_seconds(time) * 1e3; }

/// One step, on two streams of one GPU.
struct Sketch {
  Sketch& kernel(Time call, Time start, Time duration, std::uint32_t stream = 0, std::uint32_t thread = 0) {
    step.calls.push_back({call, 5us, thread, stream, static_cast<std::uint32_t>(step.operations.size())});
    step.operations.push_back(
        {.start = start, .duration = duration, .stream = stream, .grid = {13200, 1, 1}, .block = {1024, 1, 1}});
    return *this;
  }
  Sketch& call(Call kind, Time start, Time end, std::uint32_t stream = 0) {
    step.calls.push_back({.start = start, .duration = end - start, .stream = stream, .kind = kind});
    return *this;
  }
  Replay replay(Time duration) {
    step.duration = duration;
    return make_replay(std::make_shared<Trace>(Trace{{{}}, {{}, {}}, {"kernel"}, 2, {step}}), h100());
  }

  TraceStep step{.events = 1};
};

/// A GPU that is done at once.
struct InstantPort : PlayerPort {
  void submit(Time time, std::uint32_t /*stream*/, std::uint32_t /*operation*/) override {
    submissions.push_back(time);
  }
  void stream_wait(Time, std::uint32_t, std::uint32_t, std::uint64_t) override {}
  void set_deadline(Time /*time*/, Time due) override { deadlines.push_back(due); }

  PlayerResults play(const Replay& replay, const PlayerOptions& options, Time end, Time burst = 1h) {
    Player player(replay, options, RandomStream(1, "test"), {});
    for (Time now{}; now < end;) {
      const Player::Next next = player.play(now, now + burst, *this);
      if (const auto* work = std::get_if<Player::Work>(&next)) now += work->time;
      if (const auto* sleep = std::get_if<Player::Sleep>(&next)) now = sleep->until;
      if (std::holds_alternative<Player::Done>(next)) break;
    }
    return player.results(end);
  }

  std::vector<Time> submissions, deadlines;
};

Replay host_work_of(Time time) { return Sketch().kernel(0us, 8us, 1us).replay(time); }

Time recorded_step_time(const Trace& trace) {
  Time total{};
  for (const TraceStep& step : trace.steps) total += step.duration;
  return total / static_cast<std::int64_t>(trace.steps.size());
}

TEST(Replay, OfEveryRealTraceTakesAsLongAsItsRecording) {
  for (const char* name : {"traces/resnet18_batch1", "traces/vgg16_paced", "more/traces/two_streams",
                           "more/traces/resnet34_graph", "more/traces/lstm_training", "more/traces/bert_paced"}) {
    const auto trace =
        std::make_shared<Trace>(read_trace(source_path("reference/h100") / (std::string(name) + ".json.gz")));
    const Time replayed = step_time_alone(make_replay(trace, h100()), h100());
    EXPECT_NEAR(milliseconds(replayed) / milliseconds(recorded_step_time(*trace)), 1, 0.02) << name;
  }
}

TEST(Replay, WaitsAsLongAsTheGpuNowTakes) {
  Replay replay = Sketch().kernel(1ms, 1008us, 4ms).call(Call::synchronize_device, 1010us, 5010us).replay(6ms);
  replay.operations[0].duration = 1ms;
  EXPECT_NEAR(milliseconds(step_time_alone(replay, h100())), 3, 0.01);
}

TEST(Replay, KeepsWaitsBetweenStreams) {
  Sketch sketch;
  sketch.kernel(0us, 8us, 1ms).call(Call::record_event, 10us, 11us).call(Call::wait_event, 12us, 13us, 1);
  sketch.kernel(14us, 1010us, 1ms, 1).step.operations[0].grid = {1, 1, 1};
  EXPECT_NEAR(milliseconds(step_time_alone(sketch.replay(20us), h100())), 2.01, 0.01);
}

TEST(Replay, LetsOtherThreadsGoOnDuringAWait) {
  Sketch sketch;
  sketch.kernel(0us, 8us, 5ms).call(Call::synchronize_stream, 10us, 5010us).kernel(3ms, 3008us, 1ms, 1, 1);
  for (TraceOperation& operation : sketch.step.operations) operation.grid = {1, 1, 1};
  EXPECT_NEAR(milliseconds(step_time_alone(sketch.replay(5010us), h100())), 5.01, 0.02);
}

TEST(Replay, DoesNotCountTwiceWhatOverlappingKernelsCostEachOther) {
  const Replay replay = Sketch().kernel(0us, 8us, 2ms).kernel(5us, 8us, 3ms, 1).replay(10us);
  EXPECT_EQ(replay.operations[0].duration, 1ms);
  EXPECT_EQ(replay.operations[1].duration, 2ms);
}

TEST(StepTime, ScalesTheHostsWorkWhereThatShows) {
  for (const Time target : {5ms, 30ms}) {
    Replay replay = Sketch().kernel(6ms, 6008us, 4ms).call(Call::synchronize_device, 6010us, 10010us).replay(10010us);
    EXPECT_NEAR(milliseconds(fit_step_time(replay, h100(), target)), milliseconds(target), 0.02);
    EXPECT_NEAR(milliseconds(step_time_alone(replay, h100())), milliseconds(target), 0.02);
    EXPECT_EQ(replay.cost_of_kernel(0, 1).duration, 4ms);
  }
}

TEST(StepTime, PutsASlowerGpuBoundStepDownToThrottlingThatEasesWithTheDuty) {
  Replay replay = Sketch().kernel(0us, 8us, 10ms).call(Call::synchronize_device, 10us, 10010us).replay(10020us);
  fit_step_time(replay, h100(), 11520us);
  EXPECT_NEAR(milliseconds(replay.cost_of_kernel(0, 1).duration), 11.5, 0.02);
  EXPECT_EQ(replay.cost_of_kernel(0, 0.5).duration, 10ms);
}

TEST(Player, MakesEachCallAtTheSameTimeWhateverItsBursts) {
  Sketch sketch;
  for (int i = 0; i < 50; ++i) sketch.kernel(i * 37us, i * 37us + 8us, 1us);
  const Replay replay = sketch.replay(2ms);
  InstantPort whole, in_pieces;
  whole.play(replay, {.steps = 3}, 1s);
  in_pieces.play(replay, {.steps = 3}, 1s, 50us);
  EXPECT_EQ(whole.submissions.size(), 150);
  EXPECT_EQ(whole.submissions, in_pieces.submissions);
}

TEST(Player, QueuesRequestsThatComeFasterThanItsSteps) {
  InstantPort port;
  const PlayerResults results = port.play(host_work_of(2ms), {.period = 1ms, .deadline = 4500us}, 20100us);
  EXPECT_EQ(results.steps.count(), 10);
  EXPECT_EQ(results.steps.mean(), 2ms);
  EXPECT_EQ(results.latency.percentile(1), 11ms);
  EXPECT_EQ(port.deadlines[3], 7500us);
  EXPECT_EQ(results.missed_deadlines, 7 + 6);  // late, and overdue in the queue
}

TEST(Player, HasTheLatencyThatQueueingTheoryGivesForPoissonArrivals) {
  const PlayerResults results = InstantPort().play(host_work_of(1ms), {.arrivals = Frequency{500}}, 40s);
  EXPECT_NEAR(static_cast<double>(results.steps.count()), 20'000, 500);
  EXPECT_NEAR(milliseconds(results.latency.mean()), 1.5, 0.05);
}

TEST(OtherCards, AreKnownByNameOrElseByGeneration) {
  const std::vector<models::GpuDescription> known{builtin_gpu("a100"), builtin_gpu("l4"), h100()};
  const auto identify = [&](const TraceGpu& gpu) { return identify_card(gpu, known, h100()); };
  EXPECT_TRUE(runs_alike(identify({"NVIDIA A100-PG509-200", 108}).description, known[0]));
  EXPECT_FALSE(runs_alike(identify({"NVIDIA H100 PCIe", 114}).description, h100()));
  const RecordingCard l40 = identify({"NVIDIA L40S", 142, {}, 8, 9});
  EXPECT_EQ(l40.match, RecordingCard::Match::similar);
  EXPECT_NEAR(l40.description.fp32_teraflops, 30.3 * 142 / 58, 0.01);
  EXPECT_EQ(identify({}).match, RecordingCard::Match::none);
}

TEST(OtherCards, ScaleEachKernelByWhatBoundsIt) {
  const auto ratio_on_a100 = [](const char* name, std::uint32_t blocks) {
    TraceStep step = Sketch().kernel(0us, 8us, 100ms).step;
    step.operations[0].grid[0] = blocks;
    Replay replay = make_replay(std::make_shared<Trace>(Trace{{{}}, {{}}, {name}, 1, {step}}), h100());
    scale_to_card(replay, 0, h100(), builtin_gpu("a100"));
    return milliseconds(replay.operations[0].duration) / 100;
  };
  EXPECT_NEAR(ratio_on_a100("vectorized_elementwise_kernel", 100'000), 3352.0 / 2039, 0.01);
  EXPECT_NEAR(ratio_on_a100("sgemm", 100'000), 0.85 * 66.9 / 19.5 + 0.15 * 3352 / 2039, 0.01);
  EXPECT_EQ(ratio_on_a100("ncclKernel_AllReduce", 16), 1);
  EXPECT_NEAR(ratio_on_a100("tiny", 1), 1980.0 / 1410, 0.01);
}

}  // namespace
}  // namespace gpuvp::tests
