#pragma once

#include <csignal>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "platform/debug/retrace.h"

/// What GDB asks of a running process, and what it is told in return. Threads go by their numbers.
namespace gpuvp::platform::gdb {

struct Watchpoint {
  /// As the Z packet numbers them.
  enum class Kind : std::uint8_t { write = 2, read = 3, access = 4 };

  Kind kind = Kind::write;
  std::uint64_t address = 0;
  std::uint64_t size = 0;

  auto operator<=>(const Watchpoint&) const = default;
  bool is_hit_by(const MemoryAccess& access) const;
};

/// None of these is written into the program's memory.
struct Traps {
  std::set<std::uint64_t> breakpoints;
  std::set<Watchpoint> watchpoints;

  bool empty() const { return breakpoints.empty() && watchpoints.empty(); }
  void add(const Traps& others);
  /// Does what a Z or z packet says. False for a kind that there is not.
  bool change(std::string_view arguments, bool insert);
  const Watchpoint* watching(const MemoryAccess& access) const;
};

struct Stop {
  /// 0 says that all the threads which GDB resumed have ended.
  std::uint64_t thread = 0;
  int signal = SIGTRAP;
  std::string reason;  ///< fields for the stop reply

  static Stop at_breakpoint(std::uint64_t thread) { return {thread, SIGTRAP, "swbreak:;"}; }
  static Stop at_watchpoint(std::uint64_t thread, const Watchpoint& watchpoint, const MemoryAccess& access);
  std::string reply() const;
};

struct Resumption {
  enum class Kind : std::uint8_t { run, detach, kill };

  Kind kind = Kind::run;
  std::uint64_t thread = 0;  ///< the one that the next three are about
  int signal = 0;
  bool steps = false;
  std::uint64_t range_start = 0, range_end = 0;  ///< a step goes on while it is in here
  bool alone = false;                            ///< GDB takes all other threads to be standing still

  /// From the actions of a vCont packet. One that names no thread is about `stopped_thread`.
  static Resumption parse(std::string_view actions, std::uint64_t stopped_thread);
};

}  // namespace gpuvp::platform::gdb
