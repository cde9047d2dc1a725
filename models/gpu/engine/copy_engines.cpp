#include "models/gpu/engine/copy_engines.h"

#include <algorithm>
#include <span>
#include <utility>

namespace gpuvp::models {
namespace {

const CopyOperation& copy_of(const Job& job) { return std::get<CopyOperation>(job.operation); }

}  // namespace

std::size_t CopyEngines::engine_of(const Job& job) const {
  const CopyDirection direction = copy_of(job).direction;
  if (direction == CopyDirection::to_peer && gpu_.peer_link) return peer_engine;
  return gpu_.copy_engines > 1 && direction != CopyDirection::to_device ? 1 : 0;
}

void CopyEngines::advance_to(Time now, std::vector<Job*>& ended) {
  now_ = now;
  for (Engine& engine : engines_) {
    if (engine.end > now) continue;
    ended.push_back(engine.queue.front());
    stop(engine);
  }
}

void CopyEngines::add(Job& job) {
  engines_[engine_of(job)].queue.push_back(&job);
  changed_ = true;
}

void CopyEngines::remove_all_of(const Context& context) {
  for (Engine& engine : engines_) {
    if (engine.end != never && engine.queue.front()->context == &context) stop(engine);
    std::erase_if(engine.queue, [&](const Job* job) { return job->context == &context; });
  }
}

void CopyEngines::stop(Engine& engine) {
  report(engine, now_);
  --engine.queue.front()->context->running_copies;
  engine.queue.pop_front();
  engine.end = never;
  changed_ = true;
}

double CopyEngines::current_speed() const {
  if (engines_[0].queue.empty() || engines_[1].queue.empty()) return 1;
  const Job& up = *engines_[0].queue.front();
  // What a trace recorded already includes how its own copies slowed each other.
  if (copy_of(up).duration && up.context == engines_[1].queue.front()->context) return 1;
  double wanted = 0;
  for (const Engine& engine : std::span(engines_).first(peer_engine)) {
    const Job& job = *engine.queue.front();
    wanted += static_cast<double>(copy_of(job).size.count) / to_seconds(std::max(job.cost.duration, Time{1}));
  }
  return std::clamp(gpu_.pcie_both_ways.bytes_per_second / std::max(wanted, 1.0), 0.5, 1.0);
}

void CopyEngines::dispatch() {
  if (!std::exchange(changed_, false)) return;
  const double old_speed = std::exchange(speed_, current_speed());
  const auto at_new_speed = [&](Time left, double speed) {
    return later_by(now_, speed == speed_ ? left : from_seconds(to_seconds(left) * speed / speed_));
  };
  for (Engine& engine : engines_) {
    if (engine.queue.empty()) continue;
    Job& job = *engine.queue.front();
    const bool shares_pcie = &engine != &engines_[peer_engine];
    if (job.started == never) {
      job.started = now_;
      ++job.context->running_copies;
      engine.end = std::min(at_new_speed(job.cost.duration, shares_pcie ? 1 : speed_), never - Time{1});
    } else if (shares_pcie) {
      engine.end = std::min(at_new_speed(engine.end - now_, old_speed), never - Time{1});
    }
  }
}

void CopyEngines::flush_timeline(Time now) {
  for (Engine& engine : engines_) {
    if (engine.end != never) report(engine, now);
  }
}

void CopyEngines::report(Engine& engine, Time end) {
  if (!engine.track) engine.track = events_.track(group_, "copy engine " + std::to_string(&engine - engines_.data()));
  const Job& job = *engine.queue.front();
  events_.span(*engine.track, job.cost.name, job.started, end,
               {{"tenant", job.context->label}, {"bytes", static_cast<std::int64_t>(copy_of(job).size.count)}});
}

ContextId CopyEngines::obstacle_to(const Job& job) const { return engines_[engine_of(job)].queue.front()->context->id; }

}  // namespace gpuvp::models
