#include "platform/os/operating_system.h"

#include <bit>

#include "models/interrupt/abi.h"

namespace gpuvp::platform {
namespace {

/// Taking an interrupt, and returning from it.
constexpr Time interrupt_cost = 2us;

constexpr std::uint64_t bit_of(unsigned line) { return std::uint64_t{1} << line; }

}  // namespace

OperatingSystem::OperatingSystem(Hardware hardware, const SchedulerOptions& scheduling, Clock& clock, EventSink& events)
    : clock_(clock),
      events_(events),
      node_(hardware.node),
      core_clocks_(std::move(hardware.core_clocks)),
      interrupt_controller_(hardware.interrupt_controller),
      cpus_(core_clocks_.size()),
      memory_(hardware.memory),
      scheduler_(core_clocks_, scheduling, clock, events,
                 [this](unsigned core) {
                   if (cpus_[core] != nullptr) cpus_[core]->wake();
                 }),
      gpu_driver_(std::move(hardware.gpus), scheduler_, memory_),
      uio_driver_(std::move(hardware.devices), std::bind_front(&OperatingSystem::set_line, this)) {
  for (unsigned gpu = 0; gpu < gpu_driver_.gpu_count(); ++gpu) enabled_lines_ |= bit_of(gpu);
  for (const DevicePort& device : uio_driver_.devices()) enabled_lines_ |= device.line ? bit_of(*device.line) : 0;
}

void OperatingSystem::run_core(models::Cpu& cpu) {
  cpus_[cpu.index()] = &cpu;
  write_enabled_lines(cpu, cpu.index());

  for (;;) {
    while (cpu.interrupt_pending()) handle_interrupts(cpu);
    const Scheduler::Turn turn = scheduler_.next_turn(cpu.index());
    if (turn.task) {
      turn.task->run(cpu, turn.until);
    } else {
      cpu.idle_until(turn.until);
    }
  }
}

void OperatingSystem::set_line(models::Cpu& cpu, unsigned line, bool enabled) {
  enabled_lines_ = enabled ? enabled_lines_ | bit_of(line) : enabled_lines_ & ~bit_of(line);
  write_enabled_lines(cpu, line % cores());
}

void OperatingSystem::write_enabled_lines(models::Cpu& cpu, unsigned core) {
  std::uint64_t its_lines = 0;
  for (unsigned line = core; line < interrupt_abi::max_lines; line += cores()) its_lines |= bit_of(line);
  cpu.write_register(interrupt_controller_ + interrupt_abi::enabled(core), enabled_lines_ & its_lines);
}

void OperatingSystem::handle_interrupts(models::Cpu& cpu) {
  cpu.spend(interrupt_cost / 2);
  std::uint64_t lines = cpu.read_register(interrupt_controller_ + interrupt_abi::pending(cpu.index()));
  for (; lines != 0; lines &= lines - 1) {
    const unsigned line = std::countr_zero(lines);
    line < gpu_driver_.gpu_count() ? gpu_driver_.handle_interrupt(line, cpu) : uio_driver_.handle_interrupt(line, cpu);
  }
  cpu.spend(interrupt_cost / 2);
}

}  // namespace gpuvp::platform
