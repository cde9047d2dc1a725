#include "platform/debug/gdb/debugger.h"

#include <fmt/core.h>

#include <algorithm>

#include "platform/os/process/diagnosis.h"
#include "platform/os/process/process.h"

namespace gpuvp::platform::gdb {
namespace {

using Fate = Retrace::Instruction::Fate;

/// The thread keeps the turn for so long, so that a function called from GDB returns before other threads move.
constexpr std::uint64_t instructions_after_a_change = 100'000;

std::uint64_t number_of(const Thread& thread) { return thread.number(); }

std::string shell_word(const std::string& text) {
  if (text.find_first_of(" \t\n'\"\\$`&|;<>()*?[]#~!{}") == std::string::npos) return text;
  std::string quoted = "'";
  for (const char letter : text) quoted += letter == '\'' ? std::string(R"('\'')") : std::string(1, letter);
  return quoted + "'";
}

}  // namespace

void Debugger::executing(Thread& thread, models::Cpu& cpu) {
  if (inferior_) return;
  inferior_.emplace(thread.process(), *gpu_, cpu);
  await_gdb(thread.process());
}

void Debugger::await_gdb(const Process& process) {
  fmt::print(stderr, "gpuvp: tenant \"{}\" waits for GDB:\n  gdb-multiarch {} -ex 'target remote 127.0.0.1:{}'\n",
             process.name(), shell_word(absolute(process.program().path())), connection_.port());
  connection_.await_client();
  if (!connection_.has_client()) return;
  session_.emplace(connection_, *inferior_);
  interrupt_wanted_ = true;
}

void Debugger::poll() {
  if (!inferior_ || ended_) return;
  // A thread that executes is the better place for a stop, but none has since the last call.
  if (interrupt_wanted_) pause(interruption(*inferior_->process().threads().front()));
  if (ended_) return;
  connection_.poll();
  if (!connection_.has_client()) {
    if (session_) end_session();
    return;
  }
  if (!session_) session_.emplace(connection_, *inferior_);
  interrupt_wanted_ = connection_.take_interrupt() || !session_->is_waiting();
}

bool Debugger::wants_run() const { return interrupt_wanted_ || resumption_.steps || !all_traps_.empty(); }

void Debugger::retrace(Thread& thread, Retrace& run) {
  const auto is_watched = [this](const MemoryAccess& access) { return all_traps_.watching(access) != nullptr; };
  const bool is_followed = number_of(thread) == resumption_.thread && (resumption_.steps || resumption_.alone);
  if (!interrupt_wanted_ && !(is_followed && (resumption_.steps || !has_moved_)) &&
      !run.may_meet(all_traps_.breakpoints, is_watched)) {
    return;
  }

  inferior_->set_pinned(thread, false);
  inferior_->take_changed();
  run.rewind();
  while (const Retrace::Instruction* instruction = run.look_ahead()) {
    // While a device answers, other threads run. So the stop comes after that, when the instruction is run again.
    if (instruction->fate == Fate::waits_for_device && thread.process().threads().size() > 1) return;
    if (!stop_before(thread, *instruction)) {
      run.abandon(ended_ || resumption_.signal != 0 ? 0 : instructions_after_a_change);
      continue;
    }
    if (instruction->fate != Fate::completes || !wants_run()) return;
    run.advance();
    if (number_of(thread) == resumption_.thread) has_moved_ = true;
  }
}

void Debugger::ran(Thread& thread, models::EngineStop stop) {
  inferior_->set_pinned(thread, stop.reason != models::StopReason::budget_spent);
}

bool Debugger::stop_before(Thread& thread, const Retrace::Instruction& instruction) {
  while (std::optional<Stop> stop = reason_to_stop(thread, instruction)) {
    if (!is_resumed(thread)) stop = interrupt_wanted_ ? interruption(thread) : arrival();
    if (!stop) break;
    pause(*stop);
    if (inferior_->take_changed() || resumption_.signal != 0 || ended_) return false;
  }
  return true;
}

std::optional<Stop> Debugger::reason_to_stop(const Thread& thread, const Retrace::Instruction& instruction) const {
  if (!session_) return std::nullopt;
  if (interrupt_wanted_) return interruption(thread);
  const bool is_followed = number_of(thread) == resumption_.thread;
  if (std::optional<Stop> stop = is_followed ? arrival() : std::nullopt) return stop;

  const Traps& traps = is_resumed(thread) ? session_->traps() : all_traps_;
  if (!(is_followed && resumption_.steps) && traps.breakpoints.contains(thread.registers.pc))
    return Stop::at_breakpoint(thread.number());
  // As on Arm's hardware, the stop comes before the access, and GDB steps over it.
  for (const MemoryAccess& access : instruction.accesses) {
    if (const Watchpoint* watchpoint = traps.watching(access))
      return Stop::at_watchpoint(thread.number(), *watchpoint, access);
  }
  return std::nullopt;
}

/// The stop of the resumption's thread, if it has come to where GDB sent it.
std::optional<Stop> Debugger::arrival() const {
  const Thread* thread = inferior_->thread(resumption_.thread);
  if (thread == nullptr) return Stop{};
  if (!has_moved_) return std::nullopt;
  const std::uint64_t pc = thread->registers.pc;
  if (session_->traps().breakpoints.contains(pc)) return Stop::at_breakpoint(resumption_.thread);
  const bool in_range = pc >= resumption_.range_start && pc < resumption_.range_end;
  return resumption_.steps && !in_range ? std::optional(Stop{resumption_.thread}) : std::nullopt;
}

Stop Debugger::interruption(const Thread& thread) const {
  if (!session_->is_waiting()) return {number_of(thread)};
  if (is_resumed(thread)) return {number_of(thread), SIGINT};
  return inferior_->thread(resumption_.thread) != nullptr ? Stop{resumption_.thread, SIGINT} : Stop{};
}

bool Debugger::is_resumed(const Thread& thread) const {
  return !resumption_.alone || number_of(thread) == resumption_.thread;
}

bool Debugger::allow_fault(Thread& thread, int signal, const models::Trap& trap) {
  if (!session_) return true;
  inferior_->set_pinned(thread, false);
  stop_for_signal(thread, signal, describe_fault(thread, trap));
  if (ended_) return false;
  if (session_ && resumption_.signal != signal) return false;
  fatal_signal_ = signal;
  has_moved_ = true;  // into a handler, if there is one
  return true;
}

void Debugger::process_ending(const ProcessEnd& ending, Thread* culprit) {
  const bool is_known = ending.exit_code || ending.signal == fatal_signal_;
  if (session_ && !is_known) {
    const auto& threads = inferior_->process().threads();
    for (const std::shared_ptr<Thread>& thread : threads) inferior_->set_pinned(*thread, true);
    stop_for_signal(culprit != nullptr ? *culprit : *threads.front(), ending.signal.value_or(SIGSTOP),
                    ending.incident ? ending.incident->text : "");
  }
  if (session_ && ending.exit_code) session_->tell_exit(*ending.exit_code);
  if (session_ && !ending.exit_code) session_->tell_death(ending.signal.value_or(SIGKILL));
  end_session();
  ended_ = true;
}

void Debugger::stop_for_signal(const Thread& thread, int signal, std::string_view cause) {
  if (const std::optional<Stop> stop = is_resumed(thread) ? std::nullopt : arrival()) pause(*stop);
  if (!session_) return;
  session_->print(cause);
  pause({is_resumed(thread) ? number_of(thread) : resumption_.thread, signal});
}

void Debugger::pause(const Stop& stop) {
  resumption_ = session_->serve(stop);
  has_moved_ = interrupt_wanted_ = false;
  if (resumption_.kind == Resumption::Kind::kill) kill();
  if (resumption_.kind != Resumption::Kind::run) return end_session();
  if (!resumption_.alone) all_traps_ = {};
  all_traps_.add(session_->traps());
  const bool is_passed_on = resumption_.signal == stop.signal && stop.signal != SIGINT;
  if (resumption_.signal != 0 && !is_passed_on) send_signal(resumption_.thread, resumption_.signal);
}

// A process must not end inside its engine, so these two act once the core has given way.

void Debugger::send_signal(std::uint64_t thread, int signal) {
  fatal_signal_ = signal;
  Clock& clock = inferior_->process().os().clock();
  clock.call_at(clock.now(), [this, thread, signal] {
    if (Thread* target = inferior_->thread(thread)) target->process().signals().send(*target, signal);
  });
}

void Debugger::kill() {
  ended_ = true;
  Process& process = inferior_->process();
  process.os().clock().call_at(process.os().clock().now(), [&process] {
    if (!process.threads().empty()) process.kill(*process.threads().front(), SIGKILL, "killed from GDB");
  });
}

void Debugger::finish() {
  if (!session_) return;
  session_->print("the simulation has ended before the program");
  session_->tell_death(SIGKILL);
  end_session();
}

void Debugger::end_session() {
  session_.reset();
  connection_.hang_up();
  resumption_ = {};
  all_traps_ = {};
  interrupt_wanted_ = false;
}

}  // namespace gpuvp::platform::gdb
