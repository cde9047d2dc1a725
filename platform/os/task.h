#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "base/units.h"
#include "models/cpu/cpu.h"
#include "platform/os/scheduling/policy.h"

namespace gpuvp::platform {

/// Bit N stands for core N.
using CoreMask = std::uint64_t;

/// What one tenant's tasks have had of the cores, summed over the tasks.
struct CoreUsage {
  std::string tenant;
  Time running{};
  Time polling{};                              ///< the part of `running` spent spinning on a GPU
  Time waiting{};                              ///< ready, with no core
  std::map<std::string, Time> waiting_behind;  ///< by the tenant that gave up the core; adds up to `waiting`
};

/// What the scheduler puts on cores: a program's thread, or the player of a trace.
class Task {
 public:
  /// `name` shows in the timeline. `usage` outlasts the simulation.
  Task(std::string name, CoreUsage& usage, CoreMask affinity)
      : name_(std::move(name)), usage_(usage), affinity_(affinity) {}
  virtual ~Task() = default;

  /// Does the next piece of work, on `cpu`'s own thread, and returns by `slice_end`. It is called again and again
  /// until the task tells the Scheduler otherwise. Other cores run, and may end this task, whenever `cpu` takes time.
  virtual void run(models::Cpu& cpu, Time slice_end) = 0;

  CoreMask affinity() const { return affinity_; }
  const TaskPriority& priority() const { return priority_; }
  bool ended() const { return state_ == State::ended; }

 private:
  friend class Scheduler;

  enum class State : std::uint8_t { blocked, ready, running, ended };
  enum class Spin : std::uint8_t { no, holding, yielding };

  const std::string name_;
  CoreUsage& usage_;
  CoreMask affinity_;
  TaskPriority priority_;
  Standing standing_;
  State state_ = State::blocked;
  Spin spin_ = Spin::no;
  bool yields_ = false;
  std::optional<unsigned> last_core_;
  Time work_left_{};  // core time to use up before run() is called again
  Time time_on_core_{};
  Time virtual_time_{};  // time_on_core_ over its weight, raised after a sleep so that sleeping earns no long claim
  Time ready_since_{};
  std::uint64_t arrival_ = 0;
};

}  // namespace gpuvp::platform
