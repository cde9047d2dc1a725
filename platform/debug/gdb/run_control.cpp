#include "platform/debug/gdb/run_control.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/split.h"
#include "platform/debug/gdb/architecture.h"
#include "platform/debug/gdb/hex.h"

namespace gpuvp::platform::gdb {
namespace {

constexpr std::size_t most_traps = 65536;

template <class Trap>
void change_set(std::set<Trap>& traps, const Trap& trap, bool insert) {
  if (!insert) {
    traps.erase(trap);
  } else if (traps.size() < most_traps) {
    traps.insert(trap);
  } else {
    throw BadPacket();
  }
}

}  // namespace

bool Watchpoint::is_hit_by(const MemoryAccess& access) const {
  const bool overlaps = access.address - address < size || address - access.address < access.size;
  return overlaps && (kind == Kind::access || (kind == Kind::write) == (access.kind == models::Access::write));
}

void Traps::add(const Traps& others) {
  breakpoints.insert(others.breakpoints.begin(), others.breakpoints.end());
  watchpoints.insert(others.watchpoints.begin(), others.watchpoints.end());
}

bool Traps::change(std::string_view arguments, bool insert) {
  const std::uint64_t kind = hex_number(take_until(arguments, ','));
  const std::uint64_t address = hex_number(take_until(arguments, ','));
  const std::uint64_t size = hex_number(take_until(arguments, ';'));
  if (kind > static_cast<std::uint64_t>(Watchpoint::Kind::access)) return false;
  if (kind >= static_cast<std::uint64_t>(Watchpoint::Kind::write)) {
    change_set(watchpoints, {static_cast<Watchpoint::Kind>(kind), address, size}, insert);
  } else if (address % models::instruction_size == 0) {
    change_set(breakpoints, address, insert);
  } else {
    throw BadPacket();
  }
  return true;
}

const Watchpoint* Traps::watching(const MemoryAccess& access) const {
  const auto hit = std::ranges::find_if(watchpoints, [&](const Watchpoint& each) { return each.is_hit_by(access); });
  return hit == watchpoints.end() ? nullptr : &*hit;
}

Stop Stop::at_watchpoint(std::uint64_t thread, const Watchpoint& watchpoint, const MemoryAccess& access) {
  using Kind = Watchpoint::Kind;
  const char* field = watchpoint.kind == Kind::write ? "watch" : watchpoint.kind == Kind::read ? "rwatch" : "awatch";
  // GDB finds its watchpoint by an address inside it.
  return {thread, SIGTRAP, fmt::format("{}:{:x};", field, std::max(watchpoint.address, access.address))};
}

std::string Stop::reply() const {
  return thread == 0 ? "N" : fmt::format("T{:02x}thread:{:x};{}", to_gdb_signal(signal), thread, reason);
}

Resumption Resumption::parse(std::string_view actions, std::uint64_t stopped_thread) {
  // In all-stop mode the first action is the only one that steps or signals, and a second resumes the other threads.
  std::string_view thread = take_until(actions, ';');
  std::string_view action = take_until(thread, ':');
  if (action.empty()) throw BadPacket();
  const bool names_thread = !thread.empty() && thread != "-1" && thread != "0";
  Resumption resumption{.thread = names_thread ? hex_number(thread) : stopped_thread,
                        .steps = action.front() != 'c' && action.front() != 'C',
                        .alone = names_thread && actions.empty()};
  std::string_view arguments = action.substr(1);
  if (action.front() == 'C' || action.front() == 'S') {
    resumption.signal = from_gdb_signal(hex_number(arguments));
  } else if (action.front() == 'r') {
    resumption.range_start = hex_number(take_until(arguments, ','));
    resumption.range_end = hex_number(arguments);
  } else if (action != "c" && action != "s") {
    throw BadPacket();
  }
  return resumption;
}

}  // namespace gpuvp::platform::gdb
