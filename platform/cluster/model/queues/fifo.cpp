#include "platform/cluster/model/queue.h"

namespace gpuvp::platform::cluster {
namespace {

/// In order of submission. Nothing passes a job that has to wait.
class Fifo final : public Queue {
 public:
  explicit Fifo(const QueueContext& /*context*/) {}

  void add(JobId job) override { waiting_.push(job); }
  void start_jobs(Starter& starter) override {
    while (!waiting_.empty() && starter.offer(waiting_.top())) waiting_.pop();
  }

 private:
  MinHeap<JobId> waiting_;
};

}  // namespace

extern const QueueType fifo_queue{"fifo", make_queue_of<Fifo>};

}  // namespace gpuvp::platform::cluster
