#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "gpu_bridge/cpu/counting/machine_code.h"

namespace gpuvp::bridge::cpu::counting {
namespace {

using ptx::Space;

// What ptxas does.
constexpr double most_predicated_instructions = 7;
constexpr u32 unrolling = 4;
constexpr u32 longest_unrolled_loop = 64;  // statements, if it has loads to gather
constexpr u32 longest_unrolled_loop_without_loads = 12;
constexpr std::size_t loads_in_flight = 16;
/// To save registers, it moves other instructions past only so many.
constexpr std::size_t reordering_window = 16;

/// A branch or a guard can use a predicate this much later than a selection can.
constexpr u64 guard_delay = 9;

/// Of the shorter of a region's two bounds, its dependences and its issue cycles, this part is not hidden by the
/// longer.
constexpr double exposed_part = 0.15;

/// A warp has a quarter of each of an SM's pipelines.
double issue_cycles(const Translation& translation) {
  const Work& work = translation.work;
  return work.instructions() + work.logic + work.multiply + 3 * work.wide_multiply + work.fp64 + 3 * work.special +
         work.shuffles + (translation.access_size > 0 ? 2 : 0);
}

/// Finds when the statements of a region can start, if each is moved up as far as its inputs allow.
class Timeline {
 public:
  explicit Timeline(const Listing& listing) : listing_(listing) {}

  /// `is_predicated`: it stands behind a branch that has become a guard.
  void add(const Statement& statement, const Translation& translation, bool is_predicated) {
    PathLength start = floor_;
    for (const u32 input : statement.inputs) {
      if (const auto found = ready_.find(input); found != ready_.end()) start.raise_to(found->second);
    }
    if (statement.is_guarded() && !statement.inputs.empty() && ready_.contains(statement.inputs.back()))
      start.raise_to({ready_[statement.inputs.back()].cycles + guard_delay});
    if (statement.target != none) guard_ = start;
    if (is_predicated) start.raise_to(guard_);
    if (translation.branches) start.raise_to(last_start_);
    const bool is_used = listing_.is_used(statement);
    const bool waits = is_used && statement.address != nullptr &&
                       (statement.space == Space::global || statement.space == Space::generic);
    if (statement.address != nullptr) keep_order_of_memory(statement, start);
    if (waits && loads_.size() >= loads_in_flight) start.raise_to(loads_[loads_.size() - loads_in_flight]);
    if (!waits && translation.latency > 0) keep_within_window(start);

    PathLength end = start;
    if (is_used || statement.outputs.empty()) end += {translation.latency, waits ? PathLength::parts_of_wait : 0};
    if (waits) loads_.push_back(end);
    for (const u32 output : statement.outputs) ready_[output].raise_to(end);
    if (translation.branches) floor_ = end;
    last_start_.raise_to(start);
    // A branch comes last, even if its condition is known early.
    if (statement.leaves_block()) branches_ += translation.latency;
    last_end_.raise_to(statement.leaves_block() ? start : end);
    issued_ += issue_cycles(translation);
  }

  PathLength length() const {
    const auto chain = static_cast<double>(last_end_.cycles);
    const double cycles = std::max(chain, issued_) + exposed_part * std::min(chain, issued_);
    return {static_cast<u64>(cycles) + branches_, last_end_.memory_waits};
  }

 private:
  /// The latest stores to one space: those through one base register, and all before.
  struct Stores {
    u32 base = none;
    PathLength through_base, others;
  };

  void keep_within_window(PathLength& start) {
    if (starts_.size() >= reordering_window) start.raise_to({starts_[starts_.size() - reordering_window]});
    starts_.push_back(std::max(start.cycles, starts_.empty() ? 0 : starts_.back()));
  }

  /// A load stays behind each store that might go to the same place.
  void keep_order_of_memory(const Statement& access, PathLength& start) {
    if (access.has("nc") || access.space == Space::parameter || access.space == Space::constant) return;
    Stores& stores = stores_[access.space == Space::generic ? Space::global : access.space];
    start.raise_to(stores.others);
    if (access.base != stores.base) start.raise_to(stores.through_base);
    if (access.is({"ld", "ldu"})) return;
    if (access.base != stores.base) stores.others.raise_to(stores.through_base);
    stores.base = access.base;
    stores.through_base.raise_to(start);
  }

  const Listing& listing_;
  std::unordered_map<u32, PathLength> ready_;
  std::unordered_map<Space, Stores> stores_;
  std::vector<PathLength> loads_;  ///< their ends
  std::vector<u64> starts_;        ///< the latest so far, at each other instruction
  PathLength floor_, guard_, last_start_, last_end_;
  double issued_ = 0;
  u64 branches_ = 0;
};

class Scheduler {
 public:
  Scheduler(const Listing& listing, std::vector<Translation>& code)
      : listing_(listing),
        statements_(listing.statements),
        code_(code),
        is_predicated_(code.size()),
        result_{.steps = std::vector<PathLength>(code.size())} {}

