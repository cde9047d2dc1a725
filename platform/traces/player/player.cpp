#include "platform/traces/player/player.h"

#include <algorithm>
#include <utility>

namespace gpuvp::platform {

Player::Player(const Replay& replay, const PlayerOptions& options, RandomStream random, Time start)
    : replay_(replay), options_(options), random_(random), streams_(replay.trace->streams.size()) {
  arrival_ = options_.arrivals ? arrival_after(start, random_) : start;
  step_interval_ = is_open_loop() ? mean_gap() : replay.throttled_step;
  update_duty(step_interval_);
}

void Player::update_duty(Time interval) {
  if (replay_.throttling == 1) return;
  step_interval_ += (interval - step_interval_) / 4;
  duty_ = to_seconds(replay_.throttled_step) / to_seconds(std::max(step_interval_, replay_.throttled_step));
}

Time Player::arrival_after(Time last, RandomStream& random) const {
  const Time gap = options_.period ? *options_.period : from_seconds(random.exponential(1 / options_.arrivals->hertz));
  return later_by(last, std::max(gap, Time{1}));
}

Player::Next Player::play(Time now, Time horizon, PlayerPort& port) {
  std::optional<Next> next;
  while (!next) {
    switch (stage_) {
      case Stage::between_steps:
        next = begin_step(now, port);
        break;
      case Stage::in_step:
        next = make_calls(now, horizon, port);
        break;
      case Stage::closing_step:
        next = close_step(now);
        break;
      case Stage::done:
        next = Done{};
    }
  }
  return *next;
}

std::optional<Player::Next> Player::begin_step(Time now, PlayerPort& port) {
  if (arrival_ > now) return Sleep{arrival_};
  if (!is_open_loop()) arrival_ = now;
  if (options_.deadline) port.set_deadline(now, later_by(arrival_, *options_.deadline));
  for (StreamCounts& stream : streams_) stream.before_step = stream.submitted;
  if (steps_begun_++ > 0) update_duty(now - step_start_);
  step_start_ = now;
  stage_ = Stage::in_step;
  return std::nullopt;
}

std::optional<Player::Next> Player::make_calls(Time now, Time horizon, PlayerPort& port) {
  for (Time time = now;; ++action_) {
    const ReplayAction& action = replay_.actions[action_];
    const Time work = replay_.work_before(action_);
    time = later_by(time, work - std::exchange(work_done_, Time{}));
    const bool only_queues =
        action.kind == ReplayAction::Kind::submit || action.kind == ReplayAction::Kind::stream_wait;
    if (time > (only_queues ? std::max(horizon, now) : now)) {
      work_done_ = work;
      return Work{time - now};
    }

    StreamCounts& stream = streams_[action.stream];
    switch (action.kind) {
      case ReplayAction::Kind::submit:
        port.submit(time, action.stream, action.operand);
        ++stream.submitted;
        break;
      case ReplayAction::Kind::stream_wait:
        port.stream_wait(time, action.stream, action.operand, streams_[action.operand].before_step + action.count);
        ++stream.submitted;
        break;
      case ReplayAction::Kind::host_wait:
        if (stream.before_step + action.count <= stream.awaited) break;
        stream.awaited = stream.before_step + action.count;
        ++action_;
        return AwaitStream{action.stream, stream.awaited};
      case ReplayAction::Kind::end_step:
        action_ = (action_ + 1) % replay_.actions.size();
        streams_closed_ = 0;
        stage_ = Stage::closing_step;
        return std::nullopt;
    }
  }
}

std::optional<Player::Next> Player::close_step(Time now) {
  // A request is answered once its GPU work is done. A plain loop may run ahead of the GPU, as it did, by one step.
  const bool is_last = steps_begun_ == options_.steps;
  const bool may_run_ahead = !is_last && !is_open_loop() && !options_.deadline;
  for (; streams_closed_ < streams_.size(); ++streams_closed_) {
    StreamCounts& stream = streams_[streams_closed_];
    const std::uint64_t count = may_run_ahead ? stream.before_step : stream.submitted;
    if (count <= stream.awaited) continue;
    stream.awaited = count;
    return AwaitStream{streams_closed_, count};
  }

  ++results_.steps_ended;
  // In an endless run, a first step that leaves work behind only fills the pipeline, and would spoil the mean.
  const auto has_work_left = [](const StreamCounts& stream) { return stream.awaited < stream.submitted; };
  if (steps_begun_ > 1 || options_.steps || std::ranges::none_of(streams_, has_work_left)) {
    results_.steps.add(now - step_start_);
    results_.latency.add(now - arrival_);
  }
  if (options_.deadline && now - arrival_ > *options_.deadline) ++results_.missed_deadlines;
  arrival_ = is_open_loop() ? arrival_after(arrival_, random_) : now;
  stage_ = is_last ? Stage::done : Stage::between_steps;
  return std::nullopt;
}

PlayerResults Player::results(Time now) const {
  PlayerResults results = results_;
  if (is_open_loop() && stage_ != Stage::done && now > arrival_) {
    results.backlog = (now - arrival_) / std::max(mean_gap(), Time{1});
  }
  if (!options_.deadline || stage_ == Stage::done || now - arrival_ <= *options_.deadline) return results;
  ++results.missed_deadlines;
  if (!is_open_loop()) return results;

  // Those queued behind it are overdue too. An absurd rate is counted by its mean, not one by one.
  constexpr std::uint64_t most_counted = 1'000'000;
  const Time latest = now - *options_.deadline;
  RandomStream random = random_;
  Time arrival = arrival_after(arrival_, random);
  for (std::uint64_t counted = 0; arrival < latest && counted < most_counted; ++counted) {
    ++results.missed_deadlines;
    arrival = arrival_after(arrival, random);
  }
  if (arrival < latest) results.missed_deadlines += (latest - arrival) / std::max(mean_gap(), Time{1});
  return results;
}

}  // namespace gpuvp::platform
