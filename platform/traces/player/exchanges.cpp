#include "platform/traces/player/exchanges.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "platform/traces/job_meetings.h"

namespace gpuvp::platform {
namespace {

using Kind = TraceCollective::Kind;

constexpr Bytes usual_piece = 1_MiB;
/// Pieces cost the simulation time, and their size matters only to a rank that is preempted: what it has sent ahead
/// goes on without it.
constexpr std::uint64_t most_pieces_undisturbed = 32, most_pieces_preempted = 1024;

/// Between ranks, by their places in the group.
struct Piece {
  std::size_t from = 0, to = 0;
  Bytes size;
};

/// All that one rank sends to one other, where all send alike.
Bytes even_share(const Meeting& meeting, std::size_t ranks) {
  if (meeting.kind == Kind::all_to_all) return {meeting.size.count / ranks};
  return {static_cast<std::uint64_t>(static_cast<double>(meeting.size.count) * ring_load(meeting.kind, ranks).share)};
}

std::uint64_t first_parts(std::uint64_t all, std::uint64_t count, std::uint64_t parts) { return all * count / parts; }

std::vector<Piece> even_round(const Meeting& meeting, std::size_t ranks, std::uint64_t round, std::uint64_t pieces) {
  const std::uint64_t all = even_share(meeting, ranks).count, piece = round % pieces;
  const Bytes size{first_parts(all, piece + 1, pieces) - first_parts(all, piece, pieces)};
  std::vector<Piece> sent;
  for (std::size_t from = 0; from < (is_chain(meeting.kind) ? ranks - 1 : ranks); ++from)
    sent.push_back({from, (from + 1 + round / pieces) % ranks, size});
  return sent;
}

/// Each rank sends an equal part of its own bytes in each round, so none idles for a peer that gets nothing.
std::vector<Piece> uneven_round(const Meeting& meeting, std::uint64_t round, std::uint64_t rounds) {
  const std::size_t ranks = meeting.splits.size();
  std::vector<Piece> sent;
  for (std::size_t from = 0; from < ranks; ++from) {
    const std::vector<Bytes>& splits = meeting.splits[from];
    const std::uint64_t all = (std::accumulate(splits.begin(), splits.end(), Bytes{}) - splits[from]).count;
    const std::uint64_t first = first_parts(all, round, rounds), last = first_parts(all, round + 1, rounds);
    if (first == last) sent.push_back({from, (from + 1) % ranks});
    for (std::uint64_t shift = 1, start = 0; start < last; ++shift) {
      const std::size_t to = (from + shift) % ranks;
      const std::uint64_t begin = std::max(start, first), end = std::min(start += splits[to].count, last);
      if (begin < end) sent.push_back({from, to, {end - begin}});
    }
  }
  return sent;
}

}  // namespace

Exchanges::Exchanges(const TraceJob& job, models::Transport& network, const Clock& clock,
                     std::function<void(Kernel, Time)> on_done)
    : job_(job), network_(network), clock_(clock), on_done_(std::move(on_done)), sent_(job.ranks.size()) {}

std::vector<Seat> Exchanges::seats_of(Kernel kernel) const {
  const RankTrace& rank = job_.ranks[kernel.rank];
  const std::vector<TraceCollective>& all = rank.trace->collectives;
  std::vector<Seat> seats;
  for (const TraceCollective& own : std::ranges::equal_range(all, kernel.operation, {}, &TraceCollective::operation)) {
    if (const std::optional<Seat>& seat = rank.seats[&own - all.data()]) seats.push_back(*seat);
  }
  return seats;
}

void Exchanges::kernel_moved(Kernel kernel, const models::Endpoint& gpu, bool is_on_sms) {
  if (is_stopped_) return;
  was_preempted_ |= !is_on_sms;
  const std::vector<Seat> seats = seats_of(kernel);
  const bool is_new = open_seats_.try_emplace(kernel, seats.size()).second;
  for (const Seat seat : seats) {
    if (is_new) {
      arrive(seat, {kernel, gpu});
      continue;
    }
    // This one of its meetings may be over, and the others may even be waiting for it in the next pass.
    const auto found = exchanges_.find(seat.meeting);
    if (found == exchanges_.end() || !found->second.parties[seat.place]) continue;
    Exchange& exchange = found->second;
    exchange.parties[seat.place]->last_round =
        is_on_sms ? UINT64_MAX : exchange.rounds_arrived + exchange.rounds_at_once - 1;
    if (exchange.parties_missing == 0 && exchange.hops_left == 0) send_rounds(seat.meeting);
  }
}

void Exchanges::arrive(Seat seat, const Party& party) {
  const auto [entry, is_first] = exchanges_.try_emplace(seat.meeting);
  Exchange& exchange = entry->second;
  if (is_first) plan_rounds(job_.meetings[seat.meeting], exchange);
  exchange.parties[seat.place] = party;
  if (--exchange.parties_missing > 0) return;
  exchange.since = clock_.now();
  pass_first_piece(seat.meeting);
}

void Exchanges::plan_rounds(const Meeting& meeting, Exchange& exchange) const {
  const std::size_t ranks = job_.groups[meeting.group].size();
  exchange.parties.resize(ranks);
  exchange.parties_missing = ranks;
  exchange.since = clock_.now();
  exchange.hops_left = ring_load(meeting.kind, ranks).hops - 1;  // the last is that of the bytes themselves

  const std::uint64_t receivers = meeting.kind == Kind::all_to_all ? ranks - 1 : 1;
  const double sent = static_cast<double>(meeting.size.count) * ring_load(meeting.kind, ranks).share;
  const std::uint64_t to_each = std::max<std::uint64_t>(static_cast<std::uint64_t>(sent) / receivers, 1);
  const std::uint64_t most_pieces = was_preempted_ ? most_pieces_preempted : most_pieces_undisturbed;
  exchange.pieces = std::min(divide_up(to_each, usual_piece.count), divide_up(most_pieces, receivers));
  exchange.rounds = exchange.pieces * receivers;
  // A second round hides the latency of the first.
  exchange.rounds_at_once = std::max<std::uint64_t>(2, 2 * usual_piece.count * exchange.pieces / to_each);
}

/// Once the ring is full, its hops overlap. So their latencies are paid once, by an empty message that goes round.
void Exchanges::pass_first_piece(std::uint32_t meeting) {
  const Exchange& exchange = exchanges_.at(meeting);
  if (exchange.hops_left == 0) return send_rounds(meeting);
  const std::size_t ranks = exchange.parties.size();
  const std::size_t from = ring_load(job_.meetings[meeting].kind, ranks).hops - 1 - exchange.hops_left;
  send(meeting, from % ranks, (from + 1) % ranks, {}, [this, meeting] {
    --exchanges_.at(meeting).hops_left;
    pass_first_piece(meeting);
  });
}

void Exchanges::send_rounds(std::uint32_t meeting) {
  Exchange& exchange = exchanges_.at(meeting);
  std::uint64_t last = std::min(exchange.rounds, exchange.rounds_arrived + exchange.rounds_at_once) - 1;
  for (const std::optional<Party>& party : exchange.parties) last = std::min(last, party->last_round);
  while (exchange.rounds_sent <= last) send_round(meeting, exchange.rounds_sent++);
}

void Exchanges::send_round(std::uint32_t meeting, std::uint64_t round) {
  Exchange& exchange = exchanges_.at(meeting);
  const Meeting& plan = job_.meetings[meeting];
  const std::vector<Piece> pieces = plan.splits.empty()
                                        ? even_round(plan, exchange.parties.size(), round, exchange.pieces)
                                        : uneven_round(plan, round, exchange.rounds);
  exchange.messages_under_way[round] = pieces.size();
  for (const auto& [from, to, size] : pieces) {
    send(meeting, from, to, size, [this, meeting, round] {
      std::map<std::uint64_t, std::size_t>& under_way = exchanges_.at(meeting).messages_under_way;
      if (--under_way.at(round) > 0) return;
      under_way.erase(round);
      round_arrived(meeting);
    });
  }
}

void Exchanges::send(std::uint32_t meeting, std::size_t from, std::size_t to, Bytes size,
                     std::function<void()> on_arrival) {
  const Exchange& exchange = exchanges_.at(meeting);
  const Party& sender = *exchange.parties[from];
  if (size > Bytes{}) ++sent_[sender.kernel.rank].messages;
  sent_[sender.kernel.rank].bytes += size;
  network_.send({sender.gpu, exchange.parties[to]->gpu, size, job_.meetings[meeting].group},
                [this, on_arrival = std::move(on_arrival)] {
                  if (!is_stopped_) on_arrival();
                });
}

void Exchanges::round_arrived(std::uint32_t meeting) {
  if (Exchange& exchange = exchanges_.at(meeting); ++exchange.rounds_arrived < exchange.rounds) {
    return send_rounds(meeting);
  }
  const Exchange ended = std::move(exchanges_.extract(meeting).mapped());
  for (const std::optional<Party>& party : ended.parties) {
    if (--open_seats_.at(party->kernel) > 0) continue;
    open_seats_.erase(party->kernel);
    on_done_(party->kernel, clock_.now() - ended.since);
  }
}

Time Exchanges::longest_wait() const {
  Time longest{};
  for (const auto& [meeting, exchange] : exchanges_) {
    if (exchange.parties_missing > 0) longest = std::max(longest, clock_.now() - exchange.since);
  }
  return longest;
}

std::string Exchanges::describe_waits() const {
  std::string lines;
  for (const auto& [number, exchange] : exchanges_) {
    if (exchange.parties_missing == 0) continue;
    const Meeting& meeting = job_.meetings[number];
    std::vector<std::uint32_t> present, missing;
    for (std::size_t place = 0; place < exchange.parties.size(); ++place) {
      (exchange.parties[place] ? present : missing).push_back(job_.groups[meeting.group][place]);
    }
    const Kind kind = meeting.kind == Kind::send && !exchange.parties.front() ? Kind::receive : meeting.kind;
    lines += fmt::format("\n  {} {} in {} for {}", ranks_text(present), present.size() == 1 ? "waits" : "wait",
                         collective_text(kind, meeting.size), ranks_text(missing));
  }
  return lines;
}

}  // namespace gpuvp::platform
