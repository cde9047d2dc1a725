#pragma once

#include <thread>

#include "lane.h"
#include "task_queue.h"

namespace gpuvp::dataflow {

/// The threads that do a rank's tasks, and send the outputs to rank 0. Rank 0 has them too.
class Worker {
 public:
  Worker(const Plan& plan, MPI_Comm ranks);
  ~Worker();

  Greeting greeting() const;
  void accept(Task task) { queue_.add(std::move(task)); }
  void wait_for_rehearsals() { queue_.wait_for_rehearsals(); }
  /// Takes rank 0's orders until it says stop.
  void serve();

 private:
  void work(Processor processor);
  Item receive_input() const;

  const Plan& plan_;
  MPI_Comm ranks_;
  int gpu_;
  Lanes lanes_;
  TaskQueue queue_;
  std::vector<std::thread> threads_;
};

}  // namespace gpuvp::dataflow
