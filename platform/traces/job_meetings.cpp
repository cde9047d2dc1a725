#include "platform/traces/job_meetings.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "platform/traces/common_calls.h"

namespace gpuvp::platform {
namespace {

using Kind = TraceCollective::Kind;

constexpr std::uint32_t gpus_of_a_usual_node = 8;

/// What has one order in all the ranks that take part.
struct Channel {
  std::uint32_t group = 0;
  /// Where the group is unknown, there may be several. Their calls are told apart as well as can be, by kind.
  std::optional<Kind> kind;
  std::vector<std::uint32_t> two_ends;  ///< of sends: from and to

  auto operator<=>(const Channel&) const = default;
};

/// Of one step, by member.
using Calls = std::map<std::uint32_t, RankCalls>;

class Matcher {
 public:
  Matcher(TraceJob& job, const JobGroups& groups, const AssumedLinks& links)
      : job_(job),
        groups_(groups),
        first_(*job.ranks.front().trace),
        is_one_trace_(job.ranks.size() > 1 && job.ranks.front().trace == job.ranks.back().trace),
        has_one_clock_(!is_one_trace_ && job.ranks.front().path == job.ranks.back().path),
        recorded_ranks_(first_.world_size.value_or(groups.member_count())),
        assumed_(recorded_ranks_ <= gpus_of_a_usual_node ? links.within_node : links.between_nodes),
        rank_of_member_(groups.member_count()) {}

  void match() {
    std::vector<std::map<Channel, Calls>> steps(first_.steps.size());
    for (std::uint32_t rank = 0; rank < job_.ranks.size(); ++rank) {
      job_.ranks[rank].seats.resize(job_.ranks[rank].trace->collectives.size());
      for (const TraceCollective& collective : job_.ranks[rank].trace->collectives) {
        const std::uint32_t member = groups_.member_of(rank, collective);
        rank_of_member_[member] = rank;
        steps[collective.step][channel_of(rank, collective)][member].push_back(&collective);
      }
    }
    for (step_ = 0; step_ < steps.size(); ++step_) {
      for (auto& [channel, calls] : steps[step_]) match_channel(channel, calls);
    }
    add_notices();
  }

 private:
  Channel channel_of(std::uint32_t rank, const TraceCollective& collective) const {
    Channel channel{groups_.group_of(rank, collective)};
    if (collective.has_two_ends()) {
      const std::vector<std::uint32_t>& members = groups_.members(channel.group);
      const std::uint32_t self = groups_.member_of(rank, collective);
      if (*collective.peer >= members.size()) {
        throw InputError(fmt::format("rank {} has {} whose peer's trace is missing. List a file for each rank", self,
                                     collective_text(collective.kind, collective.size)));
      }
      channel.two_ends = {self, members[*collective.peer]};
      if (collective.kind == Kind::receive) std::ranges::reverse(channel.two_ends);
    } else if (collective.kind == Kind::unknown || groups_.as_recorded(channel.group).is_unknown()) {
      channel.kind = collective.kind;
    }
    return channel;
  }

  void match_channel(const Channel& channel, Calls& by_member) {
    const std::vector<std::uint32_t>& members =
        channel.two_ends.empty() ? groups_.members(channel.group) : channel.two_ends;
    if (members.size() < 2 || members[0] == members[1]) return;
    std::vector<RankCalls> calls;
    for (const std::uint32_t member : members) calls.push_back(std::move(by_member[member]));
    if (has_one_clock_ && (step_ == 0 || step_ + 1 == first_.steps.size())) cut_off_ += keep_common_calls(calls);

    const bool may_be_several_groups = groups_.as_recorded(channel.group).is_unknown() && members.size() > 2;
    if (const std::optional<std::string> difference = difference_in(channel, members, calls)) {
      if (channel.kind != Kind::unknown && !may_be_several_groups) fail(channel, *difference);
      for (const RankCalls& own : calls) unmatched_ += own.size();
      return;
    }
    add_meetings(channel, members, calls);
    if (channel.kind == Kind::unknown) of_unknown_kind_ += calls[0].size();
    if (may_be_several_groups) of_unknown_group_ += calls[0].size();
  }

  void add_meetings(const Channel& channel, const std::vector<std::uint32_t>& members,
                    std::span<const RankCalls> calls) {
    const auto [group, is_new] = group_numbers_.try_emplace({channel.group, channel.two_ends}, job_.groups.size());
    if (is_new) job_.groups.push_back(members);
    for (std::size_t order = 0; order < calls[0].size(); ++order) {
      std::vector<const TraceCollective*> parts;
      for (std::uint32_t place = 0; place < members.size(); ++place) {
        RankTrace& rank = job_.ranks[rank_of_member_[members[place]]];
        rank.seats[parts.emplace_back(calls[place][order]) - rank.trace->collectives.data()] =
            Seat{static_cast<std::uint32_t>(job_.meetings.size()), place};
      }
      job_.meetings.emplace_back(meeting_of(parts)).group = group->second;
    }
  }

