#pragma once

#include "mapper.h"
#include "worker.h"

namespace gpuvp::dataflow {

/// Rank 0: sends tasks where the mapper says, and collects their outputs.
///
/// A task has one receive, posted when it is sent. That brings its output, or fails with its rank's node, and only then
/// does the task run again. So no output comes twice, and nothing rests on a time-out.
class Dispatcher {
 public:
  Dispatcher(const Plan& plan, MPI_Comm ranks, int rank_count);
  /// Stops the other ranks, and waits for them.
  ~Dispatcher();

  Report run(std::size_t items);

 private:
  /// What a receive is for: a greeting, or a task's output.
  struct Awaited {
    int rank = 0;
    Greeting greeting;
    std::optional<Task> task;
    Item output;
    std::vector<MPI_Request> sends;
  };

  void dispatch();
  Task prepare(std::size_t stage, std::size_t item);
  void send(Task task, int rank);
  void await_greeting(int rank);
  void await(std::unique_ptr<Awaited> awaited, void* into, std::size_t size, int tag);

  void collect(bool waits);
  void take_greeting(const Awaited& awaited, bool has_arrived);
  void take_output(Awaited& awaited, bool has_arrived);

  const Plan& plan_;
  MPI_Comm ranks_;
  int rank_count_;
  Worker own_worker_;
  Mapper mapper_;
  std::vector<int> first_tags_;  ///< by stage
  std::vector<MPI_Request> receives_;
  std::vector<std::unique_ptr<Awaited>> awaited_;  ///< by receive

  std::optional<Channels> channels_;
  Report report_;
};

}  // namespace gpuvp::dataflow
