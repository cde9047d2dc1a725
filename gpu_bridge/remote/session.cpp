#include "gpu_bridge/remote/session.h"

#include <condition_variable>
#include <thread>

#include "gpu_bridge/remote/connection.h"

namespace gpuvp::bridge {
namespace {

using namespace protocol;

/// Carries out each kind of request, and queues its reply.
class Session {
 public:
  Session(Connection& connection, const Service& service) : connection_(connection), service_(service) {}

  void answer_requests() {
    if (service_.greet) {
      decode_hello(receive(greeting_limit));
      reply(service_.greet());
    }
    while (!has_faulted_) {
      const Request request = decode_request(receive(frame_limit));
      if (!payload_.empty() && !std::holds_alternative<Write>(request)) throw Violation("only a write has a payload");
      try {
        std::visit(*this, request);
      } catch (const RequestError& error) {
        reply(Failure{Failure::Kind::request, error.what()});
      }
    }
  }

  void operator()(const Hello& /*hello*/) { throw Violation("a second hello"); }
  void operator()(const Map& map) {
    backend().map(map.address, map.size);
    reply(Done{});
  }
  void operator()(const Unmap& unmap) {
    backend().unmap(unmap.address);
    reply(Done{});
  }
  void operator()(const Write& write) {
    backend().write(write.to, payload_);
    reply(Done{});
  }
  void operator()(const Read& read) {
    if (read.size > chunk_limit) throw Violation("a read is larger than a chunk");
    const std::span<std::byte> bytes = service_.staging.first(read.size.count);
    backend().read(read.from, bytes);
    reply(Done{}, bytes);
  }
  // The client is waiting for the buffers of these two.
  void operator()(const WriteShared& write) {
    backend().write(write.to, shared(write.offset, write.size));
    reply(Done{});
    connection_.flush();
  }
  void operator()(const ReadShared& read) {
    backend().read(read.from, shared(read.offset, read.size));
    reply(Done{});
    connection_.flush();
  }
  void operator()(const Copy& copy) {
    backend().copy(copy.to, copy.from, copy.size);
    reply(Done{});
  }
  void operator()(const Fill& fill) {
    backend().fill(fill.to, fill.value, fill.size);
    reply(Done{});
  }
  void operator()(const Load& load) { reply(backend().load(load.image, load.variables_at)); }
  void operator()(const Launch& launch) {
    LaunchResult result = backend().launch(launch);
    has_faulted_ = result.fault.has_value();
    reply(std::move(result));
  }

 private:
  Backend& backend() const { return service_.backend(); }
  void reply(const Reply& message, std::span<const std::byte> payload = {}) { connection_.queue(message, payload); }

  /// Returns the next message, and keeps its payload.
  std::span<const std::byte> receive(Bytes limit) {
    const Connection::Frame frame = connection_.receive(limit);
    payload_ = service_.staging.first(frame.payload_size);
    connection_.receive_payload(payload_);
    return frame.message;
  }

  std::span<std::byte> shared(std::uint64_t offset, Bytes size) const {
    const std::span<std::byte> memory = service_.shared_memory;
    if (offset > memory.size() || size.count > memory.size() - offset) {
      throw Violation("a read or write does not fit the shared memory");
    }
    return memory.subspan(offset, size.count);
  }

  Connection& connection_;
  const Service& service_;
  std::span<std::byte> payload_;
  bool has_faulted_ = false;
};

/// So that a long kernel, or a long wait for the card, is not taken for silence.
void beat(const std::stop_token& stop, Connection& connection) {
  std::mutex unshared;
  std::unique_lock lock(unshared);
  std::condition_variable_any timer;
  constexpr auto period = std::chrono::duration_cast<std::chrono::milliseconds>(heartbeat_period);
  while (!timer.wait_for(lock, stop, period, [&] { return stop.stop_requested(); })) connection.show_life();
}

}  // namespace

void serve_session(FileDescriptor socket, const Service& service) {
  Connection connection(Socket(std::move(socket), {.spin = service.spin}), Connection::Side::server);
  try {
    const std::jthread heart(beat, std::ref(connection));
    Session(connection, service).answer_requests();
    connection.flush();
  } catch (const ConnectionClosed&) {
    // The client has left, which is how most sessions end.
  } catch (const std::exception& error) {
    connection.queue(Reply(Failure{Failure::Kind::session, error.what()}));
    connection.flush();
    connection.finish();
  }
}

}  // namespace gpuvp::bridge
