#include "tests/platform/cluster/model/checker.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <stdexcept>

namespace gpuvp::tests {
namespace {

using namespace platform::cluster;

void require(bool holds, std::uint32_t job, std::string_view fault) {
  if (!holds) throw std::runtime_error(fmt::format("job {}: {}", job, fault));
}

/// An attempt, from its start until it ended, its node failed, or for ever.
struct Stay : Attempt {
  LogTime end = LogTime::max();
  bool was_lost = false;
};

/// What is taken of one node.
struct Load {
  struct Gpu {
    std::uint32_t fractions = 0;
    std::uint32_t slots = 0;
  };
  std::uint64_t milli_cpus = 0;
  Bytes memory;
  std::map<std::uint32_t, Gpu> gpus;
};
using Loads = std::vector<Load>;

/// What a request must be given of one GPU.
struct Grant {
  bool is_possible = true;
  std::uint32_t share = whole;
  std::vector<std::uint32_t> slot_choices;  ///< for a slice
};

class Checker {
 public:
  Checker(const Study& study, const Outcome& outcome, const std::vector<Attempt>& attempts)
      : study_(study), outcome_(outcome) {
    std::vector<std::uint32_t> starts(study.log.jobs.size());
    for (const Attempt& attempt : attempts) {
      Stay stay{attempt};
      const JobOutcome& row = outcome.jobs[attempt.job];
      stay.was_lost = starts[attempt.job]++ < row.restarts;
      if (stay.was_lost || row.status == JobStatus::running) stay.end = first_failure(attempt);
      if (!stay.was_lost && row.status == JobStatus::finished) stay.end = row.end;
      stays_.push_back(stay);
    }
  }

  void check_schedule() const {
    for (std::size_t index = 0; index < stays_.size(); ++index) {
      const Stay& stay = stays_[index];
      check_allocation(stay);
      Loads loads = loads_before(index, [&](const Stay& other) { return other.end > stay.start; });
      add(stay, loads);
    }
    require(outcome_.jobs.size() == study_.log.jobs.size(), 0, "the number of rows is wrong");
    for (std::uint32_t job = 0; job < outcome_.jobs.size(); ++job) check_row(job);
    check_allocated_time();
  }

  void check_backfilling() const {
    std::set<LogTime> moments;
    for (std::size_t index = 0; index < stays_.size(); ++index) {
      const Stay& stay = stays_[index];
      moments.insert({stay.start, stay.end, study_.log.jobs[stay.job].submit});
      const std::uint32_t head = head_at(stay.start, index);
      if (head == stay.job) continue;
      require(expected_start(head, stay.start, index + 1) <= expected_start(head, stay.start, index), stay.job,
              fmt::format("it has delayed job {}", head));
    }
    for (const LogTime now : moments) {
      if (now >= outcome_.end) break;
      const std::size_t started = std::ranges::upper_bound(stays_, now, {}, &Stay::start) - stays_.begin();
      const std::uint32_t head = head_at(now, started);
      require(head == none || !fits(head, now, loads_before(started, [&](const Stay& stay) { return stay.end > now; })),
              head, "it waits at the head, and fits");
    }
  }

 private:
  const Request& request_of(std::uint32_t job) const { return study_.log.jobs[job].request; }

  bool is_up(std::uint32_t node, LogTime time) const {
    std::optional<bool> up;
    for (const Event& event : study_.events) {
      if (event.node != node || event.action == Event::Action::slow) continue;
      if (event.at > time) return up.value_or(event.action == Event::Action::fail);
      up = event.action == Event::Action::join;
    }
    return up.value_or(true);
  }

  LogTime first_failure(const Attempt& attempt) const {
    for (const Event& event : study_.events) {
      if (event.action != Event::Action::fail || event.at <= attempt.start) continue;
      if (std::ranges::count(attempt.allocation.nodes, event.node, &Allocation::OnNode::node) > 0) return event.at;
    }
    return LogTime::max();
  }

  Grant grant(const Request& request, const GpuType& type) const {
    if (request.gpu_types != none && std::ranges::count(study_.log.gpu_type_lists[request.gpu_types], type.name) == 0) {
      return {false};
    }
    if (request.mig == none && type.sharing.policy != "mig") {
      return {true, type.sharing.policy == "exclusive" ? whole : request.gpu_share};
    }
    // The test's cards have eight slots, and list their profiles from the smallest.
    for (const models::MigProfile& profile : type.description->mig_profiles) {
      const std::uint32_t share = profile.slots * whole / 8;
      if (request.mig != none ? profile.name != study_.log.mig_profiles[request.mig] : share < request.gpu_share)
        continue;
      if (share == whole || type.sharing.policy == "exclusive") return {};
      Grant slice{true, share};
      for (const std::uint32_t start : profile.starts)
        slice.slot_choices.push_back(((1U << profile.slots) - 1) << start);
      return slice;
    }
    return {request.mig == none};
  }

