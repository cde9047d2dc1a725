#pragma once

#include <algorithm>
#include <array>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "base/event_sink.h"
#include "models/gpu/description.h"
#include "models/gpu/engine/context.h"
#include "models/gpu/engine/job.h"

namespace gpuvp::models {

/// Copies between host and device. Each direction serves one at a time, in order of arrival, whoever has the SMs.
/// The two directions slow each other down, and on a card with one copy engine they share it.
/// Copies to another GPU go the way of those to the host, or have an engine of their own if there is a `peer_link`.
class CopyEngines {
 public:
  CopyEngines(const GpuDescription& gpu, EventSink& events, std::string group)
      : gpu_(gpu), events_(events), group_(std::move(group)) {}

  /// Moves on to `now`, which is at most `next_event`, and appends the jobs that have ended to `ended`.
  void advance_to(Time now, std::vector<Job*>& ended);
  void add(Job& job);
  void remove_all_of(const Context& context);
  /// Starts what can start. Call it after any change.
  void dispatch();
  /// Ends the spans of the copies under way at `now`.
  void flush_timeline(Time now);

  Time next_event() const { return std::min({engines_[0].end, engines_[1].end, engines_[peer_engine].end}); }
  /// Whose copy is ahead of `job`.
  ContextId obstacle_to(const Job& job) const;

 private:
  static constexpr std::size_t peer_engine = 2;

  struct Engine {
    std::deque<Job*> queue;  ///< the first is under way, unless `end` is never
    Time end = never;
    std::optional<TrackId> track;
  };

  std::size_t engine_of(const Job& job) const;
  double current_speed() const;
  void report(Engine& engine, Time end);
  void stop(Engine& engine);

  const GpuDescription& gpu_;
  EventSink& events_;
  std::string group_;
  std::array<Engine, 3> engines_;
  double speed_ = 1;
  Time now_{};
  bool changed_ = false;
};

}  // namespace gpuvp::models
