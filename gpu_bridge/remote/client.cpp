#include "gpu_bridge/remote/client.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

namespace gpuvp::bridge {

using namespace protocol;

Client::Client(FileDescriptor socket, std::unique_ptr<Peer> peer, const std::atomic<bool>* stop)
    : peer_(std::move(peer)), connection_(std::move(socket), stop), stop_(stop), welcome_(call<Welcome>(Hello{})) {}

void Client::map(DeviceAddress address, Bytes size) { call<Done>(Map{address, size}); }
void Client::unmap(DeviceAddress address) { call<Done>(Unmap{address}); }
void Client::copy(DeviceAddress to, DeviceAddress from, Bytes size) { call<Done>(Copy{to, from, size}); }
void Client::fill(DeviceAddress to, std::byte value, Bytes size) { call<Done>(Fill{to, value, size}); }

void Client::write(DeviceAddress to, std::span<const std::byte> bytes) {
  in_chunks(bytes, [&](std::size_t offset, auto chunk) { write_chunk(to + offset, chunk); });
}

void Client::read(DeviceAddress from, std::span<std::byte> bytes) {
  in_chunks(bytes, [&](std::size_t offset, auto chunk) { read_chunk(from + offset, chunk); });
}

ModuleInfo Client::load(const ModuleImage& image, DeviceAddress variables_at) {
  return call<ModuleInfo>(Load{image, variables_at});
}

LaunchResult Client::launch(const Launch& launch) {
  auto result = call<LaunchResult>(launch);
  if (result.fault) {
    // A card stops an endless kernel only when its process ends. Wait for that, or the next kernel's time is spoilt.
    peer_->part();
    ending_ = std::make_exception_ptr(RequestError("a kernel has faulted, so the session can do no more"));
  }
  return result;
}

template <class Byte, class Move>
void Client::in_chunks(std::span<Byte> bytes, Move move) {
  for (std::size_t offset = 0; offset < bytes.size(); offset += chunk_limit.count) {
    if (offset > 0 && stop_ != nullptr && *stop_) end_with(Interrupted());
    move(offset, bytes.subspan(offset, std::min(bytes.size() - offset, chunk_limit.count)));
  }
}

void Client::write_chunk(DeviceAddress to, std::span<const std::byte> bytes) {
  if (const std::span shared = peer_->shared_memory(); shared.empty()) {
    call<Done>(Write{to, bytes});
  } else {
    std::memcpy(shared.data(), bytes.data(), bytes.size());
    call<Done>(WriteShared{to, {bytes.size()}});
  }
}

void Client::read_chunk(DeviceAddress from, std::span<std::byte> bytes) {
  if (const std::span shared = peer_->shared_memory(); shared.empty()) {
    const auto data = call<Data>(Read{from, {bytes.size()}});
    if (data.bytes.size() != bytes.size()) end_with_violation("a read was answered with another number of bytes");
    std::memcpy(bytes.data(), data.bytes.data(), bytes.size());
  } else {
    call<Done>(ReadShared{from, {bytes.size()}});
    std::memcpy(bytes.data(), shared.data(), bytes.size());
  }
}

template <class Expected>
Expected Client::call(const Request& request) {
  Reply reply = exchange(request);
  if (auto* expected = std::get_if<Expected>(&reply)) return std::move(*expected);
  const auto* failure = std::get_if<Failure>(&reply);
  if (failure == nullptr) end_with_violation("a reply does not fit its request");
  if (failure->kind == Failure::Kind::request) throw RequestError(failure->message);
  end_with(UnavailableError(failure->message));
}

Reply Client::exchange(const Request& request) {
  if (ending_) std::rethrow_exception(ending_);
  try {
    connection_.queue(request);
    return decode_reply(connection_.receive(frame_limit));
  } catch (const ConnectionClosed&) {
    end_with(UnavailableError(fmt::format("{} {}", peer_->name(), peer_->part())));
  } catch (const Violation& violation) {
    end_with_violation(violation.what());
  } catch (const Interrupted& interrupted) {
    end_with(interrupted);
  }
}

template <class Exception>
void Client::end_with(const Exception& error) {
  peer_->part();
  ending_ = std::make_exception_ptr(error);
  std::rethrow_exception(ending_);
}

void Client::end_with_violation(std::string_view violation) {
  end_with(UnavailableError(fmt::format("{} does not keep to the bridge protocol: {}", peer_->name(), violation)));
}

}  // namespace gpuvp::bridge
