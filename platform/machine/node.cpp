#include "platform/machine/node.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "models/bus/bus.h"
#include "models/cache/dma_snooper.h"
#include "models/cpu/core.h"
#include "models/gpu/device/gpu_device.h"
#include "models/interrupt/abi.h"
#include "models/interrupt/interrupt_controller.h"
#include "models/memory/memory.h"
#include "models/pcie/pcie_link.h"
#include "models/tlm/systemc_time.h"
#include "platform/machine/plugged_devices.h"
#include "platform/machine/systemc_clock.h"

namespace gpuvp::platform {
namespace {

// The bus's address map. Memory starts at 0, and is sparse.
constexpr Bytes memory_size = 1024_GiB;
constexpr std::uint64_t interrupt_controller_address = 0x200'0000'0000;
constexpr std::uint64_t gpu_address(std::size_t gpu) { return 0x201'0000'0000 + gpu * abi::register_window_size; }
static_assert(memory_size.count <= DeviceSpec::lowest_address &&
              DeviceSpec::address_limit <= interrupt_controller_address);

/// Memory's time comes from the cache model. Without it, the cores' one cycle per instruction stands for that too.
constexpr Time ideal_latency{};

struct Gpu {
  Gpu(std::size_t index, const GpuSpec& spec, EventSink& events)
      : link(fmt::format("pcie_{}", index).c_str(), {spec.description.pcie_latency, spec.description.pinned_to_device}),
        device(fmt::format("gpu_{}", index).c_str(), spec.description, spec.sharing, events,
               fmt::format("GPU {}", index)) {
    link.to_device.bind(device.registers);
    device.dma.bind(link.from_device);
    device.interrupt.bind(interrupt);
  }

  models::PcieLink link;
  models::GpuDevice device;
  sc_core::sc_signal<bool> interrupt;
};

}  // namespace

class Node::Module : public sc_core::sc_module {
 public:
  Module(const sc_core::sc_module_name& name, std::uint32_t number, const CpuSpec& cpu,
         std::span<const GpuSpec> gpu_specs, std::span<const DeviceSpec> device_specs, EventSink& events)
      : sc_module(name),
        interrupts("interrupts", PluggedDevices::line_count(device_specs, gpu_specs.size()), cpu.cores),
        core_interrupts("core_interrupts", cpu.cores) {
    bus.map(memory.socket, 0, memory_size);
    bus.map(interrupts.socket, interrupt_controller_address, {interrupt_abi::register_space});
    if (cpu.caches) caches.emplace(*cpu.caches, cpu.cores);
    Hardware hardware{cpu.core_clocks(), memory.storage(), interrupt_controller_address};
    hardware.node = number;
    for (const GpuSpec& spec : gpu_specs) hardware.gpus.push_back(add_gpu(spec, events));
    hardware.devices = devices.plug(device_specs, bus, interrupts, gpus.size());
    for (unsigned index = 0; index < cpu.cores; ++index) {
      add_core({index, hardware.core_clocks[index], cpu.quantum, cpu.dmi, caches ? &*caches : nullptr});
    }
    os.emplace(std::move(hardware), cpu.scheduler, clock, events);
    memory.observe_writes([this](std::uint64_t address, std::uint64_t size, Time delay) {
      os->gpu_driver().memory_written(address, size, delay);
    });
  }

  SystemcClock clock{"clock"};
  models::Bus bus{"bus", ideal_latency};
  models::Memory memory{"memory", memory_size, ideal_latency};
  models::InterruptController interrupts;
  sc_core::sc_vector<sc_core::sc_signal<bool>> core_interrupts;
  std::optional<models::MemorySystem> caches;
  std::deque<models::DmaSnooper> snoopers;
  std::deque<Gpu> gpus;
  PluggedDevices devices;
  std::deque<models::Core> cores;
  std::optional<OperatingSystem> os;

