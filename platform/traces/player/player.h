#pragma once

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "base/histogram.h"
#include "base/random.h"
#include "base/units.h"
#include "platform/traces/player/replay.h"

namespace gpuvp::platform {

/// Where a player's commands go. Streams are those of the trace, and `time` is when the host makes the call.
class PlayerPort {
 public:
  virtual ~PlayerPort() = default;

  virtual void submit(Time time, std::uint32_t stream, std::uint32_t operation) = 0;
  virtual void stream_wait(Time time, std::uint32_t stream, std::uint32_t other, std::uint64_t count) = 0;
  virtual void set_deadline(Time time, Time due) = 0;
};

/// With neither `arrivals` nor `period`, each step starts when the one before it ends.
struct PlayerOptions {
  std::optional<Frequency> arrivals;
  std::optional<Time> period;
  std::optional<Time> deadline;
  std::optional<std::uint64_t> steps;  ///< how many to play; with none, they repeat for ever
};

struct PlayerResults {
  std::uint64_t steps_ended = 0;  ///< also a first one that is left out of the times
  std::uint64_t backlog = 0;      ///< about how many requests were queued at the end
  TimeHistogram steps;            ///< from a step's start to its end
  TimeHistogram latency;          ///< from its request's arrival
  /// Requests that ended late, and those that were overdue and unfinished when the run stopped.
  std::uint64_t missed_deadlines = 0;
};

/// Plays a Replay as its host thread would, one step for each request. It keeps no clock: its owner lets time pass.
class Player {
 public:
  // What the thread does before `play` is called again.
  struct Work {
    Time time{};
  };
  struct AwaitStream {
    std::uint32_t stream = 0;
    std::uint64_t count = 0;
  };
  struct Sleep {
    Time until{};
  };
  struct Done {};
  using Next = std::variant<Work, AwaitStream, Sleep, Done>;

  /// The first request can arrive at `start`.
  Player(const Replay& replay, const PlayerOptions& options, RandomStream random, Time start);

  /// Makes the calls from `now` on, each with its own time, until one has to wait or would come after `horizon`.
  Next play(Time now, Time horizon, PlayerPort& port);

  models::KernelCost cost_of_kernel(std::uint32_t operation) const { return replay_.cost_of_kernel(operation, duty_); }
  PlayerResults results(Time now) const;

 private:
  enum class Stage : std::uint8_t { between_steps, in_step, closing_step, done };

  std::optional<Next> begin_step(Time now, PlayerPort& port);
  std::optional<Next> make_calls(Time now, Time horizon, PlayerPort& port);
  std::optional<Next> close_step(Time now);
  bool is_open_loop() const { return options_.arrivals || options_.period; }
  Time mean_gap() const { return options_.period ? *options_.period : options_.arrivals->time_of(1); }
  void update_duty(Time interval);
  Time arrival_after(Time last, RandomStream& random) const;

  const Replay& replay_;
  PlayerOptions options_;
  RandomStream random_;
  PlayerResults results_;

  Stage stage_ = Stage::between_steps;
  std::size_t action_ = 0;
  Time work_done_{};  // of that action's
  std::uint32_t streams_closed_ = 0;
  std::uint64_t steps_begun_ = 0;
  Time arrival_{};  // of the request at hand
  Time step_start_{};
  Time step_interval_{};  // smoothed, from start to start
  double duty_ = 1;

  struct StreamCounts {
    std::uint64_t submitted = 0;
    std::uint64_t before_step = 0;
    std::uint64_t awaited = 0;
  };
  std::vector<StreamCounts> streams_;
};

}  // namespace gpuvp::platform
