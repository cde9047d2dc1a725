#include "gpu_bridge/remote/client.h"

#include <fmt/core.h>

#include <algorithm>

namespace gpuvp::bridge {
namespace {

using namespace protocol;

constexpr std::size_t most_pending = 1024;
/// Less than this is not worth a buffer of the pool, and a send of its own.
constexpr std::size_t least_shared = 16 << 10;
/// Through a socket, a chunk of this size is still in the cache when it is copied the second time.
constexpr std::size_t socket_chunk = 512 << 10;

template <class Byte, class Move>
void in_chunks(std::span<Byte> bytes, const BufferPool& pool, Move move) {
  const std::size_t chunk = pool.has_memory() ? chunk_limit.count : socket_chunk;
  for (std::size_t offset = 0; offset < bytes.size(); offset += chunk) {
    move(offset, bytes.subspan(offset, std::min(bytes.size() - offset, chunk)));
  }
}

}  // namespace

template <class Exception>
void Client::end_with(const Exception& error) {
  peer_->part(connection_);
  ending_ = std::make_exception_ptr(error);
  std::rethrow_exception(ending_);
}

template <class Body>
auto Client::in_session(Body body) {
  if (ending_) std::rethrow_exception(ending_);
  try {
    return body();
  } catch (const ConnectionClosed&) {
    end_with(UnavailableError(fmt::format("{} {}", peer_->name(), peer_->part(connection_))));
  } catch (const Silence&) {
    end_with(UnavailableError(fmt::format("{} has been silent for {}. See whether it and the link to it are still up",
                                          peer_->name(), to_text(patience_.limit))));
  } catch (const Violation& violation) {
    end_with(
        UnavailableError(fmt::format("{} does not keep to the bridge protocol: {}", peer_->name(), violation.what())));
  } catch (const Interrupted& interrupted) {
    end_with(interrupted);
  }
}

template <class Expected>
Expected Client::call(const Request& request) {
  return in_session([&] {
    post(request, {});
    Reply reply = settle();
    if (!std::holds_alternative<Expected>(reply)) throw Violation("a reply does not fit its request");
    return std::get<Expected>(std::move(reply));
  });
}

Client::Client(FileDescriptor socket, std::unique_ptr<Peer> peer, Patience patience, const Hello& hello)
    : peer_(std::move(peer)),
      patience_(patience),
      connection_(Socket(std::move(socket), patience), Connection::Side::client),
      pool_(peer_->shared_memory()),
      welcome_(call<Welcome>(hello)) {
  reply_limit_ = frame_limit;
}

Client::~Client() { peer_->part(connection_); }

void Client::map(DeviceAddress address, Bytes size) {
  call<Done>(Map{address, size});
  mapped_[address] = size;
}

// It is not put off, since another session may be about to need the memory.
void Client::unmap(DeviceAddress address) {
  call<Done>(Unmap{address});
  mapped_.erase(address);
}

void Client::copy(DeviceAddress to, DeviceAddress from, Bytes size) {
  order(Copy{to, from, size}, is_mapped(to, size) && is_mapped(from, size));
}

void Client::fill(DeviceAddress to, std::byte value, Bytes size) { order(Fill{to, value, size}, is_mapped(to, size)); }

void Client::write(DeviceAddress to, std::span<const std::byte> bytes) {
  const bool is_sure = is_mapped(to, {bytes.size()});
  in_session([&] {
    in_chunks(bytes, pool_, [&](std::size_t offset, std::span<const std::byte> chunk) {
      const Pending pending{.is_awaited = !is_sure, .buffer = take_buffer(chunk.size())};
      if (pending.buffer.empty()) return post(Write{to + offset}, pending, chunk);
      std::copy_n(chunk.data(), chunk.size(), pending.buffer.data());
      post(WriteShared{to + offset, {chunk.size()}, pool_.offset_of(pending.buffer)}, pending);
    });
    if (!is_sure) settle();
  });
}

void Client::read(DeviceAddress from, std::span<std::byte> bytes) {
  in_session([&] {
    in_chunks(bytes, pool_, [&](std::size_t offset, std::span<std::byte> chunk) {
      const Pending pending{.read_to = chunk, .buffer = take_buffer(chunk.size())};
      if (pending.buffer.empty()) return post(Read{from + offset, {chunk.size()}}, pending);
      post(ReadShared{from + offset, {chunk.size()}, pool_.offset_of(pending.buffer)}, pending);
    });
    settle();
  });
}

ModuleInfo Client::load(const ModuleImage& image, DeviceAddress variables_at) {
  auto module = call<ModuleInfo>(Load{image, variables_at});
  for (const VariableInfo& variable : module.variables) mapped_[variable.address] = variable.size;
  return module;
}

LaunchResult Client::launch(const Launch& launch) {
  auto result = call<LaunchResult>(launch);
  if (result.fault) {
    // A card stops an endless kernel only when its process ends. Wait for that, or the next kernel's time is spoilt.
    peer_->part(connection_);
    ending_ = std::make_exception_ptr(RequestError("a kernel has faulted, so the session can do no more"));
  }
  return result;
}

void Client::order(const Request& request, bool is_sure) {
  in_session([&] {
    post(request, {.is_awaited = !is_sure});
    if (!is_sure) settle();
  });
}

void Client::post(const Request& request, const Pending& pending, std::span<const std::byte> payload) {
  if (pending_.size() == most_pending) {
    while (pending_.size() > most_pending / 2) receive_reply();
  }
  connection_.queue(request, payload);
  pending_.push_back(pending);
  if (!pending.buffer.empty()) connection_.flush();  // the worker is to empty it while the next is filled
}

std::span<std::byte> Client::take_buffer(std::size_t size) {
  if (!pool_.has_memory() || size < least_shared) return {};
  while (!pool_.has_free_buffer()) receive_reply();
  return pool_.take(size);
}

Reply Client::receive_reply() {
  Connection::Frame frame;
  Reply reply;
  do {
    frame = connection_.receive(reply_limit_);
    reply = decode_reply(frame.message);
  } while (std::holds_alternative<Working>(reply) && frame.payload_size == 0);
  const Pending pending = pending_.front();
  pending_.pop_front();

  const auto* failure = std::get_if<Failure>(&reply);
  if (failure != nullptr && (failure->kind == Failure::Kind::session || !pending.is_awaited)) {
    end_with(UnavailableError(peer_->quote(failure->message)));
  }
  if (failure != nullptr && !refusal_) refusal_ = failure->message;

  const std::span<std::byte> read_to = failure == nullptr ? pending.read_to : std::span<std::byte>();
  if (frame.payload_size != (pending.buffer.empty() ? read_to.size() : 0)) {
    throw Violation("a reply comes with another number of bytes than was asked for");
  }
  if (pending.buffer.empty()) {
    connection_.receive_payload(read_to);
  } else {
    std::copy_n(pending.buffer.data(), read_to.size(), read_to.data());
    pool_.give_back(pending.buffer);
  }
  // A long copy may never have to wait, which is where the socket looks.
  if (!pending_.empty() && patience_.stop != nullptr && *patience_.stop) throw Interrupted();
  return reply;
}

Reply Client::settle() {
  connection_.flush();
  Reply last;
  while (!pending_.empty()) last = receive_reply();
  if (const std::optional<std::string> refusal = std::exchange(refusal_, std::nullopt)) throw RequestError(*refusal);
  return last;
}

bool Client::is_mapped(DeviceAddress address, Bytes size) const {
  const auto next = mapped_.upper_bound(address);
  if (next == mapped_.begin()) return false;
  const auto [start, mapped] = *std::prev(next);
  return size <= mapped && address - start <= mapped.count - size.count;
}

}  // namespace gpuvp::bridge
