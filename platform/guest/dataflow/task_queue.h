#pragma once

#include <condition_variable>
#include <list>
#include <mutex>
#include <optional>

#include "protocol.h"

namespace gpuvp::dataflow {

/// The tasks that a rank holds. It decides which go to the cores and which to the GPU, and measures both.
///
/// The cores may be a hundred times slower than the GPU, and one task on them would then hold up the graph. So the
/// processor that is not known to be worth its tasks rehearses: it runs a copy of one, and nobody waits for the output.
class TaskQueue {
 public:
  TaskQueue(const Plan& plan, const Lanes& lanes) : plan_(plan), lanes_(lanes), stages_(plan.stages.size()) {}

  void add(Task task);
  /// Waits for the oldest task that suits a lane of this processor. None once the queue is closed.
  std::optional<Task> take(Processor processor);
  /// Returns what the rank can now do for that stage.
  Capacity finish(std::size_t stage, Processor processor, double seconds);
  void wait_for_rehearsals();
  void close();

 private:
  struct Load {
    int waiting = 0;
    ByProcessor<int> running{};
    ByProcessor<Pace> pace;
  };

  bool is_shared(std::size_t stage) const;
  void consider_rehearsing(const Task& task);
  bool suits(std::size_t stage, Processor processor) const;
  bool has_task_for(Processor processor) const;
  std::list<Task>::iterator first_for(Processor processor);
  void call_lanes();

  const Plan& plan_;
  const Lanes lanes_;
  std::mutex mutex_;
  ByProcessor<std::condition_variable> has_work_;
  std::list<Task> tasks_;                    ///< by item, since the oldest holds up the channels
  ByProcessor<std::list<Task>> rehearsals_;  ///< they count as running
  std::condition_variable has_finished_;
  std::vector<Load> stages_;
  bool is_closed_ = false;
};

}  // namespace gpuvp::dataflow
