#include <gtest/gtest.h>

#include <deque>

#include "base/random.h"
#include "tests/models/gpu/device/bench.h"
#include "tests/support/errors.h"

namespace gpuvp::tests {
namespace {

using abi::Status;
using models::systemc_now;

constexpr std::uint64_t buffer = 0x60'0000'0000;

TEST(GpuDevice, IdentifiesItselfAndRefusesBadAccesses) {
  Bench bench;
  EXPECT_EQ(bench.read(abi::GlobalRegister::identity), abi::gpuvp_identity);
  EXPECT_EQ(bench.read(abi::GlobalRegister::version), 1);
  std::uint64_t word = 0;
  std::uint32_t half = 0;
  EXPECT_EQ(bench.access(tlm::TLM_WRITE_COMMAND, 0, Bench::bytes_of(word)), tlm::TLM_COMMAND_ERROR_RESPONSE);
  EXPECT_EQ(bench.access(tlm::TLM_READ_COMMAND, 0, Bench::bytes_of(half)), tlm::TLM_BURST_ERROR_RESPONSE);
  for (const std::uint64_t address : {4UL, 0x20UL, 0x100UL, abi::page_size, abi::register_window_size}) {
    EXPECT_EQ(bench.access(tlm::TLM_READ_COMMAND, address, Bench::bytes_of(word)), tlm::TLM_ADDRESS_ERROR_RESPONSE);
  }
}

TEST(PcieLink, ReadsTakeARoundTripAndWritesArePosted) {
  Bench bench;
  const Time sending = bench.gpu.pinned_to_device.time_of({8});
  bench.read(abi::GlobalRegister::identity);
  EXPECT_EQ(models::from_systemc(bench.last_delay), 2 * bench.gpu.pcie_latency + sending);
  bench.write(abi::GlobalRegister::interrupt_acknowledge, 0);
  EXPECT_EQ(models::from_systemc(bench.last_delay), sending);
}

TEST(GpuDevice, ShowsAKernelsOutputAndProgressOnlyWhenItCompletes) {
  Bench bench;
  Tenant tenant(bench);
  tenant.find_kernel();
  tenant.kernel = [](FakeBackend&, const bridge::Launch& launch) {
    EXPECT_EQ(launch.grid, (bridge::Dim3{32, 2}));
    EXPECT_EQ(launch.arguments.size(), 4);
    return bridge::LaunchResult{bridge::MeasuredTime{100us}, "hello"};
  };
  tenant.launch();
  const Time expected = systemc_now() + bench.gpu.pcie_latency + bench.gpu.launch_latency + 100us;
  bench.run_for(99us);
  EXPECT_EQ(tenant.completed(), 0);
  EXPECT_EQ(tenant.printed, "");
  bench.run();
  EXPECT_EQ(tenant.completed(), 1);
  EXPECT_EQ(tenant.printed, "hello");
  EXPECT_NEAR(to_seconds(systemc_now()), to_seconds(expected), 1e-9);
  EXPECT_FALSE(bench.interrupt.read());
}

TEST(GpuDevice, InterruptsWhileEnabledUntilAcknowledged) {
  Bench bench;
  Tenant tenant(bench);
  bench.write(abi::ContextRegister::interrupt_enable, 1, tenant.page);
  tenant.send(abi::Record{});
  bench.run();
  EXPECT_TRUE(bench.interrupt.read());
  EXPECT_EQ(bench.read(abi::GlobalRegister::interrupt_status), abi::progress_interrupt);
  bench.write(abi::GlobalRegister::interrupt_acknowledge, abi::progress_interrupt);
  bench.run();
  EXPECT_FALSE(bench.interrupt.read());
}

TEST(GpuDevice, MovesBytesInRowsAndFromAPayload) {
  Bench bench;
  Tenant tenant(bench);
  ASSERT_EQ(tenant.request(abi::Map{.range = {buffer, 1024}}), Status::done);
  const std::uint64_t host = bench.allocate(300);
  std::memcpy(&bench.memory[host + 60], "abcdefgh", 8);
  tenant.send(abi::Fill{.value = '.', .to = buffer, .width = 16});
  tenant.send(abi::Copy{.to = buffer, .from = host + 60, .width = 3, .height = 2, .to_pitch = 4, .from_pitch = 5});
  tenant.send(abi::Copy{.to = buffer + 8, .width = 2}, "XY");
  tenant.send(abi::Copy{.direction = abi::Direction::on_device, .to = buffer + 11, .from = buffer, .width = 2});
  tenant.send(abi::Copy{.direction = abi::Direction::to_host, .to = host + 120, .from = buffer, .width = 14});
  bench.run();
  EXPECT_STREQ(&bench.at<char>(host + 120), "abc.fgh.XY.ab.");
}

TEST(GpuDevice, HoldsStreamsAtWaitsAndGates) {
  Bench bench;
  Tenant tenant(bench);
  const std::uint64_t gated = tenant.create_stream(1), waiting = tenant.create_stream(2), time = bench.allocate(8);
  tenant.send(abi::Gate{.stream = 1});
  tenant.send(abi::Wait{.stream = 2, .other = 1, .count = 1});
  tenant.send(abi::Record{.stream = 2, .timestamp = time});
  bench.run();
  EXPECT_EQ(bench.at(gated) + bench.at(waiting), 0);

  tenant.send(abi::HoldUntil{.time = Time(5ms).count()});
  tenant.send(abi::OpenGate{.stream = 1});
  bench.run();
  EXPECT_EQ(bench.at(waiting), 2);
  EXPECT_EQ(Time(bench.at(time)), 5ms + bench.gpu.pcie_latency);
}

TEST(GpuDevice, LetsCostsBeReplacedAndAddsThemUp) {
  Bench bench;
  Tenant tenant(bench);
  tenant.find_kernel();
  tenant.create_stream(7);
  tenant.review = [](const models::KernelKey& key, models::KernelCost& cost) {
    if (key.stream == 7 && key.index == 1 && key.name == "blur<3>") cost.duration = 1ms;
  };
  for (int i = 0; i < 3; ++i) tenant.launch(7);
  bench.run();
  const models::KernelTotal total = tenant.executor.kernel_totals().at("blur<3>");
  EXPECT_EQ(total.launches, 3);
  EXPECT_EQ(total.time_alone, 1200us);
  EXPECT_EQ(total.source, models::CostSource::measured);
  EXPECT_EQ(bench.device.finish().busy, 1200us);
}

TEST(GpuDevice, MergesWhatKernelsChangedInMirroredMemoryWhenEachCompletes) {
  Bench bench;
  Tenant tenant(bench);
  tenant.find_kernel();
  const std::uint64_t host = bench.allocate(8);
  std::memcpy(&bench.memory[host], "aaaa", 4);
  ASSERT_EQ(tenant.request(abi::Map{.range = {buffer, 4}, .host = host}), Status::done);
  tenant.kernel = [](FakeBackend& backend, const bridge::Launch& launch) {
    const int index = static_cast<int>(launch.arguments[0]) - '0';
    backend.at(buffer + index, 1)[0] ^= std::byte{'a' ^ 'A'};
    return Tenant::taking(index == 0 ? 900us : 100us);
  };
  tenant.create_stream(1);
  tenant.create_stream(2);
  tenant.launch(1, "0...");
  tenant.launch(2, "1...");
  bench.run_for(500us);
  bench.at<char>(host + 3) = 'z';
  EXPECT_STREQ(&bench.at<char>(host), "aAaz");
  bench.run();
  EXPECT_STREQ(&bench.at<char>(host), "AAaz");
}

Bytes free_memory(Bench& bench, Tenant& tenant) {
  EXPECT_EQ(tenant.request(abi::QueryMemory{}), Status::done);
  return {bench.at<abi::QueryMemory::Answer>(tenant.answer).free};
}

TEST(GpuMemory, IsTakenInGranulesUpToTheLimit) {
  Bench bench;
  Tenant tenant(bench, {.memory_limit = bench.gpu.context_memory + 10_MiB});
  const Bytes at_first = free_memory(bench, tenant);
  EXPECT_EQ(tenant.request(abi::Map{.range = {buffer, 1}}), Status::done);
  EXPECT_EQ(tenant.request(abi::Map{.range = {buffer + 256, 1 << 20}}), Status::done);
  EXPECT_EQ(at_first - free_memory(bench, tenant), 2_MiB);
  EXPECT_EQ(tenant.request(abi::Map{.range = {2 * buffer, (6 << 20) + 1}}), Status::done);
  EXPECT_EQ(tenant.request(abi::Map{.range = {2 * buffer + (8 << 20), 1 << 20}}), Status::out_of_memory);
  EXPECT_EQ(tenant.request(abi::Unmap{.address = 2 * buffer}), Status::done);
  EXPECT_EQ(at_first - free_memory(bench, tenant), 2_MiB);

  EXPECT_EQ(tenant.request(abi::Map{.range = {buffer + 512, 8}}), Status::invalid);
  EXPECT_EQ(tenant.request(abi::Map{.range = {4096, 8}}), Status::invalid);
  EXPECT_EQ(tenant.request(abi::Unmap{.address = 2 * buffer}), Status::not_found);
}

TEST(GpuMemory, IsSharedByTenantsAndComesBackWhenOneLeaves) {
  Bench bench;
  Tenant small(bench), large(bench, {.sharing = {.gpu_memory = 78_GiB}});
  EXPECT_LT(free_memory(bench, small), 1_GiB);
  EXPECT_FALSE(bench.device.open_context({.sharing = {.gpu_memory = 2_GiB}}, small, small.executor));
  bench.device.close_context(large.page);
  EXPECT_GT(free_memory(bench, small), 78_GiB);
}

TEST(GpuMemory, OfAMigInstanceIsItsOwn) {
  Bench bench({.policy = "mig"});
  Tenant tenant(bench, {.sharing = {.mig = "1g.10gb"}});
  ASSERT_EQ(tenant.request(abi::QueryProperties{}), Status::done);
  EXPECT_EQ(bench.at<abi::QueryProperties::Answer>(tenant.answer).sms, 16);
  EXPECT_EQ(bench.at<abi::QueryProperties::Answer>(tenant.answer).memory, (9984_MiB).count);
}

TEST(GpuFault, OfAKernelComesAtItsEndAndSparesOtherTenants) {
  Bench bench({.policy = "mps"});
  Tenant faulty(bench), other(bench);
  faulty.find_kernel();
  other.find_kernel();
  faulty.kernel = [](FakeBackend&, const bridge::Launch&) {
    return bridge::LaunchResult{
        .cost = bridge::MeasuredTime{50us},
        .fault = {{bridge::KernelFault::Kind::illegal_address, "thread 3 read 4 bytes at 0x0"}}};
  };
  const std::uint64_t idle_stream = faulty.create_stream(1);
  faulty.launch();
  faulty.launch();
  other.launch();
  bench.run_for(40us);
  EXPECT_EQ(faulty.fault(), abi::Fault::none);
  bench.run();
  EXPECT_EQ(faulty.fault(), abi::Fault::illegal_address);
  EXPECT_EQ(faulty.heard, "kernel blur<3><<<(32,2),64>>>, thread 3 read 4 bytes at 0x0");
  EXPECT_EQ(faulty.completed(), abi::failed_progress);
  EXPECT_EQ(bench.at(idle_stream), abi::failed_progress);
  EXPECT_EQ(faulty.request(abi::QueryMemory{}), Status::context_failed);
  EXPECT_EQ(other.completed(), 1);
}

TEST(GpuFault, OfTheBackEndEndsItsTenant) {
  Bench bench;
  Tenant refused(bench), lost(bench);
  refused.load({0, 0});
  EXPECT_EQ(refused.heard, "ended: it has no PTX");
  lost.find_kernel();
  lost.kernel = [](FakeBackend&, const bridge::Launch&) -> bridge::LaunchResult { throw UnavailableError("killed"); };
  lost.launch();
  bench.run();
  EXPECT_EQ(lost.heard, "ended: killed");
}

TEST(GpuFault, NamesEachKindOfBadCommand) {
  Bench bench;
  std::deque<Tenant> tenants;
  const auto complaint = [&](auto command, std::string_view payload = {}) {
    Tenant& tenant = tenants.emplace_back(bench);
    tenant.find_kernel();
    tenant.request(abi::Map{.range = {buffer, 8}});
    tenant.send(command, payload);
    bench.run();
    EXPECT_EQ(tenant.completed(), abi::failed_progress);
    return tenant.heard;
  };
  EXPECT_TRUE(contains(complaint(abi::Gate{{abi::Opcode{0x99}, 16}}), "no opcode 0x99"));
  EXPECT_TRUE(contains(complaint(abi::Gate{{abi::Opcode::gate, 64}}), "claims 64 bytes"));
  EXPECT_TRUE(contains(complaint(abi::Gate{{abi::Opcode::copy, 16}}), "shorter than"));
  EXPECT_TRUE(contains(complaint(abi::Record{.stream = 5}), "no stream 5"));
  EXPECT_TRUE(contains(complaint(abi::CreateStream{}), "exists already"));
  EXPECT_TRUE(contains(complaint(abi::DestroyStream{}), "cannot be destroyed"));
  EXPECT_TRUE(contains(complaint(abi::OpenGate{}), "no gate"));
  EXPECT_TRUE(contains(complaint(abi::Wait{.count = 1}), "has not been given"));
  EXPECT_TRUE(contains(complaint(abi::Launch{.kernel = 1}), "never looked up"));
  EXPECT_TRUE(contains(complaint(abi::Launch{}), "lacks arguments"));
  EXPECT_TRUE(contains(complaint(abi::Launch{.block = {2048}}, "four"), "does not fit"));
  EXPECT_TRUE(contains(complaint(abi::Fill{.width = 2, .height = 2}), "rows overlap"));
  EXPECT_TRUE(contains(complaint(abi::Fill{.width = 6, .element_size = 4}), "whole elements"));
  EXPECT_TRUE(contains(complaint(abi::Fill{.to = buffer, .width = 9}), "not mapped"));
  EXPECT_EQ(tenants.back().fault(), abi::Fault::launch_failure);  // the real card running out looks the same
  EXPECT_TRUE(contains(complaint(abi::Copy{.to = buffer, .from = 1 << 30, .width = 8}), "could not read host memory"));
  EXPECT_TRUE(contains(complaint(abi::Record{.timestamp = 8}), "could not write host memory at 0x8"));
}

TEST(GpuFault, RandomCommandsHarmNobodyElse) {
  Bench bench({.policy = "mps"});
  Tenant bystander(bench);
  bystander.find_kernel();
  RandomStream random(1, "commands");
  // Small numbers and edges get further than noise does. None is an address that the bystander uses.
  const std::uint64_t words[] = {0,          0,      0,         1,         1, 2, 1ULL << 32, 0x1'0000'0001,
                                 1000 << 10, buffer, INT64_MAX, UINT64_MAX};
  for (int round = 1; round <= 300; ++round) {
    Tenant tenant(bench);
    tenant.find_kernel();
    for (int i = 0; i < 6; ++i) {
      std::uint64_t command[10];
      for (std::uint64_t& word : command) word = words[random.below(std::size(words))];
      const std::uint64_t size = 8 * (5 + random.below(6)), opcode = random.below(3) * 0x20 + random.below(9);
      if (opcode == static_cast<std::uint64_t>(abi::Opcode::hold_until)) continue;
      command[0] = size << 32 | opcode;
      tenant.send_bytes(Bench::bytes_of(command).first(size));
    }
    bystander.launch();
    bench.run_for(1ms);
    bench.device.close_context(tenant.page);
    bench.run();
    ASSERT_EQ(bystander.completed(), round);
  }
}

TEST(GpuDevice, PausesTheSimulationWhenABackEndIsInterrupted) {
  Bench bench;
  Tenant tenant(bench);
  tenant.find_kernel();
  tenant.kernel = [](FakeBackend&, const bridge::Launch&) -> bridge::LaunchResult { throw Interrupted(); };
  tenant.launch();
  bench.run_for(1s);
  EXPECT_TRUE(bench.device.interrupted());
  EXPECT_LT(systemc_now(), 1ms);
  EXPECT_EQ(bench.device.finish().contexts.at(0).kernels, 0);
}

TEST(GpuDevice, WorksWithAMemoryThatWaits) {
  Bench bench;
  Tenant tenant(bench), leaving(bench);
  tenant.find_kernel();
  bench.memory_waits = 30us;
  for (int i = 0; i < 3; ++i) tenant.launch();
  leaving.send(abi::Record{});
  sc_core::sc_spawn([&] {
    sc_core::wait(models::to_systemc(10us));
    bench.device.close_context(leaving.page);
  });
  bench.run();
  EXPECT_EQ(tenant.completed(), 3);
}

}  // namespace
}  // namespace gpuvp::tests
