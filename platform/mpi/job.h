#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "platform/mpi/diagnosis.h"
#include "platform/mpi/messages.h"
#include "platform/os/clock.h"
#include "platform/os/process/process_end.h"

namespace gpuvp::platform {
struct SystemCall;
}

namespace gpuvp::platform::mpi {

/// The ranks of one tenant, as their MPI library sees them. A program that is no MPI job is one rank that never joins.
class Job {
 public:
  struct Options {
    bool gpudirect = false;
    mpi_abi::Algorithm algorithm{};
    Time message_cost{};       ///< what posting a request takes of a core, beside the library's instructions
    Time failure_detection{};  ///< from a node's failure until the others know
  };

  /// `on_failure` has to end all the ranks. It gets the cause, and the exit code if the program gave one.
  Job(const std::vector<RankPlace>& places, Options options, models::Transport& transport, Clock& clock,
      std::function<void(const Incident&, std::optional<int>)> on_failure);

  void rank_started(std::uint32_t number, Process& process, models::Executor& executor);
  void rank_ended(std::uint32_t number);
  /// Called before the rank's process is ended, if it has one.
  void rank_lost(std::uint32_t number);
  std::int64_t serve(std::uint32_t number, const SystemCall& call);

  /// Whether it is between MPI_Init and MPI_Finalize.
  bool has_joined(std::uint32_t number) const { return ranks_[number].phase == Rank::Phase::joined; }
  bool survives_lost_ranks() const { return survives_; }
  bool has_waiters() const { return ranks_waiting_ > 0; }
  std::string describe_deadlock() const { return mpi::describe_deadlock(ranks_); }
  /// Once all ranks have ended: a collective that some left out, although the others did not have to wait for them.
  std::optional<std::string> skipped_collective() const;
  RankTotals totals(std::uint32_t number) const;

 private:
  void dispatch(std::uint32_t number, const SystemCall& call);
  void join(std::uint32_t number, const SystemCall& call);
  void post(std::uint32_t number, const SystemCall& call);
  void wait(Rank& rank, const SystemCall& call);
  void stop_waiting(Rank& rank, const std::function<bool(const Waiter&)>& which);
  void account_for_waiting(Rank& rank);
  void retire(Rank& rank, Rank::Phase phase);
  void check_for_deadlock();
  void fail(const Incident& incident, std::optional<int> exit_code = {});
  void fail_for(std::uint32_t number, const Error& error);

  const Options options_;
  Clock& clock_;
  std::function<void(const Incident&, std::optional<int>)> on_failure_;
  std::vector<Rank> ranks_;
  Messages messages_;
  CollectiveCheck collectives_;
  std::size_t ranks_waiting_ = 0, ranks_gone_ = 0;
  bool survives_ = false;
};

}  // namespace gpuvp::platform::mpi