 private:
  GpuPort add_gpu(const GpuSpec& spec, EventSink& events) {
    const std::size_t index = gpus.size();
    Gpu& gpu = gpus.emplace_back(index, spec, events);
    bus.map(gpu.link.from_host, gpu_address(index), {abi::register_window_size});
    if (caches) {
      models::DmaSnooper& snooper = snoopers.emplace_back(fmt::format("snooper_{}", index).c_str(), *caches);
      gpu.link.to_host.bind(snooper.from_device);
      snooper.to_bus.bind(bus.initiators);
    } else {
      gpu.link.to_host.bind(bus.initiators);
    }
    interrupts.lines[index].bind(gpu.interrupt);
    return {gpu_address(index), std::bind_front(&models::GpuDevice::open_context, &gpu.device),
            std::bind_front(&models::GpuDevice::close_context, &gpu.device)};
  }

  void add_core(const models::CoreConfig& config) {
    models::Core& core = cores.emplace_back(fmt::format("core_{}", config.index).c_str(), config,
                                            [this](models::Cpu& cpu) { os->run_core(cpu); });
    core.socket.bind(bus.initiators);
    core.interrupt.bind(core_interrupts[config.index]);
    interrupts.cores[config.index].bind(core_interrupts[config.index]);
  }
};

Node::Node(const Scenario& scenario, std::uint32_t number, EventSink& events) {
  const std::string name = scenario.nodes.size() == 1 ? "node" : fmt::format("node_{}", number);
  module_ = std::make_unique<Module>(name.c_str(), number, scenario.nodes[number].cpu, scenario.gpus_of(number),
                                     scenario.devices, events);
}

Node::~Node() = default;

OperatingSystem& Node::os() { return *module_->os; }

void Node::release_kernel(const GpuContext& context, std::uint32_t stream) {
  module_->gpus[context.gpu].device.release_kernel(context.registers - gpu_address(context.gpu), stream);
}

void Node::slow_down(double factor) {
  os().scheduler().slow_down(factor);
  for (models::Core& core : module_->cores) core.set_clock({os().core_clock(core.index()).hertz / factor});
}

Time Node::slowed(Time usual) const { return module_->os->scheduler().slowed(usual); }

bool Node::is_passive() const {
  if (module_->os->uio_driver().has_waiters()) return false;  // what is pending may be a device at work
  if (module_->os->gpu_driver().has_task_to_wake()) return false;
  // Tasks that spin on one core still take turns.
  const auto is_active = [](const Gpu& gpu) { return gpu.device.has_work() || gpu.interrupt.read(); };
  return !module_->clock.has_timers() && !module_->os->scheduler().has_work() &&
         std::ranges::none_of(module_->gpus, is_active);
}

NodeActivity Node::activity() {
  const Time now = models::systemc_now();
  NodeActivity activity{.rank_seconds = rank_gauges_.running.seconds_until(now),
                        .communication_seconds = rank_gauges_.communicating.seconds_until(now)};
  os().scheduler().update_accounts();
  for (unsigned core = 0; core < os().cores(); ++core)
    activity.core_seconds += to_seconds(os().scheduler().account(core).busy) / os().cores();
  for (const Gpu& gpu : module_->gpus)
    activity.gpu_seconds += to_seconds(gpu.device.busy_time()) / static_cast<double>(module_->gpus.size());
  return activity;
}

std::vector<models::GpuStatistics> Node::finish() {
  os().scheduler().finish();
  std::vector<models::GpuStatistics> statistics;
  for (Gpu& gpu : module_->gpus) statistics.push_back(gpu.device.finish());
  return statistics;
}

std::vector<CoreResult> Node::core_results() {
  std::vector<CoreResult> results;
  for (const models::Core& core : module_->cores) {
    const Scheduler::CoreAccount& account = os().scheduler().account(core.index());
    results.push_back({os().core_clock(core.index()), account.busy, account.switches, core.instructions()});
    if (module_->caches) results.back().caches = module_->caches->counters(core.index());
  }
  return results;
}

}  // namespace gpuvp::platform
