#include "platform/mpi/diagnosis.h"

#include <fmt/core.h>

#include <algorithm>

#include "platform/os/process/process.h"

namespace gpuvp::platform::mpi {
namespace {

constexpr std::size_t requests_shown = 4;

bool has_ended(const Rank& rank) { return rank.phase == Rank::Phase::ended || rank.known_lost; }

bool waits(const Rank& rank) {
  if (rank.waiters.empty() || rank.process->signals().alarm().due != never) return false;
  return std::ranges::all_of(rank.process->threads(), [&](const std::shared_ptr<Thread>& thread) {
    return (thread->sleeping() && thread->sleeping()->deadline == never) ||
           std::ranges::count(rank.waiters, thread.get(), &Waiter::thread) > 0;
  });
}

std::string describe(const Posted& request) {
  const std::string peer = request.peer == mpi_abi::any ? "any rank" : fmt::format("rank {}", request.peer);
  if ((request.context & mpi_abi::collective_context_bit) != 0) return peer;
  const std::string tag = request.tag == mpi_abi::any ? "any tag" : fmt::format("tag {}", request.tag);
  if (request.call == mpi_abi::Call::send)
    return fmt::format("{} to receive its {} bytes with {}", peer, request.size, tag);
  return fmt::format("a message from {} with {}", peer, tag);
}

std::string describe(const Rank& rank, const Waiter& waiter) {
  std::string text = fmt::format("waits in {} for ", rank.process->memory().read_string(waiter.call_name));
  for (std::size_t index = 0; index < std::min(waiter.requests.size(), requests_shown); ++index) {
    text += (index == 0 ? "" : ", or ") + describe(rank.pending.at(waiter.requests[index]));
  }
  if (waiter.requests.size() > requests_shown)
    text += fmt::format(", or {} more", waiter.requests.size() - requests_shown);
  return text;
}

/// It is often the message that was meant, with a slip in its tag.
std::string describe_unreceived(const Rank& rank) {
  const auto is_programs = [](const Envelope& each) {
    return (each.send.context & mpi_abi::collective_context_bit) == 0;
  };
  const auto oldest = std::ranges::find_if(rank.unexpected, is_programs);
  if (oldest == rank.unexpected.end()) return "";
  const auto is_elsewhere = [&](std::uint64_t at) {
    const std::uint64_t context = rank.pending.at(at).context;
    return (context & ~mpi_abi::collective_context_bit) != oldest->send.context;
  };
  const bool on_another = !rank.unmatched.empty() && std::ranges::all_of(rank.unmatched, is_elsewhere);
  return fmt::format("; a message from rank {} with tag {} has arrived{}, which it does not receive", oldest->send.rank,
                     oldest->send.tag, on_another ? " on another communicator" : "");
}

std::string describe(const Rank& rank) {
  if (rank.phase == Rank::Phase::lost) return fmt::format("was lost with node {}", rank.place.node);
  if (rank.phase == Rank::Phase::ended) return "has ended";
  if (rank.phase == Rank::Phase::unstarted) return "has not started";
  if (rank.waiters.empty()) return "is in no MPI call, and waits for a GPU or for its own threads";
  std::string text;
  for (const Waiter& waiter : rank.waiters) text += (text.empty() ? "" : ", and ") + describe(rank, waiter);
  return text + describe_unreceived(rank);
}

std::string describe(const mpi_abi::Collective& call, const ProcessMemory& memory) {
  std::string text = memory.read_string(call.name);
  if (call.bytes != mpi_abi::any) text += fmt::format(" of {} bytes", call.bytes);
  if (call.operation != 0) text += " with " + memory.read_string(call.operation);
  if (call.root != mpi_abi::any) text += fmt::format(", root {}", call.root);
  return text;
}

std::string describe_mismatch(std::uint64_t number, std::uint32_t rank, std::string_view call, std::string_view other) {
  return fmt::format("mismatched collectives: as number {} on their communicator, rank {} calls {}, and {}", number + 1,
                     rank, call, other);
}

}  // namespace

bool all_wait(std::span<const Rank> ranks) {
  return std::ranges::all_of(ranks, [](const Rank& rank) { return has_ended(rank) || waits(rank); }) &&
         !std::ranges::all_of(ranks, has_ended);
}

std::string describe_deadlock(std::span<const Rank> ranks) {
  std::string text = "MPI deadlock: no rank can ever go on";
  for (std::size_t number = 0; number < ranks.size(); ++number)
    text += fmt::format("\n  rank {} {}", number, describe(ranks[number]));
  return text;
}

std::optional<std::string> CollectiveCheck::enter(std::uint32_t rank, const mpi_abi::Collective& call,
                                                  const Process& process) {
  const std::string text = describe(call, process.memory());
  const auto entry = open_.try_emplace({call.context, call.number}, Entered{text, call.members}).first;
  auto& [first_call, members, ranks] = entry->second;
  if (first_call != text) {
    return describe_mismatch(call.number, ranks.front(), first_call, fmt::format("rank {} calls {}", rank, text));
  }
  ranks.push_back(rank);
  if (ranks.size() == members) open_.erase(entry);
  return std::nullopt;
}

std::optional<std::string> CollectiveCheck::skipped(std::size_t world_size) const {
  if (open_.empty()) return std::nullopt;
  const auto& [key, entered] = *open_.begin();
  std::uint32_t absent = 0;
  while (std::ranges::count(entered.ranks, absent) > 0) ++absent;
  // Only the library knows who is in a smaller communicator.
  const std::string who = entered.members == world_size ? fmt::format("rank {}", absent) : "another member";
  return describe_mismatch(key.second, entered.ranks.front(), entered.call, who + " ends without calling it");
}

}  // namespace gpuvp::platform::mpi
