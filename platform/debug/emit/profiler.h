#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "platform/debug/emit/profile.h"
#include "platform/debug/retracing_engine.h"
#include "platform/os/process/symbols.h"

namespace gpuvp::platform {

/// Puts down all the time of one process's threads to functions. It counts every block, and samples nothing.
class Profiler : public Retracer {
 public:
  Profiler(std::string name, Process& process) : name_(std::move(name)), process_(process) {}

  /// Called when the simulation has ended.
  Profile finish();

 private:
  /// One thread's time since it was last put down.
  struct Account {
    Time since{};
    Time on_core{};  ///< the scheduler's total at that moment
    TimeUse use = TimeUse::core;
    FunctionTime* function = nullptr;
    std::vector<std::pair<FunctionTime*, std::uint64_t>> instructions;  ///< of the present quantum
  };

  void executing(Thread& thread, models::Cpu& cpu) override;
  bool wants_run() const override { return true; }
  void retrace(Thread& thread, Retrace& run) override;
  void executed(Thread& thread, const models::Trap& trap) override;
  void called_system(Thread& thread) override;
  void thread_ending(Thread& thread) override;

  Account& settle(const Thread& thread);
  static void share_out(Account& account, Time time);
  FunctionTime& function_at(std::uint64_t address);
  FunctionTime& caller_of_system(const Thread& thread);

  const std::string name_;
  Process& process_;
  std::map<int, Account> accounts_;  // by thread
  std::map<std::string, FunctionTime> by_name_;
  std::unordered_map<std::uint64_t, FunctionTime*> by_address_;
};

}  // namespace gpuvp::platform
