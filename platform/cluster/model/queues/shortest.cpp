#include "platform/cluster/model/queue.h"

namespace gpuvp::platform::cluster {
namespace {

/// The shortest estimate first, and then in order of submission. Nothing passes a job that has to wait.
class Shortest final : public Queue {
 public:
  explicit Shortest(const QueueContext& context) : workload_(context.workload) {}

  void add(JobId job) override { waiting_.emplace(workload_.estimate(job), job); }
  void start_jobs(Starter& starter) override {
    while (!waiting_.empty() && starter.offer(waiting_.top().second)) waiting_.pop();
  }

 private:
  const Workload& workload_;
  MinHeap<std::pair<LogTime, JobId>> waiting_;
};

}  // namespace

extern const QueueType shortest_queue{"shortest", make_queue_of<Shortest>};

}  // namespace gpuvp::platform::cluster
