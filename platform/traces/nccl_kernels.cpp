#include "platform/traces/nccl_kernels.h"

#include <algorithm>
#include <string>
#include <utility>

#include "base/lower_case.h"

namespace gpuvp::platform {
namespace {

using Kind = TraceCollective::Kind;

// The first that a name contains counts. A gather loads its root's link as an all-gather does, and a scatter likewise.
constexpr std::pair<std::string_view, Kind> name_parts[] = {
    {"allreduce", Kind::all_reduce}, {"barrier", Kind::all_reduce},  {"scatter", Kind::reduce_scatter},
    {"gather", Kind::all_gather},    {"broadcast", Kind::broadcast}, {"reduce", Kind::reduce},
    {"alltoall", Kind::all_to_all},  {"sendrecv", Kind::unknown},    {"send", Kind::send},
    {"recv", Kind::receive},
};

struct Launch {
  const OrderedCall* call = nullptr;
  std::vector<TraceCollective> collectives;
};

/// NCCL launches at the end of a call, or of a group of calls. So each launch is for the calls since the one before,
/// unless one thread drives several GPUs: then it makes the same calls for each, and the launches follow in that order.
void share_out_calls(const ProfilerLog& log, std::span<Launch> launches) {
  std::vector<const LoggedCollective*> sorted;
  for (const LoggedCollective& call : log.collective_calls) sorted.push_back(&call);
  std::ranges::stable_sort(sorted, {}, [](const LoggedCollective* call) { return call->start; });
  std::span<const LoggedCollective*> calls = sorted;

  while (!launches.empty()) {
    const auto is_earlier = [&](const LoggedCollective* call) { return call->start <= launches.front().call->start; };
    const auto batch = calls.first(std::ranges::find_if_not(calls, is_earlier) - calls.begin());
    calls = calls.subspan(batch.size());
    const auto is_theirs = [&](const Launch& launch) {
      return calls.empty() || launch.call->start < calls.front()->start;
    };
    const auto theirs = launches.first(std::ranges::find_if_not(launches, is_theirs) - launches.begin());
    launches = launches.subspan(theirs.size());

    const std::size_t for_each = batch.size() % theirs.size() == 0 ? batch.size() / theirs.size() : batch.size();
    for (std::size_t index = 0; index < batch.size(); ++index) {
      theirs[index / for_each].collectives.push_back(batch[index]->collective);
    }
  }
}

/// The range such as "nccl:all_reduce" within which it was launched. `ranges` are sorted.
const LoggedCollective* range_around(std::span<const LoggedCollective> ranges, Timestamp launch) {
  const auto after = std::ranges::upper_bound(ranges, launch, {}, &LoggedCollective::start);
  return after != ranges.begin() && std::prev(after)->end >= launch ? &*std::prev(after) : nullptr;
}

class CollectiveFinder {
 public:
  CollectiveFinder(const ProfilerLog& log, std::span<const OrderedCall> calls)
      : log_(log), ranges_(log.collective_ranges) {
    for (const std::string& name : log.names) is_nccl_.push_back(is_nccl_kernel(name));
    std::ranges::stable_sort(ranges_, {}, &LoggedCollective::start);
    for (const OrderedCall& call : calls) {
      // The calls behind a graph's nodes were made when it was captured.
      if (launches_nccl(call) && !call.submits_graph_node()) launches_.push_back({&call});
    }
    share_out_calls(log, launches_);
  }

  bool launches_nccl(const OrderedCall& call) const {
    if (!call.submits()) return false;
    const TraceOperation& operation = log_.operations[call.operation].operation;
    return operation.kind == TraceOperation::Kind::kernel && is_nccl_[operation.name];
  }

  std::vector<TraceCollective> collectives_of(const OrderedCall& call) const {
    std::vector<TraceCollective> found = best_description(call);
    const auto lacks_peer = [](const TraceCollective& one) { return one.has_two_ends() && !one.peer; };
    if (std::ranges::any_of(found, lacks_peer)) return {{.group = found.front().group}};
    return found;
  }

 private:
  std::vector<TraceCollective> best_description(const OrderedCall& call) const {
    const LoggedOperation& kernel = log_.operations[call.operation];
    const auto own = log_.kernel_collectives.find({kernel.operation.stream, kernel.start});
    const auto launch = std::ranges::lower_bound(launches_, &call, {}, &Launch::call);
    const bool has_calls = launch != launches_.end() && launch->call == &call && !launch->collectives.empty();
    // The arguments of a kernel with several sends and receives are those of just one.
    if (own != log_.kernel_collectives.end() && !(has_calls && own->second.has_two_ends())) return {own->second};
    if (has_calls) return launch->collectives;
    if (const LoggedCollective* range = range_around(ranges_, call.start)) return {range->collective};
    const std::string_view name = log_.names[kernel.operation.name];
    return {{.kind = collective_named(name.substr(0, name.find('(')))}};
  }

  const ProfilerLog& log_;
  std::vector<bool> is_nccl_;  // by name
  std::vector<LoggedCollective> ranges_;
  std::vector<Launch> launches_;
};

}  // namespace

bool is_nccl_kernel(std::string_view name) { return name.starts_with("nccl"); }

Kind collective_named(std::string_view name) {
  std::string letters = lower_case(std::string(name));
  std::erase(letters, '_');
  for (const auto& [part, kind] : name_parts) {
    if (letters.find(part) != std::string::npos) return kind;
  }
  return Kind::unknown;
}

void find_collectives(const ProfilerLog& log, std::span<const OrderedCall> calls, std::span<const StepCut> cuts,
                      Trace& trace) {
  trace.groups = log.groups;
  if (std::ranges::none_of(log.names, is_nccl_kernel)) return;
  const CollectiveFinder finder(log, calls);
  std::uint32_t earlier_operations = 0;
  for (std::uint32_t step = 0; step < cuts.size(); ++step) {
    std::uint32_t index = 0;
    for (const OrderedCall& call : calls.first(cuts[step].end_call).subspan(cuts[step].first_call)) {
      if (finder.launches_nccl(call)) {
        const TraceOperation& kernel = trace.steps[step].operations[index];
        for (TraceCollective& collective : finder.collectives_of(call)) {
          collective.step = step;
          collective.operation = earlier_operations + index;
          collective.gpu = trace.streams[kernel.stream].gpu;
          collective.start = log.operations[call.operation].start;
          collective.end = log.operations[call.operation].end;
          trace.collectives.push_back(std::move(collective));
        }
      }
      if (call.submits()) ++index;
    }
    earlier_operations += index;
  }
}

}  // namespace gpuvp::platform
