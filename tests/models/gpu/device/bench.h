#pragma once

#include <gtest/gtest.h>

#include <cstring>
#include <string>
#include <vector>

#include "models/gpu/device/backend_executor.h"
#include "models/gpu/device/gpu_device.h"
#include "models/pcie/pcie_link.h"
#include "models/tlm/systemc_time.h"
#include "models/tlm/transaction.h"
#include "platform/scenario/gpu_description.h"
#include "tests/models/gpu/device/fake_backend.h"

namespace gpuvp::tests {

/// A GPU behind its link, a plain TLM initiator, and a memory that refuses DMI.
class Bench : public sc_core::sc_module {
 public:
  explicit Bench(const models::SharingOptions& sharing = {}, const sc_core::sc_module_name& name = "bench")
      : sc_module(name),
        device("gpu", gpu, sharing, events, "GPU 0"),
        link_("link", {gpu.pcie_latency, gpu.pinned_to_device}) {
    initiator_.bind(link_.from_host);
    link_.to_device.bind(device.registers);
    device.dma.bind(link_.from_device);
    link_.to_host.bind(memory_socket_);
    device.interrupt.bind(interrupt);
    memory_socket_.register_b_transport(this, &Bench::access_memory);
  }

  tlm::tlm_response_status access(tlm::tlm_command command, std::uint64_t address, std::span<std::byte> data) {
    if (!sc_core::sc_start_of_simulation_invoked()) sc_core::sc_start(sc_core::SC_ZERO_TIME);
    tlm::tlm_generic_payload payload;
    models::prepare(payload, command, address, data);
    last_delay = sc_core::SC_ZERO_TIME;
    initiator_->b_transport(payload, last_delay);
    return payload.get_response_status();
  }

  template <class Register>
  std::uint64_t read(Register which, std::uint64_t page = 0) {
    std::uint64_t value = 0;
    EXPECT_EQ(access(tlm::TLM_READ_COMMAND, page + static_cast<std::uint64_t>(which), bytes_of(value)),
              tlm::TLM_OK_RESPONSE);
    return value;
  }

  template <class Register>
  void write(Register which, std::uint64_t value, std::uint64_t page = 0) {
    EXPECT_EQ(access(tlm::TLM_WRITE_COMMAND, page + static_cast<std::uint64_t>(which), bytes_of(value)),
              tlm::TLM_OK_RESPONSE);
  }

  template <class Value>
  static std::span<std::byte> bytes_of(Value& value) {
    return std::as_writable_bytes(std::span(&value, 1));
  }

  template <class Value = std::uint64_t>
  Value& at(std::uint64_t address) {
    return *reinterpret_cast<Value*>(&memory[address]);
  }

  std::uint64_t allocate(std::uint64_t size) { return std::exchange(free_, free_ + round_up(size, 8)); }

  static void run_for(Time time) { sc_core::sc_start(models::to_systemc(time)); }
  /// It returns only because an idle device has no events.
  static void run() {
    if (sc_core::sc_pending_activity()) sc_core::sc_start();
  }

  EventSink events;
  const models::GpuDescription gpu = platform::builtin_gpu("h100");
  models::GpuDevice device;
  sc_core::sc_signal<bool> interrupt{"interrupt"};
  std::vector<std::byte> memory{(1_MiB).count};
  Time memory_waits{};
  sc_core::sc_time last_delay;

 private:
  void access_memory(tlm::tlm_generic_payload& payload, sc_core::sc_time& /*delay*/) {
    if (memory_waits > Time{}) wait(models::to_systemc(memory_waits));
    const std::uint64_t address = payload.get_address(), size = payload.get_data_length();
    if (address >= memory.size() || size > memory.size() - address) {
      return payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    }
    void *inside = &memory[address], *outside = payload.get_data_ptr();
    std::memcpy(payload.is_read() ? outside : inside, payload.is_read() ? inside : outside, size);
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
  }

