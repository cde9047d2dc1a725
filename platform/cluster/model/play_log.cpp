#include <algorithm>

#include "base/error.h"
#include "platform/cluster/model/capacity.h"
#include "platform/cluster/model/queue.h"
#include "platform/cluster/model/runs.h"
#include "platform/cluster/model/usage_meter.h"

namespace gpuvp::platform::cluster {
namespace {

/// At each moment jobs end, then events happen, then jobs are submitted, and only then do jobs start.
class EventLoop final : Starter {
 public:
  EventLoop(const Workload& workload, Slowdowns& slowdowns, const ScheduleHooks& hooks)
      : workload_(workload),
        study_(workload.study()),
        hooks_(hooks),
        cluster_(workload, study_.nodes, slowdowns),
        placement_(make_placement({workload, cluster_, slowdowns})),
        queue_(make_queue({workload, cluster_, *placement_})),
        meter_(workload, cluster_),
        up_now_(workload, study_.nodes),
        up_now_or_later_(workload, study_.nodes),
        joins_to_come_(study_.nodes.size()),
        queued_at_(workload.size()) {
    outcome_.jobs.resize(workload.size());
    for (std::uint32_t index = 0; index < workload.size(); ++index) outcome_.jobs[index].job = index;
    remove_absent_nodes();
  }

  Outcome run() {
    while (const std::optional<LogTime> time = next_moment()) {
      if (hooks_.stop != nullptr && *hooks_.stop) break;
      if (hooks_.on_progress) hooks_.on_progress(cluster_.now());
      advance_to(std::min(*time, study_.duration.value_or(*time)));
      end_jobs();
      if (cluster_.now() == study_.duration) break;
      while (next_event_ < study_.events.size() && study_.events[next_event_].at <= *time) {
        apply(study_.events[next_event_++]);
      }
      while (next_job_ < workload_.size() && workload_.job(next_job_).submit <= *time) enqueue(next_job_++);
      queue_->start_jobs(*this);
    }
    return finish();
  }

 private:
  JobOutcome& row(JobId job) { return outcome_.jobs[workload_.index_in_log(job)]; }

  void remove_absent_nodes() {
    std::vector<bool> is_decided(study_.nodes.size());
    for (const Event& event : study_.events) {
      if (event.action == Event::Action::slow) continue;
      if (event.action == Event::Action::join) {
        ++joins_to_come_[event.node];
        if (!is_decided[event.node]) set_up(event.node, false);
      }
      is_decided[event.node] = true;
    }
  }

  /// None when all is done. Events alone do not keep a run going.
  std::optional<LogTime> next_moment() {
    LogTime next = LogTime::max();
    if (const auto end = cluster_.next_end()) next = end->first;
    if (next_job_ < workload_.size()) next = std::min(next, workload_.job(next_job_).submit);
    if (next == LogTime::max() && set_aside_.empty()) return std::nullopt;
    if (next_event_ < study_.events.size()) next = std::min(next, study_.events[next_event_].at);
    return next == LogTime::max() ? std::nullopt : std::optional(std::max(next, cluster_.now()));
  }

  void advance_to(LogTime time) {
    if (time >= end_of_time) {
      throw InputError("the jobs would take more than 100,000 years. Check the log's run times, or set a duration");
    }
    if (time > cluster_.now()) series_.extend_to(time, meter_.read(waiting_jobs_));
    cluster_.advance_to(time);
  }

  void end_jobs() {
    for (auto end = cluster_.next_end(); end && end->first <= cluster_.now(); end = cluster_.next_end()) {
      JobOutcome& job = row(end->second);
      job.allocation = stop(end->second);
      job.status = JobStatus::finished;
      job.end = cluster_.now();
    }
  }

  void apply(const Event& event) {
    if (event.action == Event::Action::slow) return cluster_.set_slowness(event.node, event.factor);
    std::vector<JobId> lost;
    if (event.action == Event::Action::join) {
      --joins_to_come_[event.node];
    } else {
      for (const Cluster::Holding& holding : cluster_.holdings(event.node)) lost.push_back(holding.job);
      for (const JobId job : lost) stop(job);
    }
    set_up(event.node, event.action == Event::Action::join);
    for (const JobId job : lost) {
      ++row(job).restarts;
      enqueue(job);
    }
    review_set_aside();
  }

