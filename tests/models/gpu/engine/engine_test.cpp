#include <gtest/gtest.h>

#include "base/error.h"
#include "tests/models/gpu/engine/bench.h"
#include "tests/support/errors.h"

namespace gpuvp::tests {
namespace {

using namespace models;

double milliseconds(Time time) { return to_seconds(time) * 1e3; }

TEST(Occupancy, IsTheLeastThatAnyResourceAllows) {
  EXPECT_EQ(resident_blocks(h100(), {1, 32, 16}), 32);
  EXPECT_EQ(resident_blocks(h100(), {1, 256, 32}), 8);
  EXPECT_EQ(resident_blocks(h100(), {1, 128, 34}), 12);
  EXPECT_EQ(resident_blocks(h100(), {1, 384, 168}), 1);
  EXPECT_EQ(resident_blocks(h100(), {1, 128, 32, 76_KiB}), 2);
  EXPECT_EQ(resident_blocks(h100(), {1, 128, 32, 227_KiB}), 1);
  EXPECT_EQ(resident_blocks(h100(), {1, 128, 32, 228_KiB}), 0);
  EXPECT_EQ(resident_blocks(h100(), {1, 1024, 65}), 0);
}

TEST(KernelClasses, ComeFromNames) {
  EXPECT_EQ(classify_kernel("ampere_sgemm_128x64_nn"), KernelClass::matrix_product);
  EXPECT_EQ(classify_kernel("void at::native::vectorized_elementwise_kernel<4, Add>"), KernelClass::streaming);
  EXPECT_EQ(classify_kernel("void at::native::unrolled_elementwise_kernel<Copy>"), KernelClass::elementwise);
  EXPECT_EQ(classify_kernel("cunn_SoftMaxForward<4, float>"), KernelClass::reduction);
  EXPECT_EQ(classify_kernel("nvjet_sm90_hsh_64x8_64x16_2x1_v_bz_TNT"), KernelClass::streaming);
  EXPECT_EQ(classify_kernel("volta_scudnn_128x64_stridedB_interior_nn_v1"), KernelClass::matrix_product);
  EXPECT_EQ(classify_kernel("triton_poi_fused_add_native_layer_norm_3"), KernelClass::streaming);
  EXPECT_EQ(classify_kernel("_Z4blurPfS_"), KernelClass::other);
}

TEST(Descriptions, AreRefusedWithTheKeyThatCannotWork) {
  GpuDescription gpu = h100();
  gpu.pinned_to_host = {};
  EXPECT_TRUE(contains(message_of<InputError>([&] { check_description(gpu); }), "pinned_to_host must be more than"));
  gpu = h100();
  gpu.mig_profiles[3].starts.push_back(6);
  EXPECT_TRUE(contains(message_of<InputError>([&] { check_description(gpu); }), "3g.40gb cannot start at slot 6"));
}

TEST(Streams, StartAfterTheLaunchLatencyAndLeaveAGapBetweenKernels) {
  Bench bench;
  Tenant& tenant = bench.open({"a"});
  const auto& first = tenant.launch(arithmetic(10us));
  const auto& second = tenant.launch(arithmetic(10us));
  bench.finish();
  EXPECT_EQ(first.completed, h100().launch_latency + 10us);
  EXPECT_EQ(second.completed, first.completed + h100().kernel_gap + 10us);
}

TEST(Streams, RunSmallKernelsSideBySideUpToTheHardwareQueues) {
  const auto time_of = [](unsigned streams) {
    Bench bench;
    Tenant& tenant = bench.open({"a"});
    for (unsigned stream = 1; stream <= streams; ++stream) {
      tenant.create_stream(stream);
      for (int i = 0; i < 2; ++i) tenant.launch(arithmetic(10ms, 1), stream);
    }
    bench.finish();
    return milliseconds(bench.engine.now());
  };
  EXPECT_NEAR(time_of(8), 20, 0.1);
  EXPECT_NEAR(time_of(9), 30, 0.1);
}

TEST(Streams, OfHigherPriorityGetSmsAsBlocksEnd) {
  const auto urgent_end = [](int priority) {
    Bench bench;
    Tenant& tenant = bench.open({"a"});
    tenant.create_stream(1);
    tenant.create_stream(2, {priority});
    tenant.launch(arithmetic(10ms, 1320), 1);
    bench.engine.advance_to(2500us);
    const auto& urgent = tenant.launch(arithmetic(1ms), 2);
    bench.finish();
    EXPECT_NEAR(milliseconds(bench.engine.now()), 11, 0.1);
    return milliseconds(urgent.completed);
  };
  EXPECT_NEAR(urgent_end(-1), 4, 0.1);
  EXPECT_NEAR(urgent_end(0), 11, 0.1);
}

TEST(Streams, WaitAtAGateUntilTheHostOpensIt) {
  Bench bench;
  Tenant& tenant = bench.open({"a"});
  tenant.create_stream(1);
  const auto& gate = tenant.submit(GateOperation{}, 1);
  const auto& kernel = tenant.launch(arithmetic(1us), 1);
  bench.engine.destroy_stream(tenant.id, StreamId{1});
  bench.engine.advance_to(1ms);
  EXPECT_EQ(gate.ready, Time{});
  EXPECT_EQ(kernel.ready, never);
  bench.engine.open_gate(tenant.id, StreamId{1});
  bench.finish();
  EXPECT_EQ(kernel.ready, 1ms);
  EXPECT_EQ(kernel.calls, 2);
}

TEST(Streams, MayWaitForOneThatIsDestroyedAndWhoseIdIsUsedAgain) {
  Bench bench;
  Tenant& tenant = bench.open({"a"});
  for (const unsigned stream : {1, 2}) tenant.create_stream(stream);
  const auto& kernel = tenant.launch(arithmetic(1ms), 1);
  const auto& wait = tenant.submit(WaitOperation{StreamId{1}, 1}, 2);
  bench.engine.destroy_stream(tenant.id, StreamId{1});
  tenant.create_stream(1);
  tenant.submit(MarkerOperation{}, 1);
  bench.finish();
  EXPECT_EQ(wait.completed, kernel.completed);
}

TEST(Copies, OverlapKernelsAndSlowEachOtherAsMeasured) {
  Bench bench;
  Tenant& tenant = bench.open({"a"});
  for (const unsigned stream : {1, 2, 3}) tenant.create_stream(stream);
  const auto& alone = tenant.submit(CopyOperation{CopyDirection::to_device, 256_MiB}, 1);
  const auto& kernel = tenant.launch(arithmetic(5ms), 3);
  bench.finish();
  EXPECT_NEAR(milliseconds(alone.completed), 6.221, 0.02);
  EXPECT_NEAR(milliseconds(kernel.completed), 5, 0.01);

  tenant.submit(CopyOperation{CopyDirection::to_device, 256_MiB}, 1);
  tenant.submit(CopyOperation{CopyDirection::to_host, 256_MiB}, 2);
  bench.finish();
  EXPECT_NEAR(milliseconds(bench.engine.now() - alone.completed), 9.814, 0.3);
}

TEST(Copies, ToAPeerTakeItsOwnLinkIfThereIsOne) {
  for (const bool has_link : {false, true}) {
    GpuDescription gpu = h100();
    if (has_link) gpu.peer_link = {{200e9}, 2us};
    EventSink no_events;
    GpuEngine engine(gpu, {}, no_events, "GPU");
    Tenant tenant(engine, {"a"});
    for (const unsigned stream : {1, 2}) tenant.create_stream(stream);
    const auto& download = tenant.submit(CopyOperation{CopyDirection::to_host, {200'000'000}}, 1);
    const auto& to_peer = tenant.submit(CopyOperation{CopyDirection::to_peer, {200'000'000}}, 2);
    engine.advance_to(1s);
    EXPECT_NEAR(milliseconds(to_peer.completed), has_link ? 1 : 2 * milliseconds(download.completed), 0.02);
  }
}

TEST(OpenEndedKernels, HoldTheirSmsUntilTheyAreReleased) {
  Bench bench;
  Tenant& tenant = bench.open({"a"});
  for (const unsigned stream : {1, 2}) tenant.create_stream(stream);
  KernelCost waiting = arithmetic({}, 66);
  waiting.is_open_ended = true;
  const auto& collective = tenant.launch(waiting, 1);
  const auto& beside = tenant.launch(arithmetic(1ms), 2);
  bench.finish();
  EXPECT_NEAR(milliseconds(beside.completed), 2, 0.1);
  bench.engine.advance_to(5ms);
  EXPECT_EQ(collective.completed, never);
  bench.engine.release_kernel(tenant.id, StreamId{1});
  bench.finish();
  EXPECT_NEAR(milliseconds(collective.completed), 5, 0.001);
}

/// In microseconds: how much later than `first` the operation after it in its stream ends.
double lag_after(const Operation& first, const Operation& second) {
  Bench bench;
  Tenant& tenant = bench.open({"a"});
  const auto& earlier = tenant.submit(first);
  const auto& later = tenant.submit(second);
  bench.finish();
  return 1e3 * milliseconds(later.completed - earlier.completed);
}

TEST(Copies, LoseTimeWhereTheirStreamChangesEngine) {
  const CopyOperation down{CopyDirection::to_host, 4_KiB}, small_up{CopyDirection::to_device, 4_KiB};
  const FillOperation fill{4_KiB};
  EXPECT_NEAR(lag_after(fill, down) - lag_after(down, down), 3.9, 0.3);  // as on an H100
  EXPECT_EQ(lag_after(fill, small_up), lag_after(small_up, small_up));
}

TEST(Copies, InOneDirectionQueue) {
  Bench bench;
  for (const char* name : {"a", "b"})
    bench.open({name}).submit(CopyOperation{CopyDirection::to_host, 1_MiB, false, 1ms});
  bench.finish();
  const ContextStatistics second = bench.tenants[1].statistics();
  EXPECT_EQ(second.waiting_by_cause[static_cast<std::size_t>(WaitCause::copy_engine)], 1ms);
  EXPECT_EQ(second.waiting_behind.at("a"), 1ms);
  EXPECT_EQ(second.copied, 1_MiB);
}

TEST(Timeline, EndsUnfinishedSpansWhenAskedTo) {
  Bench bench;
  bench.open({"a"}).launch(arithmetic(1s));
  bench.engine.advance_to(1ms);
  bench.engine.flush_timeline();
  EXPECT_EQ(bench.timeline.tracks.at("a: stream 0").at(0).end, 1ms);
  EXPECT_EQ(bench.timeline.tracks.at("slices").at(0).name, "a");
}

/// Two tenants, each with a queue of `count` kernels.
struct Pair : Bench {
  Pair(const SharingOptions& options, const KernelCost& cost, int count, const SharingRequest& first = {"a"},
       const SharingRequest& second = {"b"})
      : Bench(options), a(open(first)), b(open(second)) {
    for (int i = 0; i < count; ++i) {
      a.launch(cost);
      b.launch(cost);
    }
  }

