#include "platform/os/gpu_driver.h"

#include <algorithm>

#include "models/gpu/abi.h"

namespace gpuvp::platform {
namespace {

std::uint64_t interrupt_enable(const GpuContext& context) {
  return context.registers + static_cast<std::uint64_t>(abi::ContextRegister::interrupt_enable);
}

}  // namespace

GpuDriver::GpuDriver(std::vector<GpuPort> gpus, Scheduler& scheduler, const PhysicalMemory& memory)
    : gpus_(std::move(gpus)), scheduler_(scheduler), memory_(memory) {}

std::optional<GpuContext> GpuDriver::open_context(unsigned gpu, const models::ContextOptions& options,
                                                  models::ContextOwner& owner, models::Executor& executor) {
  const std::optional<std::uint64_t> page = gpus_[gpu].open_context(options, owner, executor);
  return page ? std::optional(GpuContext{gpu, gpus_[gpu].registers + *page}) : std::nullopt;
}

void GpuDriver::close_context(const GpuContext& context) {
  interrupting_.erase(context);
  gpus_[context.gpu].close_context(context.registers - gpus_[context.gpu].registers);
}

void GpuDriver::wait(Task& task, models::Cpu& cpu, const Wait& wait) {
  if (is_over(wait)) return;
  if (wait.mode != driver::WaitMode::interrupt) {
    spinners_.push_back({wait, &task});
    scheduler_.spin(task, wait.mode == driver::WaitMode::yield);
    return;
  }
  // The write takes time, in which the interrupt may already come. So the task sleeps first.
  sleepers_.push_back({wait, &task});
  scheduler_.block(task);
  if (!interrupting_.insert(wait.context).second) return;
  cpu.write_register(interrupt_enable(wait.context), 1);
  // Reading makes sure that the write has arrived. What the GPU finished before then raised no interrupt.
  cpu.read_register(gpus_[wait.context.gpu].registers +
                    static_cast<std::uint64_t>(abi::GlobalRegister::interrupt_status));
  wake_sleepers(wait.context.gpu);
}

void GpuDriver::wake_sleepers(unsigned gpu) {
  std::erase_if(sleepers_, [&](const Waiter& waiter) {
    if (waiter.context.gpu != gpu || !is_over(waiter)) return false;
    scheduler_.wake(*waiter.task);
    return true;
  });
}

void GpuDriver::cancel_wait(const Task& task) {
  const auto is_its = [&](const Waiter& waiter) { return waiter.task == &task; };
  std::erase_if(spinners_, is_its);
  std::erase_if(sleepers_, is_its);
}

void GpuDriver::memory_written(std::uint64_t address, std::uint64_t size, Time delay) {
  std::erase_if(spinners_, [&](const Waiter& waiter) {
    const bool touched = address < waiter.address + sizeof waiter.value && waiter.address < address + size;
    if (!touched || !is_over(waiter)) return false;
    scheduler_.work(*waiter.task, delay);
    scheduler_.wake(*waiter.task);
    return true;
  });
}

void GpuDriver::handle_interrupt(unsigned gpu, models::Cpu& cpu) {
  cpu.write_register(gpus_[gpu].registers + static_cast<std::uint64_t>(abi::GlobalRegister::interrupt_acknowledge),
                     abi::progress_interrupt);
  wake_sleepers(gpu);
  while (const std::optional<GpuContext> context = needlessly_interrupting(gpu)) {
    interrupting_.erase(*context);
    cpu.write_register(interrupt_enable(*context), 0);
  }
}

bool GpuDriver::has_task_to_wake() const {
  return std::ranges::any_of(sleepers_, [&](const Waiter& waiter) { return is_over(waiter); });
}

std::optional<GpuContext> GpuDriver::needlessly_interrupting(unsigned gpu) const {
  for (const GpuContext& context : interrupting_) {
    if (context.gpu == gpu && std::ranges::find(sleepers_, context, &Waiter::context) == sleepers_.end())
      return context;
  }
  return std::nullopt;
}

}  // namespace gpuvp::platform
