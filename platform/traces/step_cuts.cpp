#include "platform/traces/step_cuts.h"

#include <algorithm>

namespace gpuvp::platform {
namespace {

std::size_t count_submissions(std::span<const OrderedCall> calls) {
  return std::ranges::count_if(calls, &OrderedCall::submits);
}

/// Each mark, stretched to the start of the next. One within another, as from a second thread, is left out.
std::vector<Interval> adjoining(std::vector<Interval> marks) {
  std::ranges::sort(marks, {}, [](Interval mark) { return std::pair{mark.start, -mark.end}; });
  std::vector<Interval> result;
  for (const Interval mark : marks) {
    if (!result.empty() && mark.end <= result.back().end) continue;
    if (!result.empty()) result.back().end = mark.start;
    result.push_back(mark);
  }
  return result;
}

std::vector<StepCut> cut_at_marks(const std::vector<Interval>& marks, std::span<const OrderedCall> calls) {
  const auto first_call_from = [&](Timestamp time) -> std::size_t {
    return std::ranges::lower_bound(calls, time, {}, &OrderedCall::start) - calls.begin();
  };
  std::vector<StepCut> steps;
  for (const Interval mark : adjoining(marks)) {
    const StepCut step{mark, first_call_from(mark.start), first_call_from(mark.end)};
    if (count_submissions(calls.subspan(step.first_call, step.end_call - step.first_call)) == 0) continue;
    if (!steps.empty()) {  // marks with no GPU work between two steps belong to the earlier one
      steps.back().end = step.start;
      steps.back().end_call = step.first_call;
    }
    steps.push_back(step);
  }
  return steps;
}

std::vector<StepCut> cut_at_synchronizations(const ProfilerLog& log, std::span<const OrderedCall> calls,
                                             Cutting cutting) {
  std::vector<StepCut> steps;
  // What comes before the first work is the program's set-up.
  const auto first_work = std::ranges::find_if(
      calls, [](const OrderedCall& call) { return call.submits() || call.api == Api::graph_launch; });
  StepCut step{{first_work->start, first_work->start}, static_cast<std::size_t>(first_work - calls.begin())};
  bool has_work = false;
  for (std::size_t index = step.first_call; index < calls.size(); ++index) {
    const OrderedCall& call = calls[index];
    step.end_call = index + 1;
    if (call.submits()) {
      has_work = true;
      step.end = std::max({step.end, call.end, log.operations[call.operation].end});
    } else if (call.api == Api::synchronize_device && has_work && cutting == Cutting::into_steps) {
      // Another thread may go on while this one waits.
      step.end = step.end_call < calls.size() ? std::min(call.end, calls[step.end_call].start) : call.end;
      steps.push_back(step);
      step = {{step.end, step.end}, step.end_call};
      has_work = false;
    }
  }
  if (has_work) {
    step.is_open = true;
    while (calls[step.end_call - 1].start > step.end) --step.end_call;  // the program's clean-up
    steps.push_back(step);
  }
  return steps;
}

}  // namespace

std::vector<StepCut> cut_steps(ProfilerLog& log, std::span<const OrderedCall> calls, Cutting cutting) {
  std::vector<StepCut> steps;
  if (cutting == Cutting::into_steps) steps = cut_at_marks(log.step_marks, calls);
  if (steps.empty()) {
    steps = cut_at_synchronizations(log, calls, cutting);
    log.contents.cut = steps.front().is_open ? TraceContents::Cut::none : TraceContents::Cut::at_synchronizations;
  } else {
    log.contents.cut = TraceContents::Cut::at_marks;
    log.count_unusable("of GPU work outside the ProfilerStep marks",
                       count_submissions(calls.first(steps.front().first_call)) +
                           count_submissions(calls.subspan(steps.back().end_call)));
  }
  log.contents.steps = steps.size();
  return steps;
}

}  // namespace gpuvp::platform
