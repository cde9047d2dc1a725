#include "platform/os/calls/system_call.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <vector>

#include "base/error.h"
#include "platform/mpi/abi.h"
#include "platform/os/process/process.h"

namespace gpuvp::platform {
namespace {

constexpr int number_register = 8;

std::span<const SystemCallEntry> network_calls() {
  static constexpr SystemCallEntry doorbell{
      mpi_abi::system_call, [](const SystemCall& call) { return call.process.call_network(call); }, Time{}};
  return {&doorbell, 1};
}

const SystemCallEntry* find_entry(std::uint64_t number) {
  static const std::vector<const SystemCallEntry*> by_number = [] {
    std::vector<const SystemCallEntry*> table;
    for (const auto entries : {descriptor_calls(), path_calls(), memory_calls(), thread_calls(), signal_calls(),
                               scheduling_calls(), time_calls(), information_calls(), network_calls()}) {
      for (const SystemCallEntry& entry : entries) {
        table.resize(std::max(table.size(), entry.number + 1));
        table[entry.number] = &entry;
      }
    }
    return table;
  }();
  return number < by_number.size() ? by_number[number] : nullptr;
}

std::int64_t refuse_unknown(const SystemCall& call) {
  const std::uint64_t number = call.thread.registers.x[number_register];
  if (call.process.is_new_unknown_call(number)) {
    // The C library's wrapper has the call's name.
    const std::string wrapper = call.process.program().symbol_at(call.thread.registers.pc - models::instruction_size);
    call.process.notice(fmt::format("made system call {}{}, which is not supported and returns ENOSYS", number,
                                    wrapper.empty() ? "" : fmt::format(" (in {})", wrapper)));
  }
  return -ENOSYS;
}

}  // namespace

void SystemCall::charge(Time time) const { process.os().scheduler().work(thread, time); }

void make_system_call(Thread& thread, models::Cpu& cpu) {
  std::array<std::uint64_t, 6> arguments{};
  std::copy_n(thread.registers.x.begin(), arguments.size(), arguments.begin());
  const SystemCall call{thread, thread.process(), thread.process().memory(), cpu, arguments};
  const SystemCallEntry* entry = find_entry(thread.registers.x[number_register]);
  call.charge(entry != nullptr ? entry->cost : ordinary_call_cost);
  try {
    thread.registers.x[0] = entry != nullptr ? entry->handler(call) : refuse_unknown(call);
  } catch (const ErrnoError& error) {
    thread.registers.x[0] = -error.number;
  } catch (const Interrupted&) {
    // The run is stopping, and the call never returns.
    call.process.os().scheduler().block(thread);
  }
}

}  // namespace gpuvp::platform
