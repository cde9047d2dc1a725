#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

#include "platform/cluster/model/queue.h"

namespace gpuvp::platform::cluster {
namespace {

/// The oldest job of the user who has used least. Nothing passes a job that has to wait.
/// A job is charged for its estimate as it starts, or one user's burst would take all that is free, and the charge is
/// put right when it stops.
class FairShare final : public Queue {
 public:
  explicit FairShare(const QueueContext& context)
      : workload_(context.workload), cluster_(context.cluster), users_(workload_.study().log.users.size() + 1) {
    for (const Node& node : cluster_.nodes()) {
      milli_cpus_ += node.milli_cpus;
      milli_gpus_ += node.gpus * whole;
    }
  }

  void add(JobId job) override {
    change_user(job, [&](User& user) { user.waiting.push(job); });
  }

  void start_jobs(Starter& starter) override {
    forget_old_usage();
    while (!turns_.empty()) {
      const JobId job = turns_.begin()->second;
      if (!starter.offer(job)) return;
      change_user(job, [](User& user) { user.waiting.pop(); });
    }
  }

  void on_start(JobId job) override { charge(job, seconds_of(workload_.estimate(job))); }

  void on_stop(JobId job, LogTime started) override {
    forget_old_usage();
    charge(job, seconds_of(cluster_.now() - started) - aged(seconds_of(workload_.estimate(job)), started / half_life));
  }

 private:
  /// Slurm's default.
  static constexpr LogTime half_life = std::chrono::weeks{1};

  struct User {
    double usage = 0;  ///< in seconds of the whole cluster
    MinHeap<JobId> waiting;
  };

  template <class Edit>
  void change_user(JobId job, Edit edit) {
    // Jobs that name no user count as one user's.
    User& user = users_[std::min<std::size_t>(workload_.job(job).user, users_.size() - 1)];
    if (!user.waiting.empty()) turns_.erase({user.usage, user.waiting.top()});
    edit(user);
    if (!user.waiting.empty()) turns_.emplace(user.usage, user.waiting.top());
  }

  /// By its share of the cluster's GPUs or of its CPUs, whichever is more.
  void charge(JobId job, double seconds) {
    const Shape& shape = workload_.shape(job);
    const double gpus = shape.least.gpus * shape.least.gpu_share / std::max(1.0, milli_gpus_);
    const double cpus = shape.least.milli_cpus / std::max(1.0, milli_cpus_);
    const double usage = seconds * shape.request.parts * std::max(gpus, cpus);
    change_user(job, [&](User& user) { user.usage = std::max(0.0, user.usage + usage); });
  }

  double aged(double usage, std::int64_t since_period) const {
    return std::ldexp(usage, static_cast<int>(since_period - cluster_.now() / half_life));
  }

  void forget_old_usage() {
    if (cluster_.now() / half_life == period_) return;
    turns_.clear();
    for (User& user : users_) {
      user.usage = aged(user.usage, period_);
      if (!user.waiting.empty()) turns_.emplace(user.usage, user.waiting.top());
    }
    period_ = cluster_.now() / half_life;
  }

  const Workload& workload_;
  const Cluster& cluster_;
  double milli_cpus_ = 0;
  double milli_gpus_ = 0;
  std::vector<User> users_;
  std::set<std::pair<double, JobId>> turns_;  // the usage and the oldest job of each user who waits
  std::int64_t period_ = 0;
};

}  // namespace

extern const QueueType fair_share_queue{"fair-share", make_queue_of<FairShare>};

}  // namespace gpuvp::platform::cluster
