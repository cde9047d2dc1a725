#include "platform/mpi/messages.h"

#include <algorithm>

#include "platform/mpi/buffers.h"
#include "platform/os/process/process.h"

namespace gpuvp::platform::mpi {
namespace {

using mpi_abi::Call;
using mpi_abi::State;

// Envelopes keep their order, and do not queue behind a long message's bytes.
constexpr std::uint32_t envelope_lane = 0, bulk_lane = 1;

bool matches(const Posted& receive, const Posted& send) {
  return receive.context == send.context && (receive.tag == mpi_abi::any || receive.tag == send.tag) &&
         (receive.peer == mpi_abi::any || receive.peer == static_cast<std::int32_t>(send.rank));
}

/// With its envelope, so that empty messages too fill the buffers.
Bytes room_for(const Posted& send) { return {send.size + sizeof(Envelope)}; }

}  // namespace

void Messages::post(const Posted& request) {
  Rank& rank = ranks_[request.rank];
  if (request.call != Call::probe) check_buffer(rank, request);
  if (!rank.pending.emplace(request.at, request).second) throw Error("it posts a request that is still pending");
  request.call == Call::send ? send(request) : receive(request);
}

void Messages::send(const Posted& send) {
  Rank& sender = ranks_[send.rank];
  if (ranks_[send.peer].known_lost) return complete(send, State::peer_lost);
  ++sender.totals.messages_sent;
  sender.totals.sent += {send.size};

  Envelope envelope{send, send.synchronous == 0 && send.size <= eager_limit.count && sender.buffered < buffer_limit};
  if (envelope.is_eager) {
    envelope.bytes = read_buffer(sender, send);
    sender.buffered += room_for(send);
    complete(send, State::done);
  }
  const models::Message message{endpoint_of(sender, send), host_of(send.peer), {envelope.bytes.size()}, envelope_lane};
  carry(message, send.peer, [this, envelope = std::move(envelope)]() mutable { arrive(std::move(envelope)); });
}

void Messages::receive(const Posted& receive) {
  Rank& receiver = ranks_[receive.rank];
  const auto found =
      std::ranges::find_if(receiver.unexpected, [&](const Envelope& each) { return matches(receive, each.send); });
  if (found != receiver.unexpected.end()) {
    match(receive, *found);
    if (receive.call == Call::receive) receiver.unexpected.erase(found);
  } else if (receive.peer != mpi_abi::any && ranks_[receive.peer].known_lost) {
    complete(receive, State::peer_lost);
  } else {
    receiver.unmatched.push_back(receive.at);
  }
}

void Messages::arrive(Envelope envelope) {
  // What a node had not delivered when it failed is lost with it.
  if (ranks_[envelope.send.rank].phase == Rank::Phase::lost) return;
  Rank& receiver = ranks_[envelope.send.peer];
  for (auto at = receiver.unmatched.begin(); at != receiver.unmatched.end();) {
    const Posted receive = receiver.pending.at(*at);
    if (!matches(receive, envelope.send)) {
      ++at;
      continue;
    }
    at = receiver.unmatched.erase(at);
    match(receive, envelope);
    if (receive.call == Call::receive) return;
  }
  receiver.unexpected.push_back(std::move(envelope));
}

void Messages::match(const Posted& receive, const Envelope& envelope) {
  const Posted& send = envelope.send;
  if (receive.call == Call::probe) return complete(receive, State::done, &send);
  if (envelope.is_eager) {
    ranks_[send.rank].buffered -= room_for(send);
    if (!is_on_gpu(receive) || envelope.bytes.empty()) return deliver(receive, envelope);
    const models::Message last_leg{
        host_of(receive.rank), endpoint_of(ranks_[receive.rank], receive), {envelope.bytes.size()}, envelope_lane};
    return carry(last_leg, receive.rank, [=, this] {
      if (is_pending(receive)) deliver(receive, envelope);
    });
  }
  // A wildcard has found its sender, and fails if that does.
  ranks_[receive.rank].pending.at(receive.at).peer = static_cast<std::int32_t>(send.rank);
  carry({host_of(receive.rank), host_of(send.rank), {}, envelope_lane}, receive.rank,
        [=, this] { move_bytes(send, receive); });
}

void Messages::deliver(const Posted& receive, const Envelope& eager) {
  write_buffer(ranks_[receive.rank], receive, eager.bytes);
  complete(receive, State::done, &eager.send);
}

void Messages::move_bytes(const Posted& send, const Posted& receive) {
  if (!is_pending(send) || !is_pending(receive)) return;
  const models::Message message{
      endpoint_of(ranks_[send.rank], send), endpoint_of(ranks_[receive.rank], receive), {send.size}, bulk_lane};
  carry(message, receive.rank, [=, this] {
    if (!is_pending(send) || !is_pending(receive)) return;
    copy_buffer(ranks_[receive.rank], receive, ranks_[send.rank], send);
    complete(send, State::done);
    complete(receive, State::done, &send);
  });
}

void Messages::cancel(Rank& rank, std::uint64_t request) {
  if (std::erase(rank.unmatched, request) > 0) complete(Posted(rank.pending.at(request)), State::cancelled);
}

void Messages::give_up_on(std::uint32_t lost) {
  ranks_[lost].known_lost = true;
  for (Rank& rank : ranks_) {
    std::erase_if(rank.unexpected, [&](const Envelope& each) { return each.send.rank == lost && !each.is_eager; });
    for (const auto& [address, request] : std::map(rank.pending)) {
      if (request.peer != static_cast<std::int32_t>(lost)) continue;
      std::erase(rank.unmatched, address);
      complete(request, State::peer_lost);
    }
  }
}

void Messages::carry(const models::Message& message, std::uint32_t blamed, std::function<void()> on_arrival) {
  ++under_way_;
  transport_.send(message, [this, blamed, on_arrival = std::move(on_arrival)] {
    try {
      on_arrival();
    } catch (const Error& error) {
      hooks_.failed(blamed, error);
    } catch (const Interrupted&) {
      return;  // the run is stopping
    }
    if (--under_way_ == 0) hooks_.quiet();
  });
}

bool Messages::is_pending(const Posted& request) const {
  const auto found = ranks_[request.rank].pending.find(request.at);
  return found != ranks_[request.rank].pending.end() && found->second.serial == request.serial;
}

void Messages::complete(const Posted& request, State state, const Posted* message) {
  Rank& rank = ranks_[request.rank];
  auto answer = static_cast<const mpi_abi::Request&>(request);
  answer.state = state;
  if (message != nullptr) {
    answer.size = message->size;
    answer.tag = message->tag;
    answer.source = message->source;
    answer.peer = static_cast<std::int32_t>(message->rank);
  }
  rank.pending.erase(request.at);
  // A program that has overwritten its own memory map never hears of it.
  if (rank.process->memory().usable(request.at, sizeof answer, models::Access::write))
    rank.process->memory().put(request.at, answer);
  hooks_.completed(rank, request.at);
}

}  // namespace gpuvp::platform::mpi