  void check_allocation(const Stay& stay) const {
    const Request& request = request_of(stay.job);
    require(stay.start >= study_.log.jobs[stay.job].submit, stay.job, "it starts before it is submitted");
    require(stay.was_lost ? stay.end <= outcome_.end : std::min(stay.end, outcome_.end) <= first_failure(stay),
            stay.job, "its restarts do not match the failures");
    std::uint32_t parts = 0;
    std::set<std::uint32_t> nodes;
    for (const Allocation::OnNode& held : stay.allocation.nodes) {
      require(is_up(held.node, stay.start), stay.job, "its node is not up");
      require(nodes.insert(held.node).second && (held.parts == 1 || request.parts_share_nodes), stay.job,
              "two parts of a gang share a node");
      parts += held.parts;
      std::set<std::uint32_t> gpus;
      for (const Allocation::OnGpu& gpu : stay.allocation.gpus) {
        if (gpu.node != held.node) continue;
        require(gpu.gpu < study_.nodes[held.node].gpus && gpus.insert(gpu.gpu).second, stay.job, "it has a GPU twice");
        const Grant due = grant(request, study_.gpu_types[study_.nodes[held.node].gpu_type]);
        require(due.is_possible && gpu.share == due.share, stay.job, "it has the wrong type or share of GPU");
        require(due.slot_choices.empty() ? gpu.mig_slots == 0 : std::ranges::count(due.slot_choices, gpu.mig_slots) > 0,
                stay.job, "its slice is not where one can be");
      }
      require(gpus.size() == std::size_t{held.parts} * request.gpus, stay.job, "it has the wrong number of GPUs");
    }
    require(parts == request.parts, stay.job, "it has the wrong number of parts");
  }

  void add(const Stay& stay, Loads& loads) const {
    for (const auto& [node, parts] : stay.allocation.nodes) {
      loads[node].milli_cpus += std::uint64_t{parts} * request_of(stay.job).milli_cpus;
      loads[node].memory.count += parts * request_of(stay.job).memory.count;
      require(loads[node].milli_cpus <= study_.nodes[node].milli_cpus, stay.job, "CPUs are over-committed");
      require(loads[node].memory <= study_.nodes[node].memory, stay.job, "memory is over-committed");
    }
    for (const Allocation::OnGpu& held : stay.allocation.gpus) {
      Load::Gpu& gpu = loads[held.node].gpus[held.gpu];
      require((gpu.slots & held.mig_slots) == 0, stay.job, "two slices overlap");
      gpu.slots |= held.mig_slots;
      gpu.fractions += held.mig_slots == 0 ? held.share : 0;
      require(gpu.fractions <= (gpu.slots == 0 ? whole : 0), stay.job, "a GPU is over-committed");
    }
  }

  template <class Counts>
  Loads loads_before(std::size_t index, Counts counts) const {
    Loads loads(study_.nodes.size());
    for (const Stay& stay : std::span(stays_).first(index)) {
      if (counts(stay)) add(stay, loads);
    }
    return loads;
  }

  std::uint32_t usable_gpus(const Request& request, const Node& node, Load& load) const {
    if (node.gpus == 0) return 0;
    const Grant due = grant(request, study_.gpu_types[node.gpu_type]);
    std::uint32_t usable = 0;
    for (std::uint32_t number = 0; due.is_possible && number < node.gpus; ++number) {
      const Load::Gpu gpu = load.gpus[number];
      const auto is_open = [&](std::uint32_t slots) { return gpu.fractions == 0 && (slots & gpu.slots) == 0; };
      usable += due.slot_choices.empty() ? gpu.slots == 0 && gpu.fractions + due.share <= whole
                                         : std::ranges::any_of(due.slot_choices, is_open);
    }
    return usable;
  }

