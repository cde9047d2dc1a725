#include "platform/debug/emit/profiler.h"

#include <algorithm>

#include "platform/debug/retrace.h"
#include "platform/os/process/backtrace.h"
#include "platform/os/process/process.h"

namespace gpuvp::platform {

void Profiler::executing(Thread& thread, models::Cpu& /*cpu*/) {
  Account& account = settle(thread);
  account.use = TimeUse::executing;
  account.function = &function_at(thread.registers.pc);
}

void Profiler::retrace(Thread& thread, Retrace& run) {
  auto& counts = accounts_[thread.id()].instructions;
  run.for_each_block([&](std::uint64_t address, std::uint64_t length) {
    FunctionTime* function = &function_at(address);
    if (counts.empty() || counts.back().first != function) counts.emplace_back(function, 0);
    counts.back().second += length;
  });
}

void Profiler::executed(Thread& thread, const models::Trap& /*trap*/) {
  Account& account = settle(thread);
  for (const auto& [function, count] : account.instructions) function->instructions += count;
  account.instructions.clear();
  account.use = TimeUse::core;
  account.function = &function_at(thread.registers.pc);
}

void Profiler::called_system(Thread& thread) {
  Account& account = accounts_[thread.id()];
  if (thread.gpu_call.empty()) {
    account.use = thread.sleeping() ? TimeUse::blocked : TimeUse::core;
    account.function = &caller_of_system(thread);
  } else {
    account.use = TimeUse::gpu;
    account.function = &by_name_.try_emplace(thread.gpu_call, FunctionTime{thread.gpu_call}).first->second;
  }
}

void Profiler::thread_ending(Thread& thread) {
  settle(thread);
  accounts_.erase(thread.id());
}

Profiler::Account& Profiler::settle(const Thread& thread) {
  const Time now = process_.os().clock().now();
  const Time total_on_core = process_.os().scheduler().time_on_core(thread);
  const auto [entry, is_new] = accounts_.try_emplace(thread.id());
  Account& account = entry->second;
  if (is_new) account = {.since = thread.started(), .function = &function_at(thread.registers.pc)};

  const Time elapsed = now - std::exchange(account.since, now);
  const Time on_core = total_on_core - std::exchange(account.on_core, total_on_core);
  if (account.use == TimeUse::executing) {
    share_out(account, elapsed);
  } else if (account.use == TimeUse::gpu) {
    (*account.function)[TimeUse::gpu] += elapsed;
  } else {
    (*account.function)[TimeUse::system] += on_core;
    (*account.function)[account.use] += elapsed - on_core;
  }
  return account;
}

/// A quantum's time goes to its functions by their instructions, and with it the stalls of caches and devices.
void Profiler::share_out(Account& account, Time time) {
  std::uint64_t left = 0;
  for (const auto& [function, count] : account.instructions) left += count;
  for (const auto& [function, count] : account.instructions) {
    const Time share{static_cast<Time::rep>(static_cast<__int128>(time.count()) * count / left)};
    (*function)[TimeUse::executing] += share;
    time -= share;
    left -= count;
  }
  (*account.function)[TimeUse::executing] += time;
}

FunctionTime& Profiler::function_at(std::uint64_t address) {
  FunctionTime*& known = by_address_[address];
  if (known == nullptr) {
    std::string name = process_.program().symbol_at(address);
    if (name.empty()) name = "(no symbol)";
    known = &by_name_.try_emplace(name, FunctionTime{name}).first->second;
  }
  return *known;
}

/// The CUDA call that the thread is in, or else the innermost function that is not one of the C library's own.
FunctionTime& Profiler::caller_of_system(const Thread& thread) {
  constexpr std::size_t frames_searched = 8;
  FunctionTime* chosen = nullptr;
  for (const std::uint64_t address : frame_pointer_chain(thread, frames_searched)) {
    FunctionTime& function = function_at(address);
    if (function.name.starts_with("cuda") || (chosen == nullptr && !function.name.starts_with("__")))
      chosen = &function;
  }
  return chosen != nullptr ? *chosen : function_at(thread.registers.pc);
}

Profile Profiler::finish() {
  for (const std::shared_ptr<Thread>& thread : process_.threads()) settle(*thread);
  Profile profile{name_};
  for (const auto& [name, function] : by_name_) {
    if (function.total() > Time{}) profile.functions.push_back(function);
  }
  std::ranges::stable_sort(profile.functions, std::greater{}, &FunctionTime::total);
  return profile;
}

}  // namespace gpuvp::platform
