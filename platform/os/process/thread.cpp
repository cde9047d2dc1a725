#include "platform/os/process/thread.h"

#include <fmt/core.h>

#include <csignal>

#include "platform/os/calls/system_call.h"
#include "platform/os/process/diagnosis.h"
#include "platform/os/process/identity.h"
#include "platform/os/process/process.h"

namespace gpuvp::platform {
namespace {

int number_of(int id) { return id - identity::process + 1; }

std::string timeline_name(const Process& process, int id) {
  return id == identity::process ? process.name() : fmt::format("{} thread {}", process.name(), number_of(id));
}

int signal_for(models::Trap::Kind kind) {
  switch (kind) {
    case models::Trap::Kind::memory_fault:
      return SIGSEGV;
    case models::Trap::Kind::bus_error:
      return SIGBUS;
    case models::Trap::Kind::breakpoint:
      return SIGTRAP;
    default:
      return SIGILL;
  }
}

}  // namespace

Thread::Thread(Process& process, int id, const models::Registers& start, CoreMask affinity)
    : Task(timeline_name(process, id), process.core_usage(), affinity),
      registers(start),
      process_(process),
      id_(id),
      started_(process.os().clock().now()) {}

int Thread::number() const { return number_of(id_); }

void Thread::run(models::Cpu& cpu, Time slice_end) {
  gpu_call.clear();
  process_.signals().deliver_pending(*this);
  if (ended()) return;
  for (ProcessObserver* observer : process_.observers()) observer->executing(*this, cpu);
  const std::shared_ptr<models::AddressSpace> space = process_.memory().space();
  const models::Trap trap = cpu.execute(registers, *space, slice_end);
  if (ended()) return;
  process_.count_instructions(trap.instructions);
  for (ProcessObserver* observer : process_.observers()) observer->executed(*this, trap);
  handle(trap, cpu);
}

void Thread::handle(const models::Trap& trap, models::Cpu& cpu) {
  if (trap.kind == models::Trap::Kind::none) return;
  if (trap.kind == models::Trap::Kind::system_call) {
    if (signals.deliverable() != 0) {
      // A signal came while the core caught up. Its handler goes first, or the call might sleep through it.
      registers.pc -= models::instruction_size;
      return;
    }
    make_system_call(*this, cpu);
    if (ended()) return;
    for (ProcessObserver* observer : process_.observers()) observer->called_system(*this);
    return;
  }
  const int signal = signal_for(trap.kind);
  for (ProcessObserver* observer : process_.observers()) {
    if (!observer->allow_fault(*this, signal, trap)) return;
  }
  if (process_.signals().handle_fault(*this, signal, trap.address)) return;
  process_.kill(*this, signal, describe_fault(*this, trap));
}

void Thread::sleep(Sleep sleep) {
  OperatingSystem& os = process_.os();
  sleep_ = std::move(sleep);
  const auto time_out = [this] { wake(sleep_->at_deadline()); };
  if (sleep_->deadline != never) sleep_timer_ = os.clock().call_at(sleep_->deadline, time_out);
  os.scheduler().block(*this);
  process_.on_threads_change();
  process_.check_for_deadlock();
}

void Thread::leave_sleep() {
  const std::optional<Sleep> sleep = std::exchange(sleep_, std::nullopt);
  if (!sleep) return;
  if (sleep->deadline != never) process_.os().clock().cancel(sleep_timer_);
  if (sleep->on_end) sleep->on_end();
  process_.on_threads_change();
}

void Thread::wake(std::int64_t result) {
  leave_sleep();
  registers.x[0] = result;
  process_.os().scheduler().wake(*this);
}

void Thread::repeat_call(std::uint64_t first_argument) {
  registers.pc -= models::instruction_size;
  wake(static_cast<std::int64_t>(first_argument));
}

void Thread::end() {
  for (ProcessObserver* observer : process_.observers()) observer->thread_ending(*this);
  leave_sleep();
  process_.os().gpu_driver().cancel_wait(*this);
  process_.os().scheduler().end(*this);
}

}  // namespace gpuvp::platform