  models::PcieLink link_;
  tlm_utils::simple_initiator_socket<Bench, 64> initiator_{"initiator"};
  tlm_utils::simple_target_socket<Bench, 64> memory_socket_{"memory"};
  std::uint64_t free_ = 4096;
};

/// One process with a context, a default stream, and a kernel that takes 100 us unless the test changes it.
class Tenant : public models::ContextOwner {
 public:
  static constexpr std::uint64_t ring_size = 1000;  // not a multiple of any command

  explicit Tenant(Bench& bench, const models::ContextOptions& options = {}) : bench_(bench) {
    page = bench.device.open_context(options, *this, executor).value();
    bench.write(abi::ContextRegister::ring_address, ring_, page);
    bench.write(abi::ContextRegister::ring_size, ring_size, page);
    send(abi::CreateStream{.progress = progress});
    bench.run();
  }

  void send_bytes(std::span<const std::byte> bytes) {
    for (const std::byte byte : bytes) bench_.memory[ring_ + written_++ % ring_size] = byte;
    written_ = round_up(written_, 8);
    bench_.write(abi::ContextRegister::doorbell, written_, page);
  }

  template <class Command>
  void send(Command command, std::string_view payload = {}) {
    command.header.size += payload.size();
    std::string bytes(reinterpret_cast<const char*>(&command), sizeof command);
    send_bytes(std::as_bytes(std::span(bytes.append(payload))));
  }

  template <class Request>
  abi::Status request(Request request, std::string_view payload = {}) {
    request.reply = {bench_.allocate(8), answer};
    send(request, payload);
    bench_.run();
    return bench_.at<abi::Status>(request.reply.status);
  }

  abi::Status load(abi::Range fatbin = {0, 8}) {
    return request(abi::LoadModule{.variables_at = 0x80'0000'0000}, {reinterpret_cast<char*>(&fatbin), sizeof fatbin});
  }

  void find_kernel() {
    EXPECT_EQ(load(), abi::Status::done);
    EXPECT_EQ(request(abi::FindKernel{}, FakeBackend::kernel_name), abi::Status::done);
  }

  /// Returns the address of its progress word.
  std::uint64_t create_stream(std::uint32_t id) {
    const std::uint64_t word = bench_.allocate(8);
    send(abi::CreateStream{.stream = id, .progress = word, .label = id});
    return word;
  }

  void launch(std::uint32_t stream = 0, std::string_view arguments = "four") {
    send(abi::Launch{.stream = stream, .grid = {32, 2}, .block = {64}}, arguments);
  }

  std::uint64_t completed() { return bench_.at(progress); }
  abi::Fault fault() { return static_cast<abi::Fault>(bench_.read(abi::ContextRegister::fault, page)); }
  static bridge::LaunchResult taking(Time time) { return {bridge::MeasuredTime{time}}; }

  /// Pages of 64 bytes, so that transfers cross them.
  std::optional<models::BusRange> translate(std::uint64_t address, Bytes /*size*/, bool for_writing) override {
    if (for_writing && address < 4096) return {};
    return models::BusRange{address, {64 - address % 64}};
  }
  void kernel_printed(std::string_view output, std::string_view /*errors*/) override { printed += output; }
  void context_faulted(abi::Fault /*kind*/, std::string_view message) override { heard = message; }
  void backend_failed(abi::Fault /*kind*/, std::string_view message) override {
    heard = "ended: " + std::string(message);
    bench_.device.close_context(page);
  }

 private:
  Bench& bench_;
  std::uint64_t ring_ = bench_.allocate(ring_size), written_ = 0;

 public:
  FakeBackend::Kernel kernel = [](FakeBackend&, const bridge::Launch&) { return taking(100us); };
  std::function<void(const models::KernelKey&, models::KernelCost&)> review = [](const auto&, auto&) {};
  models::BackendExecutor executor{{.open_session = [this] { return std::make_unique<FakeBackend>(kernel); },
                                    .review_cost = [this](const auto& key, auto& cost) { review(key, cost); }}};
  std::uint64_t page = 0, progress = bench_.allocate(8), answer = bench_.allocate(512);
  std::string printed, heard;
};

}  // namespace gpuvp::tests
