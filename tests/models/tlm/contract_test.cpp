// Every TLM target keeps the one contract, and the contract catches those that do not.
#include "models/tlm/contract.h"

#include <gtest/gtest.h>

#include "apps/labs/1-device/starter/gcd_registers.h"
#include "models/bus/bus.h"
#include "models/gpu/device/gpu_device.h"
#include "models/interrupt/abi.h"
#include "models/interrupt/interrupt_controller.h"
#include "models/memory/memory.h"
#include "models/pcie/pcie_link.h"
#include "models/plugin/device.h"
#include "platform/plugins/load_plugin.h"
#include "platform/scenario/gpu_description.h"
#include "tests/support/errors.h"
#include "tests/support/paths.h"

namespace gpuvp::tests {
namespace {

using namespace models;

class TlmContract : public testing::Test {
 protected:
  std::string breaches(const TargetProfile& profile) {
    std::string text;
    for (const Breach& breach : tester.run(profile)) text += breach.rule + ": " + breach.what + "\n";
    return text;
  }

  ContractTester tester{"tester"};
};

std::function<void()> withdrawal_by(Memory& memory) {
  return [&memory] { memory.socket->invalidate_direct_mem_ptr(0, UINT64_MAX); };
}

TEST_F(TlmContract, Memory) {
  Memory memory("memory", 4_KiB, 10ns);
  tester.socket.bind(memory.socket);
  EXPECT_EQ(breaches({.size = 4_KiB, .word = 8, .scratch = 0xff8, .withdraw_dmi = withdrawal_by(memory)}), "");
}

TEST_F(TlmContract, TwoBusesBeforeAMemoryThatIsLargerThanItsWindow) {
  Bus outer("outer", 1ns), inner("inner", 2ns);
  Memory memory("memory", 1_MiB, 10ns);
  tester.socket.bind(outer.initiators);
  WidthAdapter<64, 64> bridge("bridge");
  outer.map(bridge.in, 0x10'0000, 1_MiB);
  bridge.out.bind(inner.initiators);
  inner.map(memory.socket, 0x2000, 4_KiB);
  EXPECT_EQ(breaches({.start = 0x10'2000, .size = 4_KiB, .scratch = 0x10'2040, .withdraw_dmi = withdrawal_by(memory)}),
            "");
}

TEST_F(TlmContract, PcieLinkInBothDirections) {
  PcieLink link("link", {500ns, {25e9}});
  ContractTester device_side("device_side");
  Memory on_device("on_device", 4_KiB, 10ns), on_host("on_host", 4_KiB, 10ns);
  tester.socket.bind(link.from_host);
  link.to_device.bind(on_device.socket);
  device_side.socket.bind(link.from_device);
  link.to_host.bind(on_host.socket);
  EXPECT_EQ(breaches({.size = 4_KiB}), "");
  EXPECT_TRUE(device_side.run({.size = 4_KiB}).empty());
}

TEST_F(TlmContract, InterruptController) {
  InterruptController controller("controller", 1, 1);
  sc_core::sc_signal<bool> line("line", true), core("core");
  controller.lines[0].bind(line);
  controller.cores[0].bind(core);
  tester.socket.bind(controller.socket);
  EXPECT_EQ(breaches({.size = {interrupt_abi::register_space},
                      .word = 8,
                      .scratch = interrupt_abi::enabled(0),
                      .registers = {interrupt_abi::raised, interrupt_abi::pending(0)}}),
            "");
}

TEST_F(TlmContract, Gpu) {
  struct NoKernels : Executor {
    KernelCost start_kernel(const KernelLaunch& /*launch*/, HostMemory& /*host*/) override { return {}; }
  } executor;
  EventSink events;
  ContextOwner owner;
  GpuDevice gpu("gpu", platform::builtin_gpu("h100"), {}, events, "GPU");
  Memory memory("memory", 4_KiB, 10ns);
  sc_core::sc_signal<bool> line("line");
  tester.socket.bind(gpu.registers);
  gpu.dma.bind(memory.socket);
  gpu.interrupt.bind(line);
  const std::uint64_t page = gpu.open_context({}, owner, executor).value();
  EXPECT_EQ(breaches({.size = {abi::register_window_size},
                      .word = 8,
                      .scratch = page + static_cast<std::uint64_t>(abi::ContextRegister::ring_address),
                      .registers = {0x00, 0x08, 0x10, 0x18, page + 0x10, page + 0x18, page + 0x28}}),
            "");
}

TEST_F(TlmContract, TheLabsDeviceBehindItsWidthAdapter) {
  const Device device = platform::load_plugin(build_path("lib/gpuvp/gcd.so")).device_types.at(0).make("gcd");
  sc_core::sc_signal<bool> line("line");
  tester.socket.bind(*device.socket);
  device.interrupt->bind(line);
  EXPECT_EQ(breaches({.size = 4_KiB, .scratch = gcd::b, .registers = {gcd::status, gcd::result}}), "");
}

/// A memory of 256 bytes behind one fault.
class Faulty : public sc_core::sc_module {
 public:
  tlm_utils::simple_target_socket<Faulty, 64> socket{"socket"};
  std::string fault;

  explicit Faulty(const sc_core::sc_module_name& name) : sc_module(name) {
    out_.bind(memory_.socket);
    socket.register_b_transport(this, &Faulty::transport);
    socket.register_transport_dbg(this, &Faulty::debug);
    socket.register_get_direct_mem_ptr(this, &Faulty::grant);
  }

 private:
  void transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
    if (fault == "ignores enables") payload.set_byte_enable_ptr(nullptr);
    if (fault == "ignores streaming") payload.set_streaming_width(payload.get_data_length());
    if (fault == "replaces delay") delay = sc_core::SC_ZERO_TIME;
    if (fault == "hangs") wait(never_);
    out_->b_transport(payload, delay);
    if (fault == "always ok") payload.set_response_status(tlm::TLM_OK_RESPONSE);
    if (fault == "no status") payload.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
  }

  unsigned debug(tlm::tlm_generic_payload& payload) {
    const unsigned count = out_->transport_dbg(payload);
    if (fault == "debug counts") memory_.storage().bytes()[8] = std::byte{++debug_reads_};
    if (fault == "debug waits") wait(sc_core::SC_ZERO_TIME);
    return count;
  }

  bool grant(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& dmi) {
    const bool granted = out_->get_direct_mem_ptr(payload, dmi);
    if (fault == "grants too much") dmi.set_end_address(4095);
    return granted;
  }

  Memory memory_{"memory", {256}, 10ns};
  tlm_utils::simple_initiator_socket<Faulty, 64> out_{"out"};
  sc_core::sc_event never_;
  unsigned char debug_reads_ = 0;
};

TEST_F(TlmContract, NamesEachFault) {
  Faulty target("target");
  tester.socket.bind(target.socket);
  const TargetProfile profile{.size = {256}, .registers = {8}};
  ASSERT_EQ(breaches(profile), "");
  TargetProfile withdrawing = profile;
  withdrawing.withdraw_dmi = [&] { target.socket->invalidate_direct_mem_ptr(0, 15); };
  EXPECT_TRUE(contains(breaches(withdrawing), "DMI: no invalidation covered"));

  for (const auto& [fault, breach] : std::initializer_list<std::pair<const char*, const char*>>{
           {"ignores enables", "byte enables: byte enables were neither heeded"},
           {"ignores streaming", "streaming width: 8 bytes"},
           {"replaces delay", "response status: a transaction ended before it began"},
           {"always ok", "response status: an access beyond the target got TLM_OK_RESPONSE"},
           {"no status", "non-blocking: a plain access did not get"},
           {"debug counts", "debug transport: debug reads changed the word at 0x8"},
           {"debug waits", "debug transport: transport_dbg called wait"},
           {"grants too much", "DMI: 0x0 to 0xfff is more than the target"},
           {"hangs", "response status: no answer came"}}) {
    target.fault = fault;
    EXPECT_TRUE(contains(breaches(profile), breach));
  }
}

}  // namespace
}  // namespace gpuvp::tests