  void set_up(std::uint32_t node, bool is_up) {
    cluster_.set_up(node, is_up);
    up_now_.include(node, is_up);
    up_now_or_later_.include(node, is_up || joins_to_come_[node] > 0);
  }

  void enqueue(JobId job) {
    row(job).status = JobStatus::waiting;
    queued_at_[job] = cluster_.now();
    ++waiting_jobs_;
    if (!set_aside_if_too_large(job)) queue_->add(job);
  }

  /// Such a job waits outside the queue for nodes to join, so that it holds nobody up, or never fits.
  bool set_aside_if_too_large(JobId job) {
    const Shape& shape = workload_.shape(job);
    if (up_now_.holds(shape)) return false;
    if (up_now_or_later_.holds(shape)) {
      set_aside_[shape.index].push_back(job);
    } else {
      refuse(job);
    }
    return true;
  }

  void review_set_aside() {
    std::erase_if(set_aside_, [&](const auto& entry) {
      const Shape& shape = workload_.shapes()[entry.first];
      const bool fits_now = up_now_.holds(shape);
      if (!fits_now && up_now_or_later_.holds(shape)) return false;
      for (const JobId job : entry.second) fits_now ? queue_->add(job) : refuse(job);
      return true;
    });
  }

  void refuse(JobId job) {
    end_wait(job);
    up_now_or_later_.refuse(workload_.shape(job), row(job), outcome_.reasons);
  }

  void end_wait(JobId job) {
    row(job).wait += cluster_.now() - queued_at_[job];
    --waiting_jobs_;
  }

  bool offer(JobId job) override {
    std::optional<Allocation> allocation = placement_->place(job, workload_.shape(job), cluster_.free());
    if (!allocation) return set_aside_if_too_large(job);
    start(job, std::move(*allocation));
    return true;
  }

  void start(JobId job, Allocation allocation) override {
    if (hooks_.on_start) hooks_.on_start(workload_.index_in_log(job), cluster_.now(), allocation);
    end_wait(job);
    row(job).status = JobStatus::running;
    row(job).start = cluster_.now();
    cluster_.start(job, std::move(allocation));
    queue_->on_start(job);
  }

  Allocation stop(JobId job) {
    queue_->on_stop(job, row(job).start);
    return cluster_.stop(job);
  }

  Outcome finish() {
    outcome_.end = cluster_.now();
    outcome_.cut_short = hooks_.stop != nullptr && *hooks_.stop;
    outcome_.usage = outcome_.end > LogTime{} ? series_.mean() : meter_.read(waiting_jobs_);
    outcome_.samples = series_.samples();
    for (JobId job = 0; job < next_job_; ++job) {
      if (row(job).status == JobStatus::running) row(job).allocation = cluster_.allocation(job);
      if (row(job).status != JobStatus::waiting) continue;
      up_now_or_later_.holds(workload_.shape(job)) ? end_wait(job) : refuse(job);
    }
    return std::move(outcome_);
  }

  const Workload& workload_;
  const Study& study_;
  const ScheduleHooks& hooks_;
  Cluster cluster_;
  std::unique_ptr<Placement> placement_;
  std::unique_ptr<Queue> queue_;
  UsageMeter meter_;
  UsageSeries series_;
  Capacity up_now_, up_now_or_later_;
  std::vector<std::uint32_t> joins_to_come_;               // by node
  std::map<std::uint32_t, std::vector<JobId>> set_aside_;  // by shape
  std::vector<LogTime> queued_at_;
  std::size_t waiting_jobs_ = 0;
  JobId next_job_ = 0;
  std::size_t next_event_ = 0;
  Outcome outcome_;
};

}  // namespace

Outcome play_log(const Workload& workload, Slowdowns& slowdowns, const ScheduleHooks& hooks) {
  return EventLoop(workload, slowdowns, hooks).run();
}

}  // namespace gpuvp::platform::cluster
