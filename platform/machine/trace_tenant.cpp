#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "platform/machine/tenant.h"
#include "platform/machine/trace_rank.h"

namespace gpuvp::platform {
namespace {

/// PyTorch's own. Ranks that wait for each other keep a time-sliced GPU switching, so nothing else would end them.
constexpr Time collective_timeout = 10min;
/// A shorter queue of requests may be chance.
constexpr std::uint64_t least_backlog_told = 10;
constexpr std::size_t histogram_bins = 200;

TimeDistribution distribution_of(const TimeHistogram& times) {
  return {times.count(),          times.mean(),        times.percentile(0.5),       times.percentile(0.9),
          times.percentile(0.99), times.percentile(1), times.counts(histogram_bins)};
}

/// A trace, of one process or of the ranks of a job. When one rank fails, all end.
class TraceTenant : public Tenant {
 public:
  explicit TraceTenant(Setup setup) : Tenant(std::move(setup)) {
    if (const auto& job = std::get<TraceSpec>(spec_.work).job; job && !job->meetings.empty()) {
      exchanges_.emplace(*job, machine_.network(), machine_.clock(), [this](Exchanges::Kernel kernel, Time time) {
        ranks_[kernel.rank].release(kernel.operation, time);
      });
    }
    for (std::uint32_t number = 0; number < spec_.ranks.size(); ++number) {
      ranks_.emplace_back(
          plan_, spec_, number, node_of(number), exchanges_ ? &*exchanges_ : nullptr,
          TraceRank::Hooks{[this] { advance(0, 1); }, [this] { watch_waits(); }, [this, number] { rank_done(number); },
                           [this, number](const std::string& cause) { fail(of_rank(number, cause)); }});
    }
  }

  void end_in_deadlock() override {
    const std::string waits = exchanges_ ? exchanges_->describe_waits() : "";
    fail(waits.empty()
             ? "it waits for a GPU that another tenant never gives up"
             : "NCCL deadlock: no rank can ever go on. Each needs its GPU at the same time as the others, and "
               "has to call in the same order" +
                   waits);
  }

  void finish(RunOutcome& /*outcome*/) override {
    const Time end = result_.finish.value_or(machine_.now());
    std::optional<PlayerResults> slowest;
    for (std::uint32_t number = 0; number < ranks_.size(); ++number) {
      PlayerResults played = ranks_[number].played(end);
      if (!slowest || is_slower(played, *slowest)) slowest = std::move(played);
      ranks_[number].add_kernels_to(result_);
      if (!exchanges_) continue;
      RankResult& rank = result_.ranks[number];
      rank.messages = exchanges_->sent_by(number).messages;
      rank.sent = exchanges_->sent_by(number).bytes;
      rank.communicating = ranks_[number].time_communicating();
    }
    report_steps(*slowest, end);
  }

 private:
  void start_rank(std::uint32_t number) override {
    ranks_[number].start(result_.cores, allowed_cores(number), priority());
  }

  void lose_rank(std::uint32_t number) override { fail(of_rank(number, loss_of(number))); }

  void rank_done(std::uint32_t number) {
    ranks_[number].stop();
    result_.ranks[number].finish = machine_.now();
    if (++ranks_done_ == ranks_.size()) end(TenantStatus::finished);
  }

  void fail(const std::string& cause) {
    if (exchanges_) exchanges_->stop();
    for (TraceRank& rank : ranks_) rank.stop();
    end(TenantStatus::failed, cause);
  }

  /// A GPU is at work when this is called, and its contexts cannot be closed until it has returned.
  void watch_waits() {
    if (exchanges_->longest_wait() < collective_timeout) return;
    machine_.clock().call_at(machine_.now(), [this, waits = exchanges_->describe_waits()] {
      fail("a collective has timed out after 10 minutes" + waits);
    });
  }

  static bool is_slower(const PlayerResults& one, const PlayerResults& other) {
    return one.steps_ended != other.steps_ended ? one.steps_ended < other.steps_ended
                                                : one.latency.mean() > other.latency.mean();
  }

  void report_steps(const PlayerResults& played, Time end) {
    StepResults& steps = result_.steps.emplace();
    steps = {distribution_of(played.steps), distribution_of(played.latency)};
    if (end > spec_.start) steps.per_second = static_cast<double>(played.steps_ended) / to_seconds(end - spec_.start);
    if (spec_.sharing.deadline) steps.missed_deadlines = played.missed_deadlines;
    if (played.backlog > std::max(least_backlog_told, played.steps_ended / 10)) {
      events().notice(
          fmt::format("tenant \"{}\" cannot keep up: about {} requests were queued at the end, so its latency grows "
                      "with the duration",
                      spec_.name, played.backlog));
    }
  }

  std::optional<Exchanges> exchanges_;
  std::deque<TraceRank> ranks_;
  std::size_t ranks_done_ = 0;
};

}  // namespace

std::unique_ptr<Tenant> make_trace_tenant(Tenant::Setup setup) {
  return std::make_unique<TraceTenant>(std::move(setup));
}

}  // namespace gpuvp::platform
