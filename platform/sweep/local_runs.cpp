#include "platform/sweep/local_runs.h"

#include <fmt/core.h>

#include <csignal>
#include <map>
#include <thread>

#include "base/child_process.h"

namespace gpuvp::platform::sweep {
namespace {

using State = PointRun::State;
using Processes = std::map<PointRun*, ChildProcess>;

constexpr std::chrono::milliseconds between_looks{5};

void start(PointRun& run, Processes& processes) {
  run.folder.assign(run.task);
  HostCommand command{point_command()};
  command.words.push_back(run.folder.path());
  processes.try_emplace(&run, command, run.folder.log());
  run.state = State::running;
}

std::string how_it_ended(int exit_code) {
  const int signal = exit_code - exit_code_of_signal(0);
  if (signal <= 0) return fmt::format("its process ended with code {}. See its run.log", exit_code);
  return fmt::format("its process ended by {}{}", signal_text(signal),
                     signal == SIGKILL ? ". The host may have run out of memory: try a smaller -j" : "");
}

void collect_ended(Processes& processes) {
  for (auto next = processes.begin(); next != processes.end();) {
    const std::optional<int> exit_code = next->second.exit_code();
    if (exit_code) next->first->collect(how_it_ended(*exit_code));
    next = exit_code ? processes.erase(next) : std::next(next);
  }
}

/// A process that is asked first removes its drafts and scratch files.
void stop_all(Processes& processes) {
  constexpr std::chrono::seconds patience{15};
  for (auto& [run, process] : processes) process.ask_to_stop();
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (auto& [run, process] : processes) {
    while (!process.exit_code() && std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_for(between_looks);
    }
    run->state = run->folder.is_finished(run->task.fingerprint) ? State::finished : State::waiting;
  }
}

}  // namespace

void run_here(Sweep& sweep, std::size_t most_at_once, const Watch& watch) {
  Processes processes;
  auto next = sweep.runs().begin();
  while (!*watch.stop) {
    collect_ended(processes);
    for (; next != sweep.runs().end() && processes.size() < most_at_once; ++next) {
      if (next->state == State::waiting) start(*next, processes);
    }
    if (processes.empty()) return;
    watch.on_progress();
    std::this_thread::sleep_for(between_looks);
  }
  stop_all(processes);
}

}  // namespace gpuvp::platform::sweep
