#include "gpu_bridge/remote/server.h"

namespace gpuvp::bridge {
namespace {

using namespace protocol;

std::size_t chunk_size(Bytes size) {
  if (size > chunk_limit) throw Violation("a read or write is larger than a chunk");
  return size.count;
}

/// Carries out each kind of request.
struct Execute {
  Backend& backend;
  std::span<std::byte> shared_memory;
  std::vector<std::byte>& read_chunk;

  Reply operator()(const Hello& /*hello*/) const { throw Violation("a second hello"); }
  Reply operator()(const Map& map) const {
    backend.map(map.address, map.size);
    return Done{};
  }
  Reply operator()(const Unmap& unmap) const {
    backend.unmap(unmap.address);
    return Done{};
  }
  Reply operator()(const Write& write) const {
    backend.write(write.to, write.bytes.first(chunk_size({write.bytes.size()})));
    return Done{};
  }
  Reply operator()(const Read& read) const {
    read_chunk.resize(chunk_size(read.size));
    backend.read(read.from, read_chunk);
    return Data{read_chunk};
  }
  Reply operator()(const WriteShared& write) const {
    backend.write(write.to, shared(write.size));
    return Done{};
  }
  Reply operator()(const ReadShared& read) const {
    backend.read(read.from, shared(read.size));
    return Done{};
  }
  Reply operator()(const Copy& copy) const {
    backend.copy(copy.to, copy.from, copy.size);
    return Done{};
  }
  Reply operator()(const Fill& fill) const {
    backend.fill(fill.to, fill.value, fill.size);
    return Done{};
  }
  Reply operator()(const Load& load) const { return backend.load(load.image, load.variables_at); }
  Reply operator()(const Launch& launch) const { return backend.launch(launch); }

  std::span<std::byte> shared(Bytes size) const {
    if (size.count > shared_memory.size()) throw Violation("a read or write does not fit the shared memory");
    return shared_memory.first(size.count);
  }
};

bool reports_fault(const Reply& reply) {
  const auto* result = std::get_if<LaunchResult>(&reply);
  return result != nullptr && result->fault;
}

void greet(Connection& connection, Service& service) {
  const Request first = decode_request(connection.receive(greeting_limit));
  const auto* hello = std::get_if<Hello>(&first);
  if (hello == nullptr) throw Violation("a session must start with a hello");
  connection.queue(Reply(service.greet(*hello)));
}

void answer_requests(Connection& connection, Service& service, std::span<std::byte> shared_memory) {
  std::vector<std::byte> read_chunk;
  for (bool faulted = false; !faulted;) {
    const Request request = decode_request(connection.receive(frame_limit));
    try {
      const Reply reply = std::visit(Execute{service.backend(), shared_memory, read_chunk}, request);
      faulted = reports_fault(reply);
      connection.queue(reply);
    } catch (const RequestError& error) {
      connection.queue(Reply(Failure{Failure::Kind::request, error.what()}));
    }
  }
}

}  // namespace

void serve(Connection& connection, Service& service, std::span<std::byte> shared_memory) {
  try {
    try {
      greet(connection, service);
      answer_requests(connection, service, shared_memory);
    } catch (const ConnectionClosed&) {
      throw;
    } catch (const std::exception& error) {
      connection.queue(Reply(Failure{Failure::Kind::session, error.what()}));
    }
    connection.flush();
  } catch (const ConnectionClosed&) {
    // The client has left, which is how most sessions end.
  }
}

}  // namespace gpuvp::bridge