  /// The first way in which a member's calls are not those of the first member.
  static std::optional<std::string> difference_in(const Channel& channel, std::span<const std::uint32_t> members,
                                                  std::span<const RankCalls> calls) {
    const RankCalls& first = calls[0];
    for (std::size_t place = 1; place < members.size(); ++place) {
      const RankCalls& own = calls[place];
      if (own.size() != first.size() && !channel.two_ends.empty()) {
        return fmt::format("the sends of rank {} to rank {} are {}, and the receives {}", members[0], members[place],
                           first.size(), own.size());
      }
      if (own.size() != first.size()) {
        return fmt::format("the {} calls of rank {} are {}, and those of rank {} are {}",
                           channel.kind ? name_of(*channel.kind) : "collective", members[0], first.size(),
                           members[place], own.size());
      }
      const auto [one, other] = std::ranges::mismatch(first, own, agree);
      if (one == first.end()) continue;
      return fmt::format("call {} is {} in rank {}, and {} in rank {}", one - first.begin() + 1,
                         collective_text((*one)->kind, (*one)->size), members[0],
                         collective_text((*other)->kind, (*other)->size), members[place]);
    }
    return std::nullopt;
  }

  /// The parts of what is gathered, scattered or exchanged may differ in size.
  static bool agree(const TraceCollective* one, const TraceCollective* other) {
    if (one->kind != other->kind && !one->has_two_ends()) return false;
    return has_parts(one->kind) || !one->size || !other->size || one->size == other->size;
  }

  /// Of the job that was traced. Its size matters where one rank stands for another number.
  std::size_t recorded_group_size(std::span<const TraceCollective* const> parts) const {
    if (parts.size() < groups_.member_count() || parts.front()->has_two_ends()) return parts.size();
    return std::max<std::size_t>(recorded_ranks_, 2);
  }

  Meeting meeting_of(std::span<const TraceCollective* const> parts) {
    Meeting meeting{.kind = parts.front()->kind == Kind::unknown ? Kind::all_to_all : parts.front()->kind};
    const std::size_t ranks = recorded_group_size(parts);
    std::optional<Bytes> size;
    for (const TraceCollective* part : parts) size = std::max(size, part->whole_size(ranks));
    if (!size) {
      // The rank that came last waited for nobody.
      const Time shortest = std::ranges::min(parts, {}, &TraceCollective::duration)->duration();
      const RingLoad load = ring_load(meeting.kind, ranks);
      const Time moving = std::max(shortest - load.hops * assumed_.latency, {});
      size = {static_cast<std::uint64_t>(to_seconds(moving) * assumed_.bandwidth.bytes_per_second / load.share)};
      ++of_unknown_size_;
    }
    meeting.size = std::min(*size, largest_collective);

    const auto is_as_first = [&](const TraceCollective* part) {
      return part->size == parts.front()->size && part->splits == parts.front()->splits;
    };
    const bool is_even = is_one_trace_ || (parts.front()->splits.empty() && std::ranges::all_of(parts, is_as_first));
    if (meeting.kind != Kind::all_to_all || is_even) return meeting;
    for (const TraceCollective* part : parts) {
      const Bytes even{part->whole_size(ranks).value_or(meeting.size).count / parts.size()};
      meeting.splits.push_back(part->splits.size() == parts.size() ? part->splits : std::vector(parts.size(), even));
    }
    return meeting;
  }

  std::string place_text(const Channel& channel) const {
    const bool is_known = !groups_.as_recorded(channel.group).is_unknown();
    return fmt::format("in step {} of those replayed{}", step_ + 1,
                       is_known ? ", in the process group of " + ranks_text(groups_.members(channel.group)) : "");
  }

  [[noreturn]] void fail(const Channel& channel, const std::string& difference) const {
    throw InputError(fmt::format("the ranks' collectives do not match: {}, {}. {}", place_text(channel), difference,
                                 first_.contents.cut == TraceContents::Cut::at_marks
                                     ? "List traces of the same steps of one run"
                                     : "Profile whole steps, and mark them with ranges named ProfilerStep"));
  }

  void add_notices() {
    const auto notice = [&](std::size_t count, std::string_view text) {
      if (count > 0) job_.notices.push_back(fmt::format("for {} of its collectives the trace gives {}", count, text));
    };
    notice(of_unknown_size_,
           fmt::format("no size, so each is taken to move what {:g} GB/s does in its shortest recorded time. "
                       "docs/multi-gpu-traces.md says how to record sizes",
                       assumed_.bandwidth.bytes_per_second / 1e9));
    notice(of_unknown_group_, "no process group, so each is taken to join all ranks");
    notice(of_unknown_kind_, "no kind or no peers, so each is taken for an all-to-all");
    notice(unmatched_, "no process group or no peers, and the ranks differ in them, so they keep their recorded times");
    notice(cut_off_, "no partner, as it starts or stops in mid-step, so they keep their recorded times");
  }

  TraceJob& job_;
  const JobGroups& groups_;
  const Trace& first_;
  const bool is_one_trace_, has_one_clock_;
  const std::uint32_t recorded_ranks_;
  const models::LinkDescription assumed_;
  std::vector<std::uint32_t> rank_of_member_;
  std::map<std::pair<std::uint32_t, std::vector<std::uint32_t>>, std::uint32_t> group_numbers_;
  std::size_t step_ = 0;
  std::size_t of_unknown_size_ = 0, of_unknown_group_ = 0, of_unknown_kind_ = 0, unmatched_ = 0, cut_off_ = 0;
};

}  // namespace

void find_meetings(TraceJob& job, const JobGroups& groups, const AssumedLinks& links) {
  Matcher(job, groups, links).match();
}

std::string collective_text(Kind kind, std::optional<Bytes> size) {
  const std::string_view name = kind == Kind::unknown ? "exchange" : name_of(kind);
  return fmt::format("{} {}{}", name.starts_with('a') || name.starts_with('e') ? "an" : "a", name,
                     size ? " of " + to_text(*size) : "");
}

}  // namespace gpuvp::platform
