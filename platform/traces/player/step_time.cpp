#include "platform/traces/player/step_time.h"

#include <algorithm>
#include <cmath>
#include <deque>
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
    Player player(replay_, {}, RandomStream(0, ""), {});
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
    return replay_.cost_of_kernel(tag);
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

/// The 32nd root, within a tenth of 1: halving the host's work goes with kernels that are 2% shorter.
double kernel_scale_for(double host_scale) {
  for (int root = 0; root < 5; ++root) host_scale = std::sqrt(host_scale);
  return std::clamp(host_scale, 0.9, 1.1);
}

}  // namespace

Time step_time_alone(const Replay& replay, const models::GpuDescription& card) {
  return Rehearsal(replay, card).run() / static_cast<std::int64_t>(replay.trace->steps.size());
}

Time fit_step_time(Replay& replay, const models::GpuDescription& card, Time target) {
  constexpr double tolerance = 0.0005;
  constexpr double largest_scale = 1e6;
  constexpr int most_rounds = 24;

  bool scales_kernels = false;
  const auto error_at = [&](double scale) {
    replay.host_scale = scale;
    replay.kernel_scale = scales_kernels ? kernel_scale_for(scale) : 1;
    return to_seconds(step_time_alone(replay, card)) / to_seconds(target) - 1;
  };
  struct Point {
    double scale, error;
  };
  Point low{0, error_at(0)};
  Point high{1, error_at(1)};
  scales_kernels = 1 + low.error > 0.9 * (1 + high.error) && high.error > -0.25;
  if (scales_kernels) low.error = error_at(0);
  while (high.error < 0 && high.scale < largest_scale) {
    low = high;
    high = {high.scale * 4, error_at(high.scale * 4)};
  }

  // False position, with every third round a bisection, since the curve has knees.
  Point best = std::abs(low.error) < std::abs(high.error) ? low : high;
  for (int round = 0; round < most_rounds && std::abs(best.error) > tolerance; ++round) {
    if (low.error >= 0 || high.error <= 0) break;
    const double share = round % 3 == 2 ? 0.5 : low.error / (low.error - high.error);
    const double scale = low.scale + share * (high.scale - low.scale);
    best = {scale, error_at(scale)};
    (best.error < 0 ? low : high) = best;
  }
  replay.host_scale = best.scale;
  replay.kernel_scale = scales_kernels ? kernel_scale_for(best.scale) : 1;
  return scaled(target, 1 + best.error);
}

}  // namespace gpuvp::platform
