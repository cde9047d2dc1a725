// A platform of one's own: an initiator, a bus, a memory and gpuvp's GPU. Two tenants launch a kernel of 10 ms each.
// The argument is a sharing policy.
#include <tlm_utils/simple_initiator_socket.h>

#include <cstdio>

#include "models/bus/bus.h"
#include "models/gpu/device/gpu_device.h"
#include "models/memory/memory.h"
#include "models/pcie/pcie_link.h"
#include "models/tlm/systemc_time.h"
#include "models/tlm/transaction.h"
#include "platform/scenario/gpu_description.h"

using namespace gpuvp;
using namespace gpuvp::models;

constexpr std::uint64_t gpu_address = 0x4000'0000;

/// Kernels here have a cost, and no code.
class KnownCosts : public Executor {
  KernelCost start_kernel(const KernelLaunch& launch, HostMemory& /*host*/) override {
    return {.name = "work", .duration = 10ms, .shape = {launch.command.grid.x, launch.command.block.x}};
  }
};

/// Does what a driver would, as docs/gpu-registers.md describes.
class Host : public sc_core::sc_module {
 public:
  tlm_utils::simple_initiator_socket<Host, 64> socket{"socket"};
  sc_core::sc_in<bool> interrupt{"interrupt"};

  Host(const sc_core::sc_module_name& name, GpuDevice& gpu) : sc_module(name), gpu_(gpu) { SC_THREAD(run); }

 private:
  SC_HAS_PROCESS(Host);

  struct Tenant {
    const char* name;
    std::uint64_t ring;
    std::uint64_t progress;
    bool is_done = false;
  };

  void run() {
    Tenant tenants[] = {{"first", 0x1000, 0x100}, {"second", 0x2000, 0x200}};
    for (const Tenant& tenant : tenants) launch(tenant);
    while (!tenants[0].is_done || !tenants[1].is_done) {
      if (!interrupt.read()) wait(interrupt.posedge_event());
      write_register(gpu_address, abi::GlobalRegister::interrupt_acknowledge, abi::progress_interrupt);
      for (Tenant& tenant : tenants) {
        if (tenant.is_done || access(tlm::TLM_READ_COMMAND, tenant.progress, std::uint64_t{}) == 0) continue;
        std::printf("%s is done at %.1f ms\n", tenant.name, to_seconds(systemc_now()) * 1e3);
        tenant.is_done = true;
      }
    }
  }

  void launch(const Tenant& tenant) {
    const std::uint64_t page = gpu_address + gpu_.open_context({.sharing = {tenant.name}}, owner_, costs_).value();
    const struct {
      abi::CreateStream create;
      abi::Launch launch;
    } commands{{.progress = tenant.progress}, {.grid = {32}, .block = {256}}};
    access(tlm::TLM_WRITE_COMMAND, tenant.ring, commands);
    write_register(page, abi::ContextRegister::ring_address, tenant.ring);
    write_register(page, abi::ContextRegister::ring_size, 0x1000);
    write_register(page, abi::ContextRegister::interrupt_enable, 1);
    write_register(page, abi::ContextRegister::doorbell, sizeof commands);
  }

  template <class Register>
  void write_register(std::uint64_t page, Register which, std::uint64_t value) {
    access(tlm::TLM_WRITE_COMMAND, page + static_cast<std::uint64_t>(which), value);
  }

  template <class Value>
  Value access(tlm::tlm_command command, std::uint64_t address, Value value) {
    prepare(payload_, command, address, std::as_writable_bytes(std::span(&value, 1)));
    sc_core::sc_time delay;
    socket->b_transport(payload_, delay);
    if (payload_.is_response_error()) SC_REPORT_ERROR(name(), payload_.get_response_string().c_str());
    wait(delay);
    return value;
  }

  GpuDevice& gpu_;
  ContextOwner owner_;  // virtual addresses are the bus's
  KnownCosts costs_;
  tlm::tlm_generic_payload payload_;
};

int sc_main(int argc, char** argv) {
  const GpuDescription h100 = platform::builtin_gpu("h100");
  EventSink no_timeline;
  GpuDevice gpu("gpu", h100, {.policy = argc > 1 ? argv[1] : "time-slice"}, no_timeline, "GPU");
  PcieLink link("link", {h100.pcie_latency, h100.pinned_to_device});
  Bus bus("bus", 5ns);
  Memory memory("memory", 1_MiB, 50ns);
  Host host("host", gpu);
  sc_core::sc_signal<bool> interrupt("interrupt");

  bus.map(memory.socket, 0, 1_MiB);
  bus.map(link.from_host, gpu_address, {abi::register_window_size});
  host.socket.bind(bus.initiators);
  link.to_host.bind(bus.initiators);
  link.to_device.bind(gpu.registers);
  gpu.dma.bind(link.from_device);
  gpu.interrupt.bind(interrupt);
  host.interrupt.bind(interrupt);

  sc_core::sc_start();
  std::printf("%llu context switches\n", static_cast<unsigned long long>(gpu.finish().switches));
  return 0;
}
