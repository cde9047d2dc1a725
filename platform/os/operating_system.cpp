#include "platform/os/operating_system.h"

#include <bit>

#include "models/interrupt/abi.h"

namespace gpuvp::platform {
namespace {

/// Taking an interrupt, and returning from it.
constexpr Time interrupt_cost = 2us;

}  // namespace

OperatingSystem::OperatingSystem(Hardware hardware, Clock& clock, EventSink& events)
    : clock_(clock),
      events_(events),
      core_clock_(hardware.core_clock),
      interrupt_controller_(hardware.interrupt_controller),
      cpus_(hardware.cores),
      memory_(hardware.memory),
      scheduler_(hardware.cores, clock, events,
                 [this](unsigned core) {
                   if (cpus_[core] != nullptr) cpus_[core]->wake();
                 }),
      gpu_driver_(std::move(hardware.gpus), scheduler_, memory_) {}

void OperatingSystem::run_core(models::Cpu& cpu) {
  cpus_[cpu.index()] = &cpu;
  std::uint64_t lines = 0;
  for (unsigned gpu = cpu.index(); gpu < gpu_driver_.gpu_count(); gpu += cores()) lines |= std::uint64_t{1} << gpu;
  cpu.write_register(interrupt_controller_ + interrupt_abi::enabled(cpu.index()), lines);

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

void OperatingSystem::handle_interrupts(models::Cpu& cpu) {
  cpu.spend(interrupt_cost / 2);
  std::uint64_t lines = cpu.read_register(interrupt_controller_ + interrupt_abi::pending(cpu.index()));
  for (; lines != 0; lines &= lines - 1) gpu_driver_.handle_interrupt(std::countr_zero(lines), cpu);
  cpu.spend(interrupt_cost / 2);
}

}  // namespace gpuvp::platform
