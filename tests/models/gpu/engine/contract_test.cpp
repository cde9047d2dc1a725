// What holds under every sharing policy, for any workload.

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "base/random.h"
#include "tests/models/gpu/engine/bench.h"

namespace gpuvp::tests {
namespace {

using namespace models;

constexpr unsigned streams_per_tenant = 11;  // more than there are hardware queues

KernelCost random_kernel(RandomStream& random) {
  return {.name = "kernel",
          .duration = Time{1 + random.below(std::uint64_t{10'000} << random.below(20))},
          .shape = {1 + random.below(1U << random.below(20)),
                    32U << random.below(6),
                    static_cast<std::uint32_t>(random.below(65)),
                    {random.below(4) == 0 ? random.below(200'000) : 0}},
          .kind = static_cast<KernelClass>(random.below(6))};
}

/// Random work from a few tenants, with what each operation has to come after.
class RandomRun {
 public:
  struct Operation {
    const Tenant::Record* record;
    std::vector<const Tenant::Record*> after;
    bool is_kernel;
  };

  RandomRun(std::string_view policy, std::uint64_t seed) : random_(seed, "contract"), options_{std::string(policy)} {
    options_.permits = 1 + random_.below(3);
    if (random_.below(2) == 0) options_.time_slice = 100us;
    bench.emplace(options_);
    std::vector<SharingRequest> requests(1 + random_.below(4));
    for (SharingRequest& request : requests) {
      request = {.tenant = "tenant " + std::to_string(&request - requests.data()),
                 .weight = 1.0 + static_cast<double>(random_.below(4)),
                 .priority = static_cast<int>(random_.below(3))};
      if (random_.below(2) == 0) request.deadline = 1ms * (1 + random_.below(9));
      if (random_.below(2) == 0) request.sm_share = policy == "mps" ? 0.01 + 0.99 * random_.fraction() : 0.2;
    }
    for (const SharingRequest& request : plan_sharing(h100(), options_, requests)) open(request);
  }

  /// With `closes_early`, the first tenant leaves in mid-run. `extra_stops` must change nothing.
  void run(bool closes_early, bool extra_stops = false) {
    GpuEngine& engine = bench->engine;
    for (int round = 0; round < 120; ++round) {
      const Time pause{random_.below(std::uint64_t{1'000'000} << random_.below(10))};
      if (extra_stops) engine.advance_to(engine.now() + pause / 3);
      engine.advance_to(engine.now() + pause - (extra_stops ? pause / 3 : Time{}));
      const std::size_t tenant = random_.below(states_.size());
      if (closes_early && round == 60) close(0);
      if (!states_[tenant].closed) submit(tenant);
    }
    for (std::size_t tenant = 0; tenant < states_.size(); ++tenant) {
      bench->finish();
      close(tenant);  // so that `exclusive` goes on to the next
    }
    bench->finish();
  }

  std::optional<Bench> bench;
  std::vector<std::vector<Operation>> operations;  ///< by tenant
  std::vector<Partition> partitions;

 private:
  struct State {
    std::vector<std::vector<const Tenant::Record*>> streams{streams_per_tenant};
    bool closed = false;
  };

  static bool is_blocking(unsigned stream) { return stream % 3 == 0; }

  void open(const SharingRequest& request) {
    Tenant& tenant = bench->open(request);
    for (unsigned stream = 1; stream < streams_per_tenant; ++stream) {
      tenant.create_stream(stream, {-static_cast<int>(random_.below(2)), is_blocking(stream)});
    }
    states_.emplace_back();
    operations.emplace_back();
    partitions.push_back(partition_of(h100(), options_, request));
  }

  void close(std::size_t tenant) {
    if (!std::exchange(states_[tenant].closed, true)) bench->engine.close_context(bench->tenants[tenant].id);
  }

  void submit(std::size_t index) {
    auto& streams = states_[index].streams;
    const auto stream = static_cast<unsigned>(random_.below(streams_per_tenant));
    Operation added{};
    for (unsigned other = 0; other < streams_per_tenant; ++other) {
      const bool ordered =
          other == stream || (stream == 0 && is_blocking(other)) || (other == 0 && is_blocking(stream));
      if (ordered && !streams[other].empty()) added.after.push_back(streams[other].back());
    }
    models::Operation operation = KernelOperation{};
    const std::uint64_t choice = random_.below(12);
    if (choice == 0) operation = MarkerOperation{};
    if (choice == 1) operation = FillOperation{{random_.below(1U << random_.below(26))}};
    if (choice == 2) operation = CopyOperation{static_cast<CopyDirection>(random_.below(3)), {random_.below(1 << 24)}};
    if (const auto other = static_cast<unsigned>(random_.below(streams_per_tenant)); choice == 3) {
      operation = WaitOperation{StreamId{other}, streams[other].size()};
      if (!streams[other].empty()) added.after.push_back(streams[other].back());
    }
    added.is_kernel = choice > 3;
    added.record = &bench->tenants[index].submit(operation, stream, random_kernel(random_));
    streams[stream].push_back(added.record);
    operations[index].push_back(added);
  }

  RandomStream random_;
  SharingOptions options_;
  std::vector<State> states_;
};

class EveryPolicy : public testing::TestWithParam<std::string_view> {
 protected:
  template <class Check>
  void for_random_runs(bool closes_early, Check check) {
    for (std::uint64_t seed = 0; seed < 40 && !HasFailure(); ++seed) {
      SCOPED_TRACE("seed " + std::to_string(seed));
      RandomRun run(GetParam(), seed);
      run.run(closes_early);
      check(run);
    }
  }
};

void expect_each_ran_once_in_order(const std::vector<RandomRun::Operation>& operations) {
  for (const RandomRun::Operation& operation : operations) {
    ASSERT_EQ(operation.record->calls, 2);
    for (const Tenant::Record* earlier : operation.after) EXPECT_GE(operation.record->ready, earlier->completed);
    if (!operation.is_kernel) continue;
    const Time rounding = operation.record->cost.duration / 1000 + 1ns;
    EXPECT_GE(operation.record->completed - operation.record->ready, operation.record->cost.duration - rounding);
  }
}

void expect_parts_add_up(const GpuStatistics& gpu) {
  EXPECT_EQ(gpu.busy + gpu.switching + gpu.idle, gpu.elapsed);
  EXPECT_GE(gpu.idle, Time{});
  EXPECT_LE(gpu.utilization, 1);
  EXPECT_LE(gpu.sm_occupancy, gpu.utilization);
  EXPECT_GE(gpu.fairness, 0.999 / static_cast<double>(gpu.contexts.size()));
  Time running{};
  for (const ContextStatistics& context : gpu.contexts) {
    EXPECT_EQ(context.running + context.copying + context.waiting + context.launching + context.idle, context.open);
    EXPECT_EQ(std::reduce(context.waiting_by_cause.begin(), context.waiting_by_cause.end()), context.waiting);
    Time behind{};
    for (const auto& [tenant, time] : context.waiting_behind) behind += time;
    EXPECT_EQ(behind, context.waiting);
    EXPECT_FALSE(context.waiting_behind.contains(context.tenant));
    EXPECT_LE(context.running, gpu.busy);
    running += context.running;
  }
  EXPECT_GE(running, gpu.busy);
}

TEST_P(EveryPolicy, RunsEachOperationOnceAfterItsDependencies) {
  for_random_runs(false, [](const RandomRun& run) {
    for (const auto& operations : run.operations) expect_each_ran_once_in_order(operations);
  });
}

TEST_P(EveryPolicy, LetsTheOthersFinishWhenATenantLeavesWithWorkInFlight) {
  for_random_runs(true, [](const RandomRun& run) {
    std::for_each(run.operations.begin() + 1, run.operations.end(), expect_each_ran_once_in_order);
    expect_parts_add_up(run.bench->engine.statistics());
  });
}

TEST_P(EveryPolicy, KeepsAccountsThatAddUp) {
  for_random_runs(false, [](const RandomRun& run) {
    const GpuStatistics gpu = run.bench->engine.statistics();
    expect_parts_add_up(gpu);
    for (std::size_t tenant = 0; tenant < run.operations.size(); ++tenant) {
      EXPECT_EQ(gpu.contexts[tenant].kernels,
                std::ranges::count_if(run.operations[tenant], &RandomRun::Operation::is_kernel));
    }
  });
}

TEST_P(EveryPolicy, PutsNoTwoSpansOverEachOther) {
  for_random_runs(true, [](const RandomRun& run) {
    for (const auto& [track, spans] : run.bench->timeline.tracks) {
      for (std::size_t i = 1; i < spans.size(); ++i) EXPECT_GE(spans[i].start, spans[i - 1].end) << track;
    }
  });
}

// The block scheduler asserts at every change, in all these runs, that the room held is within the card's and the
// context's. This looks from outside: no more work gets done than the SMs can do.
TEST_P(EveryPolicy, NeverOverCommitsTheSms) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    RandomStream random(seed, "commit");
    const SharingOptions options{std::string(GetParam())};
    const std::vector<SharingRequest> requests{{"a", 0.3}, {"b", 0.4}, {"c"}};
    Bench bench(options);
    Time all_work{};  // in SM time
    for (const SharingRequest& request : plan_sharing(h100(), options, requests)) {
      Tenant& tenant = bench.open(request);
      for (unsigned stream = 1; stream <= 4; ++stream) {
        tenant.create_stream(stream);
        const std::uint64_t blocks = 1 + random.below(600);
        tenant.launch(arithmetic(1ms * divide_up(blocks, 132), blocks), stream);
        all_work += 1ms * blocks;
      }
    }
    for (const Tenant& tenant : bench.tenants) {
      bench.finish();
      bench.engine.close_context(tenant.id);
    }
    // The last blocks of a kernel end a little early.
    EXPECT_GE(bench.engine.statistics().busy * 132, all_work * 9 / 10);
  }
}

TEST_P(EveryPolicy, DoesNotDependOnHowTimeIsAdvanced) {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    RandomRun plain(GetParam(), seed), stopped(GetParam(), seed);
    plain.run(false);
    stopped.run(false, true);
    for (std::size_t tenant = 0; tenant < plain.operations.size(); ++tenant) {
      for (std::size_t i = 0; i < plain.operations[tenant].size(); ++i) {
        ASSERT_EQ(plain.operations[tenant][i].record->completed, stopped.operations[tenant][i].record->completed);
      }
    }
  }
}

TEST_P(EveryPolicy, GivesAKernelThatIsAloneExactlyItsCost) {
  RandomStream random(1, "alone");
  Bench bench({std::string(GetParam())});
  Tenant& tenant = bench.open({"alone"});
  for (int i = 0; i < 500; ++i) tenant.launch(random_kernel(random));
  bench.finish();
  const auto& spans = bench.timeline.tracks.at("alone: stream 0");
  ASSERT_EQ(spans.size(), 500);
  for (std::size_t i = 0; i < spans.size(); ++i)
    EXPECT_EQ(spans[i].end - spans[i].start, tenant.records[i].cost.duration);
  EXPECT_EQ(tenant.statistics().waiting, Time{});
  EXPECT_EQ(bench.engine.statistics().switches, 0);
}

TEST_P(EveryPolicy, TakesNoMoreEventsForMoreBlocks) {
  const auto events_with = [&](std::uint64_t blocks) {
    Bench bench({std::string(GetParam())});
    for (const char* name : {"a", "b"}) bench.open({name}).launch(arithmetic(1ms, blocks));
    int events = 0;
    for (; bench.engine.next_event() != never; ++events) bench.engine.advance_to(bench.engine.next_event());
    return events;
  };
  EXPECT_LT(events_with(1'000'000'007), 25);
}

TEST(Mig, KeepsAnInstancesKernelsAsTheyAreWhateverItsNeighboursRun) {
  const auto end_beside = [](std::uint64_t seed, int neighbours) {
    Bench bench({"mig"});
    for (int index = 0; index <= neighbours; ++index) {
      RandomStream random(seed + index, "instance");
      Tenant& tenant = bench.open({.tenant = std::to_string(index), .mig = index == 2 ? "3g.40gb" : "2g.20gb"});
      for (unsigned stream = 1; stream <= 6; ++stream) {
        tenant.create_stream(stream);
        for (int i = 0; i < (index == 0 ? 1 : 5); ++i) tenant.launch(random_kernel(random), stream);
      }
    }
    bench.finish();
    return to_seconds(std::ranges::max(bench.tenants[0].records, {}, &Tenant::Record::completed).completed);
  };
  for (std::uint64_t seed = 0; seed < 40; ++seed)
    EXPECT_NEAR(end_beside(seed, 2) / end_beside(seed, 0), 1, 0.001) << seed;
}

INSTANTIATE_TEST_SUITE_P(Sharing, EveryPolicy, testing::ValuesIn(sharing_policy_names()), [](const auto& policy) {
  std::string name(policy.param);
  std::ranges::replace(name, '-', '_');
  return name;
});

}  // namespace
}  // namespace gpuvp::tests