  Schedule run() {
    for (u32 first = 0; first < code_.size(); first = result_.regions.back().end) {
      Region region = form_region(first);
      const u64 waits = is_unrolled(region) ? time_unrolled(region) : time(region);
      region.memory_waits = static_cast<double>(waits) / PathLength::parts_of_wait;
      result_.regions.push_back(region);
    }
    return std::move(result_);
  }

 private:
  Region form_region(u32 first) {
    for (u32 index = first;;) {
      const bool is_predicate = turn_into_predicate(index);
      if (!is_predicate && statements_[index].leaves_block()) return {first, index + 1};
      index = is_predicate ? statements_[index].target : index + 1;
      if (index == code_.size() || statements_[index].arrivals > (is_predicate ? 1 : 0)) return {first, index};
    }
  }

  /// A warp issues what a short forward branch skips, even if none of its lanes needs it.
  bool turn_into_predicate(u32 branch) {
    const u32 target = statements_[branch].target;
    if (target == none || target <= branch || !statements_[branch].is_guarded()) return false;
    Work skipped;
    for (u32 index = branch + 1; index < target; ++index) {
      skipped.add(code_[index].work);
      if (statements_[index].arrivals > 0 || statements_[index].leaves_block() || code_[index].branches ||
          skipped.instructions() > most_predicated_instructions) {
        return false;
      }
    }
    code_[branch] = {skipped};
    for (u32 index = branch + 1; index < target; ++index) {
      code_[index].work = {};
      is_predicated_[index] = true;
    }
    return true;
  }

  /// `i += 4`
  static bool is_count(const Statement& statement) {
    return statement.name == "add" && statement.literal(2) != nullptr && statement.outputs == statement.inputs;
  }

  /// A short loop of one region, whose rounds can be counted before it starts.
  bool is_unrolled(const Region& loop) const {
    const Statement &head = statements_[loop.first], &branch = statements_[loop.end - 1];
    if (branch.target != loop.first || head.forbids_unrolling || branch.inputs.empty()) return false;
    const u32 test = listing_.writer_of(branch.inputs.front());
    if (test == none || statements_[test].name != "setp") return false;

    bool has_loads = false, has_count = false;
    for (u32 index = loop.first; index < loop.end; ++index) {
      const Statement& statement = statements_[index];
      if (code_[index].branches && !statement.is_barrier()) return false;
      if (is_predicated_[index] && statement.address != nullptr) return false;
      has_loads |= statement.name == "ld" && statement.space != Space::constant;
      const auto is_tested = [&](u32 output) { return std::ranges::count(statements_[test].inputs, output) > 0; };
      if (!std::ranges::any_of(statement.outputs, is_tested)) continue;
      if (!is_count(statement)) return false;
      has_count = true;
    }
    return has_count &&
           loop.end - loop.first <= (has_loads ? longest_unrolled_loop : longest_unrolled_loop_without_loads);
  }

  /// Returns the region's memory waits.
  u64 time(const Region& region) {
    Timeline timeline(listing_);
    PathLength before;
    for (u32 index = region.first; index < region.end; ++index) {
      timeline.add(statements_[index], code_[index], is_predicated_[index]);
      const PathLength after = timeline.length();
      result_.steps[index] = {after.cycles - before.cycles, after.memory_waits - before.memory_waits};
      before = after;
    }
    return before.memory_waits;
  }

  u64 time_unrolled(const Region& loop) {
    const u64 waits_of_one_round = time(loop);
    const u32 branch = loop.end - 1, test = listing_.writer_of(statements_[branch].inputs.front());
    const auto is_overhead = [&](u32 index) {
      return index == branch || index == test || is_count(statements_[index]);
    };
    Timeline timeline(listing_);
    for (u32 round = 1; round <= unrolling; ++round) {
      for (u32 index = loop.first; index < loop.end; ++index) {
        if (round == unrolling || !is_overhead(index))
          timeline.add(statements_[index], code_[index], is_predicated_[index]);
      }
    }
    for (u32 index = loop.first; index < loop.end; ++index) {
      result_.steps[index] = {};
      if (is_overhead(index)) code_[index].work.add(code_[index].work, 1.0 / unrolling - 1);
    }
    const PathLength round = {timeline.length().cycles / unrolling, timeline.length().memory_waits / unrolling};
    result_.steps[branch] = round;
    // A loop of a single round still waits in full.
    if (loop.first > 0 && waits_of_one_round > round.memory_waits)
      result_.steps[loop.first - 1].memory_waits += waits_of_one_round - round.memory_waits;
    return round.memory_waits;
  }

  const Listing& listing_;
  const std::vector<Statement>& statements_;
  std::vector<Translation>& code_;
  std::vector<bool> is_predicated_;
  Schedule result_;
};

}  // namespace

Schedule schedule(const Listing& listing, std::vector<Translation>& code) { return Scheduler(listing, code).run(); }

}  // namespace gpuvp::bridge::cpu::counting
