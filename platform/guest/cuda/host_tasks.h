#pragma once

#include <sys/types.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>

#include "platform/guest/cuda/context.h"

namespace gpuvp::guest {

class Call;

/// A thread that does the host's part in one stream: callbacks, and waits for another GPU. For each task the stream
/// stands at a gate, which this opens afterwards. All of it is guarded by the runtime's lock.
class HostTasks {
 public:
  using Work = std::function<void(cudaError_t status)>;

  /// Holds `stream` until `after` is reached and `work`, if there is any, has run.
  static void add(Call& call, const std::shared_ptr<Stream>& stream, const Mark& after, Work work);
  /// The thread leaves once it has done its tasks. A later task starts another.
  void end();

 private:
  struct Task {
    Mark after;
    Work work;
    Mark gate;
  };

  static void start_thread(const std::shared_ptr<HostTasks>& tasks);
  void run();

  std::deque<Task> tasks_;
  bool ending_ = false, has_thread_ = false;
  std::atomic<pid_t> thread_id_ = 0;
  std::condition_variable changed_;
};

}  // namespace gpuvp::guest
