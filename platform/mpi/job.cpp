#include "platform/mpi/job.h"

#include <fmt/core.h>

#include <algorithm>

#include "platform/os/calls/system_call.h"
#include "platform/os/gauge.h"
#include "platform/os/process/process.h"

namespace gpuvp::platform::mpi {
namespace {

using mpi_abi::Call;

constexpr std::uint64_t most_awaited = 1 << 20;

std::vector<Rank> ranks_at(const std::vector<RankPlace>& places) {
  std::vector<Rank> ranks(places.size());
  for (std::size_t number = 0; number < places.size(); ++number) ranks[number].place = places[number];
  return ranks;
}

}  // namespace

Job::Job(const std::vector<RankPlace>& places, Options options, models::Transport& transport, Clock& clock,
         std::function<void(const Incident&, std::optional<int>)> on_failure)
    : options_(options),
      clock_(clock),
      on_failure_(std::move(on_failure)),
      ranks_(ranks_at(places)),
      messages_(ranks_, transport,
                {.completed =
                     [this](Rank& rank, std::uint64_t request) {
                       stop_waiting(rank, [&](const Waiter& waiter) {
                         return std::ranges::count(waiter.requests, request) > 0;
                       });
                     },
                 .failed = std::bind_front(&Job::fail_for, this),
                 .quiet = [this] { check_for_deadlock(); }}) {}

void Job::rank_started(std::uint32_t number, Process& process, models::Executor& executor) {
  Rank& rank = ranks_[number];
  rank.phase = Rank::Phase::running;
  rank.process = &process;
  rank.executor = &executor;
  rank.place.gauges->running.change(clock_.now(), 1);
}

void Job::rank_ended(std::uint32_t number) {
  if (ranks_[number].phase == Rank::Phase::lost) return;
  retire(ranks_[number], Rank::Phase::ended);
  // Not at once: its end may be about to fail the job, for a better cause.
  if (has_waiters()) clock_.call_at(clock_.now(), [this] { check_for_deadlock(); });
}

void Job::rank_lost(std::uint32_t number) {
  retire(ranks_[number], Rank::Phase::lost);
  clock_.call_at(later_by(clock_.now(), options_.failure_detection), [this, number] {
    messages_.give_up_on(number);
    check_for_deadlock();
  });
}

void Job::retire(Rank& rank, Rank::Phase phase) {
  stop_waiting(rank, [](const Waiter& /*waiter*/) { return true; });
  if (rank.process != nullptr) rank.place.gauges->running.change(clock_.now(), -1);
  rank.phase = phase;
  rank.process = nullptr;
  rank.pending.clear();
  rank.unmatched.clear();
  ++ranks_gone_;
}

RankTotals Job::totals(std::uint32_t number) const {
  const Rank& rank = ranks_[number];
  RankTotals totals = rank.totals;
  if (rank.communicating_since) totals.waiting += clock_.now() - *rank.communicating_since;
  return totals;
}

std::optional<std::string> Job::skipped_collective() const {
  if (std::ranges::count(ranks_, Rank::Phase::lost, &Rank::phase) > 0) return std::nullopt;
  return collectives_.skipped(ranks_.size());
}

std::int64_t Job::serve(std::uint32_t number, const SystemCall& call) {
  try {
    dispatch(number, call);
  } catch (const Error& error) {
    fail_for(number, error);
  }
  return 0;
}

void Job::dispatch(std::uint32_t number, const SystemCall& call) {
  Rank& rank = ranks_[number];
  switch (static_cast<Call>(call[0])) {
    case Call::join:
      return join(number, call);
    case Call::leave:
      rank.phase = Rank::Phase::left;
      return;
    case Call::send:
    case Call::receive:
    case Call::probe:
      return post(number, call);
    case Call::cancel:
      return messages_.cancel(rank, call[1]);
    case Call::wait:
      return wait(rank, call);
    case Call::poll:
      // As when it waits, a rank that shares its core lets the other have it.
      return call.process.os().scheduler().yield(call.thread);
    case Call::enter_collective:
      if (const auto mismatch =
              collectives_.enter(number, call.memory.get<mpi_abi::Collective>(call[1]), call.process)) {
        fail({Incident::Kind::program_error, *mismatch});
      }
      return;
    case Call::survive:
      survives_ = true;
      return;
    case Call::fail:  // the exit code is negative unless the program chose one
      return fail({Incident::Kind::program_error, fmt::format("rank {}: {}", number, call.memory.read_string(call[1]))},
                  call.integer(2) >= 0 ? std::optional(call.integer(2)) : std::nullopt);
  }
  throw ErrnoError(EINVAL);
}

void Job::join(std::uint32_t number, const SystemCall& call) {
  if (call.memory.get<std::uint32_t>(call[1]) != mpi_abi::version) {
    throw Error("it was built with a later gpuvp's MPI library. Build it again");
  }
  Rank& rank = ranks_[number];
  rank.phase = Rank::Phase::joined;
  rank.threads_overlap = call.memory.get<mpi_abi::World>(call[1]).threads_overlap != 0;
  if (rank.threads_overlap) call.process.on_threads_change = [this, &rank] { account_for_waiting(rank); };
  call.memory.put(call[1], mpi_abi::World{mpi_abi::version, number, static_cast<std::uint32_t>(ranks_.size()),
                                          rank.place.node, static_cast<std::uint32_t>(rank.place.gpus.size()),
                                          options_.gpudirect ? 1U : 0U, options_.algorithm});
}

void Job::post(std::uint32_t number, const SystemCall& call) {
  const Posted request{call.memory.get<mpi_abi::Request>(call[1]), number, call[1], ranks_[number].posted++,
                       static_cast<Call>(call[0])};
  const std::int32_t lowest_peer = request.call == Call::send ? 0 : mpi_abi::any;
  if (request.peer < lowest_peer || request.peer >= std::ssize(ranks_)) throw ErrnoError(EINVAL);
  if (request.call != Call::probe) call.charge(options_.message_cost);
  messages_.post(request);
}

void Job::wait(Rank& rank, const SystemCall& call) {
  if (call[2] == 0 || call[2] > most_awaited) throw ErrnoError(EINVAL);
  // A signal's handler may have broken into an earlier wait.
  stop_waiting(rank, [&](const Waiter& waiter) { return waiter.thread == &call.thread; });
  Waiter waiter{&call.thread, std::vector<std::uint64_t>(call[2]), call[3]};
  call.memory.read(call[1], std::as_writable_bytes(std::span(waiter.requests)));
  if (!std::ranges::all_of(waiter.requests, [&](std::uint64_t request) { return rank.pending.contains(request); }))
    return;

  if (rank.waiters.empty()) ++ranks_waiting_;
  rank.waiters.push_back(std::move(waiter));
  account_for_waiting(rank);
  // MPI libraries poll, and yield when ranks share a core.
  call.process.os().scheduler().spin(call.thread, true);
  check_for_deadlock();
}

void Job::stop_waiting(Rank& rank, const std::function<bool(const Waiter&)>& which) {
  const std::size_t stopped = std::erase_if(rank.waiters, [&](const Waiter& waiter) {
    if (!which(waiter)) return false;
    // An ending process has let go of its threads.
    if (!rank.process->threads().empty()) rank.process->os().scheduler().wake(*waiter.thread);
    return true;
  });
  if (stopped > 0 && rank.waiters.empty()) --ranks_waiting_;
  account_for_waiting(rank);
}

/// Other threads count only if the program has said that they overlap with MPI, since OpenMP's spin while they idle.
void Job::account_for_waiting(Rank& rank) {
  const auto is_awake = [](const std::shared_ptr<Thread>& thread) { return !thread->sleeping(); };
  const bool is_held_up =
      !rank.waiters.empty() &&
      (!rank.threads_overlap || std::ranges::count_if(rank.process->threads(), is_awake) <= std::ssize(rank.waiters));
  if (is_held_up == rank.communicating_since.has_value()) return;
  rank.place.gauges->communicating.change(clock_.now(), is_held_up ? 1 : -1);
  if (rank.communicating_since) rank.totals.waiting += clock_.now() - *rank.communicating_since;
  rank.communicating_since = is_held_up ? std::optional(clock_.now()) : std::nullopt;
}

void Job::check_for_deadlock() {
  if (messages_.is_quiet() && ranks_waiting_ + ranks_gone_ == ranks_.size() && all_wait(ranks_)) {
    fail({Incident::Kind::beyond_the_platform, describe_deadlock()});
  }
}

void Job::fail(const Incident& incident, std::optional<int> exit_code) {
  if (on_failure_) std::exchange(on_failure_, {})(incident, exit_code);
}

void Job::fail_for(std::uint32_t number, const Error& error) {
  const bool backend_is_lost = dynamic_cast<const UnavailableError*>(&error) != nullptr;
  fail({backend_is_lost ? Incident::Kind::backend_lost : Incident::Kind::program_error,
        fmt::format("rank {}: {}", number, error.what())});
}

}  // namespace gpuvp::platform::mpi