  Tenant& a;
  Tenant& b;
};

TEST(TimeSlice, HoldsAndSwitchesAsMeasured) {
  Pair pair({"time-slice"}, {.duration = 1s, .shape = {1, 1}}, 1);
  pair.engine.advance_to(100 * (2090us + 152us) + 100us);
  EXPECT_EQ(pair.engine.statistics().switches, 100);
  EXPECT_NEAR(milliseconds(pair.engine.statistics().switching), 100 * 0.152, 0.01);
  EXPECT_NEAR(milliseconds(pair.b.statistics().running), 50 * 2.09, 0.01);
  EXPECT_EQ(pair.b.statistics().waiting_behind.at("a"), pair.b.statistics().waiting);
}

TEST(TimeSlice, CostsMoreWhenItPreemptsBlocksThatFillTheCard) {
  Pair pair({"time-slice"}, arithmetic(1s), 1);
  pair.engine.advance_to(20ms);
  const auto& slices = pair.timeline.tracks.at("slices");
  EXPECT_EQ(slices[4].end - slices[4].start, 2030us);
  EXPECT_EQ(slices[5].end - slices[5].start, 249us);
}

TEST(TimeSlice, PassesOnWhenTheHolderRunsOutOfWork) {
  Pair pair({"time-slice"}, arithmetic(100us), 1);
  pair.finish();
  EXPECT_NEAR(milliseconds(pair.b.records[0].completed), 0.1 + 0.152 + 0.1, 0.03);
}

TEST(Fifo, RunsOneKernelAtATimeInOrderOfSubmissionWithNoSwitch) {
  Bench bench({"fifo"});
  Tenant& a = bench.open({"a"});
  Tenant& b = bench.open({"b"});
  for (Tenant* tenant : {&a, &a, &b, &a}) tenant->launch(arithmetic(1ms, 1));
  bench.finish();
  EXPECT_NEAR(milliseconds(b.records[0].completed), 3, 0.01);
  EXPECT_NEAR(milliseconds(a.records[2].completed), 4, 0.01);
  EXPECT_EQ(bench.engine.statistics().switches, 0);
}

TEST(Mutex, AlternatesKernelsAndPaysASwitchForEach) {
  Pair pair({"mutex"}, arithmetic(5ms), 4);
  pair.finish();
  EXPECT_EQ(pair.engine.statistics().switches, 7);
  EXPECT_NEAR(milliseconds(pair.b.records[0].completed), 10.152, 0.03);
}

TEST(Mutex, TimeSlicesThoseWithAPermit) {
  Pair pair({.policy = "mutex", .permits = 2}, arithmetic(10ms), 1);
  Tenant& third = pair.open({"c"});
  third.launch(arithmetic(1us));
  pair.finish();
  EXPECT_GT(pair.a.records[0].completed, 18ms);
  EXPECT_GT(third.records[0].completed, pair.a.records[0].completed);
}

TEST(Exclusive, KeepsOthersOutUntilTheHolderCloses) {
  Pair pair({"exclusive"}, arithmetic(1ms), 1);
  pair.engine.advance_to(50ms);
  pair.engine.close_context(pair.a.id);
  pair.finish();
  EXPECT_EQ(pair.b.records[0].completed, 51ms);
}

TEST(Priority, PreemptsAtOnce) {
  Bench bench({"priority"});
  const auto& batch = bench.open({"batch"}).launch(arithmetic(20ms));
  bench.engine.advance_to(1ms);
  const auto& urgent = bench.open({.tenant = "urgent", .priority = 1}).launch(arithmetic(5ms));
  bench.finish();
  EXPECT_EQ(urgent.completed, 1ms + 152us + 37us + 5ms);
  EXPECT_NEAR(milliseconds(batch.completed), 25.401, 0.03);
}

TEST(Weighted, SharesTimeByWeight) {
  Pair pair({"weighted"}, arithmetic(300us), 5000, {.tenant = "a", .weight = 3}, {"b"});
  pair.engine.advance_to(1s);
  EXPECT_NEAR(milliseconds(pair.a.statistics().running) / milliseconds(pair.b.statistics().running), 3, 0.05);
}

TEST(Weighted, GivesLittleCreditForIdleTime) {
  Bench bench({"weighted"});
  Tenant& early = bench.open({"early"});
  Tenant& late = bench.open({"late"});
  early.launch(arithmetic(10s));
  bench.engine.advance_to(1s);
  late.launch(arithmetic(10s));
  bench.engine.advance_to(1100ms);
  EXPECT_NEAR(milliseconds(late.statistics().running), 47, 4);
}

TEST(Edf, RunsWhatIsDueFirst) {
  Pair pair({"edf"}, arithmetic(5ms), 1);
  pair.engine.set_deadline(pair.a.id, 30ms);
  pair.engine.set_deadline(pair.b.id, 20ms);
  pair.finish();
  EXPECT_NEAR(milliseconds(pair.b.records[0].completed), 5, 0.01);
}

TEST(Edf, CountsAProgramsDeadlineFromEachBurstOfKernels) {
  Pair pair({"edf"}, arithmetic(5ms), 2, {"a"}, {.tenant = "b", .deadline = 1s});
  pair.finish();
  EXPECT_NEAR(milliseconds(pair.b.records[1].completed), 10, 0.01);
}

TEST(Mps, LetsAKernelInOnlyOnceThoseAheadHavePlacedTheirBlocks) {
  Bench bench({"mps"});
  bench.open({"large"}).launch(arithmetic(4ms, 512));
  const auto& small = bench.open({"small"}).launch(arithmetic(10us, 1));
  bench.finish();
  EXPECT_NEAR(milliseconds(small.completed), 3.01, 0.01);
  EXPECT_EQ(bench.tenants[1].statistics().waiting_behind.at("large"), 3ms);
}

TEST(Mps, HalfTheSmsCostArithmeticDoubleAndStreamingLittle) {
  const auto time_on_half = [](const KernelCost& cost) {
    Bench bench({"mps"});
    bench.open({"a", 0.5}).launch(cost);
    bench.finish();
    return milliseconds(bench.engine.now());
  };
  EXPECT_NEAR(time_on_half(arithmetic(10ms)), 20, 0.1);
  EXPECT_NEAR(time_on_half(streaming(10ms)), 10, 0.5);
}

TEST(GreenContexts, ShareTheMemorysBandwidth) {
  Pair pair({"green-context"}, streaming(10ms), 1, {"a", 0.5}, {"b", 0.5});
  pair.finish();
  EXPECT_NEAR(milliseconds(pair.a.records[0].completed), 20, 0.5);
  EXPECT_EQ(pair.b.statistics().waiting, Time{});
}

TEST(Mig, GivesEachItsOwnBandwidthWhateverTheOthersDo) {
  Pair pair({"mig"}, streaming(10ms), 1, {.tenant = "a", .mig = "3g.40gb"}, {.tenant = "b", .mig = "2g.20gb"});
  pair.finish();
  EXPECT_NEAR(milliseconds(pair.a.records[0].completed), 20, 0.5);
  EXPECT_NEAR(milliseconds(pair.b.records[0].completed), 40, 1);
}

std::string refusal(const char* policy, const std::vector<SharingRequest>& tenants,
                    const GpuDescription& gpu = h100()) {
  return message_of<InputError>([&] { check_sharing(gpu, {policy}, tenants); });
}

std::vector<SharingRequest> instances(std::initializer_list<const char*> profiles) {
  std::vector<SharingRequest> tenants;
  for (const char* profile : profiles) tenants.push_back({.tenant = "t", .mig = profile});
  return tenants;
}

TEST(MigLayouts, FollowThePlacementRules) {
  check_sharing(h100(), {"mig"}, instances({"3g.40gb", "4g.40gb"}));
  check_sharing(h100(), {"mig"}, instances({"1g.10gb", "1g.10gb", "2g.20gb", "3g.40gb"}));
  check_sharing(h100(), {"mig"}, instances({"1g.20gb", "1g.20gb", "1g.20gb", "1g.20gb"}));
  EXPECT_TRUE(contains(refusal("mig", instances({"4g.40gb", "4g.40gb"})),
                       "4g.40gb takes 4 of the slots and 64 SMs, and can start"));
  EXPECT_TRUE(contains(refusal("mig", instances({"3g.40gb", "3g.40gb", "1g.10gb"})), "do not fit on one h100"));
  EXPECT_TRUE(contains(refusal("mig", instances({"2g.20gb", "2g.20gb", "2g.20gb", "2g.20gb"})), "slot 0/2/4"));
  EXPECT_TRUE(contains(refusal("mig", instances({"3g.40g"})), "Did you mean \"3g.40gb\"?"));
  EXPECT_TRUE(contains(refusal("mig", instances({""}), platform::builtin_gpu("t4")), "the t4 has no MIG"));
}

TEST(Plans, DivideWhatIsLeftAmongTenantsThatAskForNothing) {
  EXPECT_EQ(plan_sharing(h100(), {"mig"}, instances({"", ""}))[1].mig, "3g.40gb");
  EXPECT_EQ(plan_sharing(h100(), {"mig"}, instances({"4g.40gb", "", ""}))[2].mig, "1g.20gb");
  const std::vector<SharingRequest> tenants{{"a", 0.5}, {"b"}, {"c"}};
  const SharingOptions green{"green-context"};
  const std::vector<SharingRequest> planned = plan_sharing(h100(), green, tenants);
  EXPECT_EQ(partition_of(h100(), green, planned[0]).sms, 64);
  EXPECT_EQ(partition_of(h100(), green, planned[2]).sms, 32);
}

TEST(Plans, AreRefusedWithTheReason) {
  EXPECT_TRUE(contains(refusal("mpss", {}), "Did you mean \"mps\"?"));
  EXPECT_TRUE(contains(refusal("green-context", {{"a", 0.7}, {"b", 0.5}}), "need 152 SMs (a 88, b 64)"));
  EXPECT_TRUE(contains(refusal("mps", {{"a", 1.5}}), "sm_share must be"));
  EXPECT_TRUE(contains(refusal("mps", {{.tenant = "a", .gpu_memory = 50_GiB}, {.tenant = "b", .gpu_memory = 40_GiB}}),
                       "does not fit"));
  EXPECT_TRUE(
      contains(refusal("mig", {{.tenant = "a", .mig = "1g.10gb", .gpu_memory = 10_GiB}}), "a 1g.10gb instance"));
}

TEST(Policies, SayWhichKeysTheyHeed) {
  EXPECT_TRUE(policy_uses({"mutex"}, "permits"));
  EXPECT_FALSE(policy_uses({"time-slice"}, "sm_share"));
}

}  // namespace
}  // namespace gpuvp::tests
