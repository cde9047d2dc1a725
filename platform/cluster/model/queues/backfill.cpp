#include <algorithm>

#include "platform/cluster/model/queue.h"
#include "platform/cluster/model/queues/reservation.h"
#include "platform/cluster/model/queues/waiting_jobs.h"

namespace gpuvp::platform::cluster {
namespace {

/// EASY backfilling: in order of submission, but later jobs may pass the first if its expected start is none the later.
class Backfill final : public Queue {
 public:
  explicit Backfill(const QueueContext& context)
      : context_(context), waiting_(context.workload), reservation_(context.workload, context.cluster) {}

  void add(JobId job) override { waiting_.add(job); }

  void start_jobs(Starter& starter) override {
    while (waiting_.size() > 0 && starter.offer(waiting_.oldest())) waiting_.remove(waiting_.oldest());
    if (waiting_.size() > 1) pass(waiting_.oldest(), starter);
  }

 private:
  /// Of jobs that have room but would be too slow there, or slow others too much. The queue cannot pass over those
  /// unseen, so this bounds the work when it is long.
  static constexpr std::size_t most_refusals = 32;

  void pass(JobId head, Starter& starter) {
    std::vector<JobId> refused;
    while (refused.size() < most_refusals) {
      reservation_.keep_for(head);
      const JobId job = waiting_.oldest_that_fits({context_.cluster.free(), reservation_.spare(), window()});
      if (job == none) break;
      waiting_.remove(job);
      if (std::optional<Allocation> allocation = harmless_place(job)) {
        starter.start(job, std::move(*allocation));
      } else {
        refused.push_back(job);
      }
    }
    for (const JobId job : refused) waiting_.add(job);
  }

  LogTime window() const { return reservation_.time() - context_.cluster.now(); }

  std::optional<Allocation> harmless_place(JobId job) {
    const Shape& shape = context_.workload.shape(job);
    if (context_.workload.estimate(job) <= window()) {
      std::optional<Allocation> allocation = context_.placement.place(job, shape, context_.cluster.free());
      if (allocation && !delays_head(job, *allocation, false)) return allocation;
    }
    std::optional<Allocation> allocation = context_.placement.place(job, shape, reservation_.spare());
    if (allocation && !delays_head(job, *allocation, true)) return allocation;
    return std::nullopt;
  }

  /// Whether the job, or a neighbour that it slows, would stay on a reserved node for longer than the head counts on.
  bool delays_head(JobId job, const Allocation& allocation, bool is_spare) {
    Cluster& cluster = context_.cluster;
    return std::ranges::any_of(cluster.forecast(job, allocation), [&](const Cluster::ExpectedEnd& end) {
      if (end.time <= reservation_.time()) return false;
      if (end.job == job) return !is_spare && meets_reservation(allocation);
      return cluster.expected_end(end.job) <= reservation_.time() && meets_reservation(cluster.allocation(end.job));
    });
  }

  bool meets_reservation(const Allocation& allocation) const {
    return std::ranges::any_of(allocation.nodes, [&](const auto& held) { return reservation_.is_on(held.node); });
  }

  QueueContext context_;
  WaitingJobs waiting_;
  Reservation reservation_;
};

}  // namespace

extern const QueueType backfill_queue{"backfill", make_queue_of<Backfill>};

}  // namespace gpuvp::platform::cluster