  bool fits(std::uint32_t job, LogTime time, Loads loads) const {
    const Request& request = request_of(job);
    std::uint32_t parts = 0;
    for (std::uint32_t number = 0; number < loads.size(); ++number) {
      const Node& node = study_.nodes[number];
      const std::uint32_t gpus = is_up(number, time) ? usable_gpus(request, node, loads[number]) : 0;
      for (std::uint64_t count = 1; is_up(number, time) && count <= (request.parts_share_nodes ? request.parts : 1);
           ++count) {
        parts += count * request.gpus <= gpus &&
                 loads[number].milli_cpus + count * request.milli_cpus <= node.milli_cpus &&
                 loads[number].memory.count + count * request.memory.count <= node.memory.count;
      }
    }
    return parts >= request.parts;
  }

  void check_row(std::uint32_t job) const {
    const JobOutcome& row = outcome_.jobs[job];
    const Job& logged = study_.log.jobs[job];
    require(row.job == job, job, "its row is another's");
    LogTime waited{};
    LogTime queued = logged.submit;
    std::uint32_t starts = 0;
    for (const Stay& stay : stays_) {
      if (stay.job != job) continue;
      waited += stay.start - queued;
      queued = stay.end;
      ++starts;
      require(stay.was_lost || stay.start == row.start, job, "its start is wrong");
    }
    const bool has_run = row.status == JobStatus::finished || row.status == JobStatus::running;
    require(starts == row.restarts + (has_run ? 1 : 0), job, "its number of starts is wrong");
    if (row.status == JobStatus::waiting) waited += outcome_.end - queued;
    if (row.status == JobStatus::never_fits) {
      require(row.reason < outcome_.reasons.size(), job, "it has no reason");
      require(!fits(job, LogTime::max(), Loads(study_.nodes.size())), job, "it could have fitted");
      return;
    }
    require(row.wait == waited, job, "its wait is wrong");
    if (row.status == JobStatus::finished)
      return require(row.end - row.start >= logged.run_time, job, "it ended early");
    require(outcome_.end == study_.duration, job, "it was left behind");
    require((row.status == JobStatus::not_submitted) == (logged.submit >= outcome_.end), job, "its status is wrong");
  }

  void check_allocated_time() const {
    double gpu_seconds = 0;
    for (const Stay& stay : stays_) {
      for (const Allocation::OnGpu& held : stay.allocation.gpus) {
        gpu_seconds += seconds_of(std::min(stay.end, outcome_.end) - stay.start) * held.share / whole;
      }
    }
    const double reported = outcome_.usage.allocated_gpus * seconds_of(outcome_.end);
    require(std::abs(reported - gpu_seconds) < 1e-3, 0, "the mean allocation is not that of the jobs");
  }

  /// The oldest job that waits and that the nodes could hold, after the first `started` starts.
  std::uint32_t head_at(LogTime now, std::size_t started) const {
    std::vector<bool> has_left(study_.log.jobs.size());
    for (const Stay& stay : std::span(stays_).first(started)) has_left[stay.job] = !stay.was_lost || stay.end > now;
    std::uint32_t head = none;
    for (std::uint32_t job = 0; job < has_left.size(); ++job) {
      const LogTime submit = study_.log.jobs[job].submit;
      if (has_left[job] || submit > now || (head != none && study_.log.jobs[head].submit <= submit)) continue;
      if (fits(job, now, Loads(study_.nodes.size()))) head = job;
    }
    return head;
  }

  LogTime expected_end(const Stay& stay) const {
    return stay.start + std::max(study_.log.jobs[stay.job].run_time, study_.log.jobs[stay.job].time_limit);
  }

  LogTime expected_start(std::uint32_t job, LogTime now, std::size_t started) const {
    std::set<LogTime> times{now};
    for (const Stay& stay : std::span(stays_).first(started)) times.insert(std::max(now, expected_end(stay)));
    for (const LogTime time : times) {
      const auto is_there = [&](const Stay& stay) { return stay.end > now && expected_end(stay) > time; };
      if (fits(job, now, loads_before(started, is_there))) return time;
    }
    return LogTime::max();
  }

  const Study& study_;
  const Outcome& outcome_;
  std::vector<Stay> stays_;
};

template <class Check>
std::string fault_in(Check check) {
  try {
    check();
    return {};
  } catch (const std::runtime_error& fault) {
    return fault.what();
  }
}

}  // namespace

std::string check_schedule(const Study& study, const Outcome& outcome, const std::vector<Attempt>& attempts) {
  return fault_in([&] { Checker(study, outcome, attempts).check_schedule(); });
}

std::string check_backfilling(const Study& study, const Outcome& outcome, const std::vector<Attempt>& attempts) {
  return fault_in([&] { Checker(study, outcome, attempts).check_backfilling(); });
}

}  // namespace gpuvp::tests
