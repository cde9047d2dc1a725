#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "platform/debug/gdb/connection.h"
#include "platform/debug/gdb/inferior.h"
#include "platform/debug/gdb/run_control.h"

namespace gpuvp::platform::gdb {

/// One GDB's conversation, in all-stop mode, from its first packet until it leaves.
class Session {
 public:
  Session(Connection& connection, Inferior& inferior) : connection_(connection), inferior_(inferior) {}

  /// Tells of the stop, and answers packets until one says how to go on. A GDB that vanishes has detached.
  Resumption serve(const Stop& stop);
  /// Whether GDB has resumed the process, and waits to hear of it.
  bool is_waiting() const { return waiting_; }
  const Traps& traps() const { return traps_; }

  /// Prints a line on the console of a GDB that waits.
  void print(std::string_view text);
  void tell_exit(int code);
  void tell_death(int signal);

 private:
  std::optional<Resumption> resumption_in(std::string_view packet);
  std::string answer(std::string_view packet);
  std::string select_thread(std::string_view arguments);
  std::string read_registers(std::string_view number) const;
  std::string write_registers(std::string_view number, std::string_view digits);
  std::string read_memory(std::string_view arguments);
  std::string write_memory(std::string_view arguments, std::string (*decode)(std::string_view));
  Thread& selected_thread() const;

  Connection& connection_;
  Inferior& inferior_;
  Traps traps_;
  Stop stop_;
  std::uint64_t selected_ = 0;
  bool waiting_ = false;
};

}  // namespace gpuvp::platform::gdb
