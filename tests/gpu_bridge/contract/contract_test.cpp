#include <numeric>
#include <thread>

#include "tests/gpu_bridge/contract/backend_fixture.h"
#include "tests/gpu_bridge/contract/kernels.h"
#include "tests/support/paths.h"

namespace gpuvp::tests {
namespace {

using Words = std::vector<std::uint32_t>;
using enum KernelFault::Kind;

// Memory.

TEST_P(BackendContract, NewMemoryIsZeroEvenWhereOldMemoryWas) {
  backend->map(buffer + 256, {256});  // keeps the page in use
  write(buffer + 256, Words{9});
  for (int round = 0; round < 2; ++round) {
    backend->map(buffer, {100});
    EXPECT_EQ(read(buffer, 25), Words(25, 0));
    backend->fill(buffer, std::byte{0xFF}, {100});
    backend->unmap(buffer);
  }
  EXPECT_EQ(read(buffer + 256, 1), Words{9});
}

TEST_P(BackendContract, CopiesAndFillsTouchOnlyTheirBytes) {
  const DeviceAddress second = buffer + (1_GiB).count;
  backend->map(buffer, {8});
  backend->map(second, {8});
  write<std::uint8_t>(buffer + 1, {1, 2, 3});
  backend->fill(second + 1, std::byte{7}, {6});
  backend->copy(second + 3, buffer + 2, {2});
  EXPECT_EQ(read<std::uint8_t>(second, 8), (std::vector<std::uint8_t>{0, 7, 7, 2, 3, 7, 7, 0}));
}

TEST_P(BackendContract, LargeDataComesBackWhole) {
  std::vector<std::uint64_t> words((9_MiB).count / 8 + 1);
  std::iota(words.begin(), words.end(), 1);
  backend->map(buffer + 256, 10_MiB);
  write(buffer + 259, words);
  EXPECT_TRUE(read<std::uint64_t>(buffer + 259, words.size()) == words);
}

TEST_P(BackendContract, ThousandsOfSmallTransfersTakeEffectInOrder) {
  Words expected(3000);
  backend->map(buffer, {4 * expected.size()});
  for (std::uint32_t i = 0; i < expected.size(); ++i) {
    backend->fill(buffer, std::byte{0}, {4});
    write(buffer, Words{i});
    backend->copy(buffer + 4 * std::uint64_t{i}, buffer, {4});
    expected[0] = expected[i] = i;
  }
  EXPECT_EQ(read(buffer, expected.size()), expected);
}

TEST_P(BackendContract, MemoryThatIsNeverUsedNeedNotExist) {
  backend->map(buffer, 500_GiB);
  backend->unmap(buffer);
}

TEST_P(BackendContract, ABadRangeIsRefusedAndTheSessionGoesOn) {
  backend->map(buffer, {512});
  EXPECT_THROW(backend->map(buffer + 256, {512}), RequestError);
  EXPECT_THROW(backend->map(device_window_start - 256, {256}), RequestError);
  EXPECT_THROW(backend->map(device_window_end - 256, {UINT64_MAX}), RequestError);
  EXPECT_THROW(backend->unmap(buffer + 256), RequestError);
  EXPECT_THROW(read(buffer + 508, 2), RequestError);
  EXPECT_THROW(write(buffer + 4096, Words{1}), RequestError);
  EXPECT_THROW(read(buffer, 3'000'000), RequestError);
  EXPECT_THROW(write(buffer, Words(3'000'000)), RequestError);
  EXPECT_THROW(backend->copy(buffer, 0, {4}), RequestError);
  EXPECT_THROW(backend->fill(buffer + 8, {}, {UINT64_MAX}), RequestError);
  EXPECT_EQ(read(buffer + 508, 1), Words{0});
}

TEST_P(BackendContract, SessionsDoNotSeeEachOther) {
  backend->map(buffer, {4});
  write(buffer, Words{1});
  const std::unique_ptr<Backend> first = std::exchange(backend, open());
  backend->map(buffer, {4});
  EXPECT_EQ(read(buffer, 1), Words{0});
}

// Kernels.

TEST_P(BackendContract, AKernelRunsOnceAndSaysWhatItCost) {
  load(kernels::scale);
  ASSERT_EQ(module.kernels.size(), 1);
  ASSERT_EQ(module.kernels[0].parameters.size(), 2);
  EXPECT_EQ(module.kernels[0].parameters[1].offset, 8);
  Words values(1024);
  std::iota(values.begin(), values.end(), 0);
  backend->map(buffer, 4_KiB);
  write(buffer, values);

  Launch launch = launch_of("scale", buffer, 3);
  launch.grid.x = 8;
  launch.block.x = 128;
  const LaunchResult result = run(launch);

  for (std::uint32_t& value : values) value *= 3;
  EXPECT_EQ(read(buffer, values.size()), values);
  if (on_card()) {
    const auto& measured = std::get<MeasuredTime>(result.cost);
    EXPECT_GT(measured.duration, 0us);
    EXPECT_FALSE(measured.card.empty());
  } else {
    EXPECT_GT(std::get<KernelCounters>(result.cost).warp_instructions, 0);
  }
}

TEST_P(BackendContract, AKernelReachesUntouchedMemoryThroughAStoredPointer) {
  const DeviceAddress far = buffer + (64_GiB).count;
  load(kernels::follow);
  backend->map(buffer, {8});
  backend->map(far, 6_MiB);
  write<DeviceAddress>(buffer, {far + (5_MiB).count});
  run(launch_of("follow", buffer));
  EXPECT_EQ(read(far + (5_MiB).count, 1), Words{1});
}

TEST_P(BackendContract, VariablesLiveAtTheAddressesThatLoadGave) {
  load(std::string(kernels::variables) + std::string(kernels::follow));
  EXPECT_GE(address_of("counter"), variables_at);
  EXPECT_EQ(read(address_of("table"), 4), (Words{10, 20, 30, 0}));
  EXPECT_EQ(read<DeviceAddress>(address_of("third"), 1)[0], address_of("table") + 8);
  backend->map(buffer, {8});

  run(launch_of("use_variables", buffer));
  EXPECT_EQ(read(address_of("counter"), 1), Words{235});
  EXPECT_EQ(read<DeviceAddress>(buffer, 1)[0], address_of("counter"));

  write(address_of("factor") + 4, Words{1000});
  backend->fill(address_of("table"), {}, {16});
  run(launch_of("use_variables", buffer));
  run(launch_of("follow", buffer));
  EXPECT_EQ(read(address_of("counter"), 1), Words{1236});
}

TEST_P(BackendContract, EachModuleHasItsOwnVariables) {
  const ModuleInfo first = backend->load(ptx_image(kernels::variables), variables_at - module_variable_room.count);
  load(kernels::variables);
  backend->map(buffer, {8});
  run(launch_of("use_variables", buffer));
  EXPECT_EQ(read(address_of("counter"), 1), Words{235});
  module = first;
  EXPECT_EQ(read(address_of("counter"), 1), Words{5});
}

TEST_P(BackendContract, SeparatelyCompiledObjectsAreLinked) {
  load({.fatbin = make_fatbin("", 0),
        .linked_objects = {ptx_image(kernels::using_object).fatbin, ptx_image(kernels::defining_object).fatbin}});
  run(launch_of("count"));
  EXPECT_EQ(read(address_of("shared_total"), 1), Words{28});
}

TEST_P(BackendContract, DynamicSharedMemoryMayPass48KiB) {
  load(kernels::through_shared);
  backend->map(buffer, {4});
  Launch launch = launch_of("through_shared", buffer, 60 * 1024);
  launch.dynamic_shared = 64_KiB;
  run(launch);
  EXPECT_EQ(read(buffer, 1), Words{77});
}

TEST_P(BackendContract, ALaunchMayBeCooperative) {
  load(kernels::scale);
  backend->map(buffer, {8});
  write(buffer, Words{2, 5});
  Launch launch = launch_of("scale", buffer, 3);
  launch.grid.x = 2;
  launch.cooperative = true;
  run(launch);
  EXPECT_EQ(read(buffer, 2), (Words{6, 15}));
}

TEST_P(BackendContract, ACheckIsObeyedOrRefused) {
  load(kernels::scale);
  backend->map(buffer, {4});
  Launch launch = launch_of("scale", buffer, 3);
  launch.checks.uninitialized = true;
  if (on_card()) {
    EXPECT_TRUE(contains(message_of<RequestError>([&] { backend->launch(launch); }), "--check needs the cpu back end"));
  } else {
    EXPECT_EQ(backend->launch(launch).fault.value_or(KernelFault{}).kind, failed_check);
  }
}

TEST_P(BackendContract, ABadModuleOrLaunchIsRefusedAndTheSessionGoesOn) {
  EXPECT_THROW(load(ModuleImage{.fatbin = std::vector(100, std::byte{0x55})}), RequestError);
  load(kernels::scale);
  backend->map(buffer, {4});
  Launch of_no_module = launch_of("scale", buffer, 3), too_wide = of_no_module;
  of_no_module.module = ModuleId{99};
  too_wide.block.x = 2048;
  EXPECT_THROW(backend->launch(of_no_module), RequestError);
  EXPECT_THROW(backend->launch(too_wide), RequestError);
  EXPECT_THROW(backend->launch(launch_of("missing")), RequestError);
  EXPECT_THROW(backend->launch(launch_of("scale", buffer)), RequestError);
  run(launch_of("scale", buffer, 3));
}

// Faults.

KernelFault::Kind fault_in(const LaunchResult& result) {
  EXPECT_TRUE(result.fault && !result.fault->detail.empty());
  return result.fault.value_or(KernelFault{}).kind;
}

TEST_P(BackendContract, AnIllegalAddressEndsOnlyThatSession) {
  load(kernels::scale);
  backend->map(buffer, {4});
  write(buffer, Words{2});
  const std::unique_ptr<Backend> faulty = open();
  faulty->load(ptx_image(kernels::scale), variables_at);
  EXPECT_EQ(fault_in(faulty->launch(launch_of("scale", buffer, 3))), illegal_address);
  run(launch_of("scale", buffer, 3));
  EXPECT_EQ(read(buffer, 1), Words{6});
}

TEST_P(BackendContract, AMisalignedAddressIsAFault) {
  load(kernels::scale);
  backend->map(buffer, {256});
  EXPECT_EQ(fault_in(backend->launch(launch_of("scale", buffer + 2, 3))), misaligned_address);
}

TEST_P(BackendContract, ATrapIsAFault) {
  load(kernels::misbehaving);
  EXPECT_EQ(fault_in(backend->launch(launch_of("give_up"))), trap);
}

TEST_P(BackendContract, ABreakpointWithNoDebuggerIsATrap) {
  load(kernels::misbehaving);
  EXPECT_EQ(fault_in(backend->launch(launch_of("break_off"))), trap);
}

TEST_P(BackendContract, TheWatchdogStopsAnEndlessKernelAndFreesTheCard) {
  load(kernels::misbehaving);
  backend->map(buffer, {4});
  Launch launch = launch_of("wait_for", buffer);
  launch.watchdog = {.time = 50ms, .instructions_per_block = 100'000};
  EXPECT_EQ(fault_in(backend->launch(launch)), watchdog);

  const std::unique_ptr<Backend> stopped = std::exchange(backend, open());
  load(kernels::scale);
  backend->map(buffer, {4});
  run(launch_of("scale", buffer, 3));
}

TEST_P(BackendContract, TheStopFlagInterruptsAnEndlessKernel) {
  load(kernels::misbehaving);
  backend->map(buffer, {4});
  const std::jthread user([this] {
    std::this_thread::sleep_for(50ms);
    stop = true;
  });
  EXPECT_THROW(backend->launch(launch_of("wait_for", buffer)), Interrupted);
}

// What nvcc makes.

class CompiledContract : public BackendContract {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(path_of("ptx"))) GTEST_SKIP() << "built without the CUDA Toolkit";
    BackendContract::SetUp();
  }

