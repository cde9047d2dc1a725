#include "platform/traces/player/step_time.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <utility>
#include <vector>

#include "base/scaled_time.h"
#include "models/gpu/engine.h"
#include "platform/traces/player/player.h"

namespace gpuvp::platform {
namespace {

/// Plays a replay straight into engines, with no bus or operating system between.
class Rehearsal final : public PlayerPort, public models::GpuClient {
 public:
  Rehearsal(const Replay& replay, const models::GpuDescription& card)
      : replay_(replay), latency_(card.pcie_latency), completed_(replay.trace->streams.size()) {
    for (std::size_t gpu = 0; gpu < replay.trace->gpus.size(); ++gpu) {
      engines_.emplace_back(card, models::SharingOptions{}, no_events_, "").open_context({}, *this);
    }
    for (std::uint32_t stream = 0; stream < completed_.size(); ++stream) {
      engine_of(stream).create_stream({}, id_of(stream), {replay.trace->streams[stream].priority, false});
    }
  }

  Time run() {
    Player player(replay_, {.steps = replay_.trace->steps.size()}, RandomStream(0, ""), {});
    for (Time now{};;) {
      const Player::Next next = player.play(now, never, *this);
      if (const auto* work = std::get_if<Player::Work>(&next)) {
        now = later_by(now, work->time);
      } else if (const auto* wait = std::get_if<Player::AwaitStream>(&next)) {
        models::GpuEngine& engine = engine_of(wait->stream);
        while (completed_[wait->stream] < wait->count) {
          if (engine.next_event() == never) return never;
          engine.advance_to(engine.next_event());
          now = std::max(now, later_by(engine.now(), latency_));
        }
      } else {
        return now;
      }
    }
  }

 private:
  static models::StreamId id_of(std::uint32_t stream) { return models::StreamId{stream + 1}; }
  models::GpuEngine& engine_of(std::uint32_t stream) { return engines_[replay_.trace->streams[stream].gpu]; }

  void send(Time time, std::uint32_t stream, const models::Operation& operation, std::uint64_t tag) {
    engine_of(stream).advance_to(later_by(time, latency_));
    engine_of(stream).submit({}, id_of(stream), operation, tag);
  }

  void submit(Time time, std::uint32_t stream, std::uint32_t operation) override {
    send(time, stream, replay_.gpu_operation(operation), operation);
  }
  void stream_wait(Time time, std::uint32_t stream, std::uint32_t other, std::uint64_t count) override {
    send(time, stream, models::WaitOperation{id_of(other), count}, 0);
  }
  void set_deadline(Time /*time*/, Time /*due*/) override {}

  models::KernelCost kernel_ready(models::StreamId /*stream*/, std::uint64_t tag) override {
    return replay_.cost_of_kernel(tag, 1);
  }
  void operation_completed(models::StreamId stream, std::uint64_t /*tag*/) override {
    ++completed_[static_cast<std::uint32_t>(stream) - 1];
  }

  const Replay& replay_;
  Time latency_;
  EventSink no_events_;
  std::deque<models::GpuEngine> engines_;
  std::vector<std::uint64_t> completed_;  // by stream
};

struct Trial {
  double value = 0;
  double error = 0;  ///< of the step time, as a share of the target
};

/// The value from `low` to `high` with the least error, which must grow with the value.
template <class Try>
Trial solve(Trial low, Trial high, Try trial) {
  constexpr double tolerance = 0.0005;
  constexpr int most_rounds = 24;
  Trial best = std::abs(low.error) < std::abs(high.error) ? low : high;
  for (int round = 0; round < most_rounds && std::abs(best.error) > tolerance; ++round) {
    if (low.error >= 0 || high.error <= 0) break;
    // False position, with every third round a bisection, since the curve has knees.
    const double share = round % 3 == 2 ? 0.5 : low.error / (low.error - high.error);
    best = trial(low.value + share * (high.value - low.value));
    (best.error < 0 ? low : high) = best;
  }
  return best;
}

/// The 32nd root, down to 0.9: halving the host's work goes with kernels that are 2% shorter.
double kernel_scale_for(double host_scale) {
  for (int root = 0; root < 5; ++root) host_scale = std::sqrt(host_scale);
  return std::clamp(host_scale, 0.9, 1.0);
}

}  // namespace

Time step_time_alone(const Replay& replay, const models::GpuDescription& card) {
  return Rehearsal(replay, card).run() / static_cast<std::int64_t>(replay.trace->steps.size());
}

Time fit_step_time(Replay& replay, const models::GpuDescription& card, Time target) {
  constexpr double least_kernel_scale = 0.85;
  constexpr double most_throttling = 1.3;
  constexpr double largest_host_scale = 1e6;

  const auto measure = [&](double value) {
    return Trial{value, to_seconds(step_time_alone(replay, card)) / to_seconds(target) - 1};
  };
  bool gpu_bound = false;
  const auto try_host_scale = [&](double scale) {
    replay.host_scale = scale;
    replay.kernel_scale = gpu_bound ? kernel_scale_for(scale) : 1;
    return measure(scale);
  };
  const auto try_kernel_scale = [&](double scale) {
    replay.kernel_scale = scale;
    return measure(scale);
  };
  const auto try_throttling = [&](double factor) {
    replay.throttling = factor;
    return measure(factor);
  };
  const auto settle = [&](Trial low, Trial high, auto trial) {
    return scaled(target, 1 + trial(solve(low, high, trial).value).error);
  };

  const Trial without_host = try_host_scale(0);
  Trial recorded = try_host_scale(1);
  gpu_bound = 1 + without_host.error > 0.9 * (1 + recorded.error);
  if (recorded.error > 0) {
    const Trial least = try_host_scale(0);
    if (least.error <= 0) return settle(least, recorded, try_host_scale);
    const Trial longest{replay.kernel_scale, least.error};
    return settle(try_kernel_scale(least_kernel_scale), longest, try_kernel_scale);
  }
  if (gpu_bound) {
    replay.throttled_step = target;
    if (const Trial most = try_throttling(most_throttling); most.error >= 0) {
      return settle(recorded, most, try_throttling);
    }
    replay.throttling = 1;
  }
  Trial slower = try_host_scale(4);
  while (slower.error < 0 && slower.value < largest_host_scale) {
    recorded = std::exchange(slower, try_host_scale(slower.value * 4));
  }
  return settle(recorded, slower, try_host_scale);
}

}  // namespace gpuvp::platform
