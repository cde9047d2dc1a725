#pragma once

#include <memory>
#include <string_view>

#include "platform/cluster/model/cluster.h"
#include "platform/cluster/model/placement.h"

namespace gpuvp::platform::cluster {

/// What a queue starts its jobs through.
class Starter {
 public:
  virtual ~Starter() = default;

  /// Whether the job has left the queue: it has started, or is set aside as too much for the nodes that are up.
  virtual bool offer(JobId job) = 0;
  virtual void start(JobId job, Allocation allocation) = 0;
};

/// Holds the waiting jobs, and decides which of them start.
class Queue {
 public:
  virtual ~Queue() = default;

  /// A job that comes back, after a failure, has its old place.
  virtual void add(JobId job) = 0;
  /// Called whenever something has changed.
  virtual void start_jobs(Starter& starter) = 0;
  virtual void on_start(JobId /*job*/) {}
  virtual void on_stop(JobId /*job*/, LogTime /*started*/) {}
};

struct QueueContext {
  const Workload& workload;
  Cluster& cluster;
  Placement& placement;
};

struct QueueType {
  std::string_view name;
  std::unique_ptr<Queue> (*make)(const QueueContext& context);
};

template <class Type>
std::unique_ptr<Queue> make_queue_of(const QueueContext& context) {
  return std::make_unique<Type>(context);
}

/// That which the study names. Throws an InputError if there is none.
std::unique_ptr<Queue> make_queue(const QueueContext& context);

/// Has its least element on top.
template <class Element>
using MinHeap = std::priority_queue<Element, std::vector<Element>, std::greater<>>;

}  // namespace gpuvp::platform::cluster