  static std::filesystem::path path_of(const std::string& form) {
    return build_path("tests/gpu_bridge/contract/" + form + ".fatbin");
  }

  static std::vector<std::byte> fatbin_of(const std::string& form) {
    const std::string file = read_file(path_of(form), 1_MiB);
    const auto bytes = std::as_bytes(std::span(file));
    return {bytes.begin(), bytes.end()};
  }

  void load_compiled(const std::string& form) { load({.fatbin = fatbin_of(form)}); }

  void expect_variables_to_work() {
    write(address_of("step"), Words{3});
    run(launch_of("advance", address_of("total")));
    run(launch_of("apply"));
    EXPECT_EQ(read(address_of("total"), 1), Words{286});
  }
};

TEST_P(CompiledContract, EachLaunchHasItsOwnPrintedText) {
  load_compiled("ptx");
  EXPECT_EQ(run(launch_of("greet", 1234)).standard_output, "hello 1234\n");
  EXPECT_EQ(run(launch_of("greet", 5)).standard_output, "hello 5\n");
  EXPECT_EQ(run(launch_of("insist", 42)).standard_output, "");
}

TEST_P(CompiledContract, AFailedAssertionIsAFaultWithItsText) {
  load_compiled("ptx");
  const LaunchResult result = backend->launch(launch_of("insist", 41));
  EXPECT_EQ(fault_in(result), assertion);
  EXPECT_TRUE(contains(result.standard_error, "thread: [0,0,0] Assertion `number == 42` failed."));
}

TEST_P(CompiledContract, VariablesAndFunctionPointersWork) {
  load_compiled("ptx");
  expect_variables_to_work();
}

TEST_P(CompiledContract, RelocatableCodeWorks) {
  load({.fatbin = make_fatbin("", 0), .linked_objects = {fatbin_of("relocatable")}});
  expect_variables_to_work();
  EXPECT_EQ(run(launch_of("greet", 5)).standard_output, "hello 5\n");
}

TEST_P(CompiledContract, MachineCodeAloneRunsOnlyOnACard) {
  if (on_card()) {
    load_compiled("machine_code");
    expect_variables_to_work();
  } else {
    EXPECT_TRUE(contains(message_of<RequestError>([&] { load_compiled("machine_code"); }), "PTX"));
  }
}

constexpr Way all_ways[] = {Way::cpu, Way::cpu_worker, Way::cpu_server, Way::cuda, Way::cuda_server};
INSTANTIATE_TEST_SUITE_P(, BackendContract, testing::ValuesIn(all_ways), name_of);
INSTANTIATE_TEST_SUITE_P(, CompiledContract, testing::ValuesIn(all_ways), name_of);

}  // namespace
}  // namespace gpuvp::tests
