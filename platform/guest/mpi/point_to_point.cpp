#include <climits>

#include "platform/guest/mpi/request.h"

using namespace gpuvp;
using namespace gpuvp::guest::mpi;

namespace {

struct Message {
  const void* address;
  int count;
  MPI_Datatype type;
  int peer, tag;
  MPI_Comm comm;
};

int send_and_wait(const char* name, const Message& message, SendMode mode) {
  return api(name, [&](Call& call) {
    const Envelope envelope{call.use(message.comm), message.peer, message.tag};
    Transfer transfer;
    transfer.send(call.library, buffer_of(call.library, message.address, message.count, message.type), envelope, mode);
    wait_for(call, transfer);
    transfer.finish(MPI_STATUS_IGNORE);
  });
}

/// With no `send_mode`, it is a receive.
[[gnu::flatten]] int make_request(const char* name, const Message& message, std::optional<SendMode> send_mode,
                                  bool is_persistent, MPI_Request* handle) {
  return api(name, [&](Call& call) {
    result(handle);
    std::vector<std::shared_ptr<Request>>& spares = call.library.spare_requests;
    if (spares.empty()) spares.push_back(std::make_shared<Request>());
    Request* request = spares.back().get();
    request->communicator = call.library.communicators.at(message.comm);
    call.use(*request->communicator);
    request->buffer = buffer_of(call.library, message.address, message.count, message.type);
    request->peer = message.peer;
    request->tag = message.tag;
    request->send_mode = send_mode;
    request->is_persistent = is_persistent;
    if (!is_persistent) request->start(call.library);
    *handle = call.library.requests.add(std::move(spares.back()));
    spares.pop_back();
  });
}

int exchange(const char* name, const Message& out, SendMode mode, const Message& in, MPI_Status* status) {
  return api(name, [&](Call& call) {
    const Communicator& communicator = call.use(out.comm);
    const Buffer into = buffer_of(call.library, in.address, in.count, in.type);
    // If the receive is refused, the send is under way already.
    const auto sending = std::make_shared<Transfer>();
    sending->send(call.library, buffer_of(call.library, out.address, out.count, out.type),
                  {communicator, out.peer, out.tag}, mode);
    abandon(call.library, sending);
    Transfer receiving;
    receiving.receive(call.library, into, {communicator, in.peer, in.tag});
    wait_for(call, receiving);
    wait_for(call, *sending);
    receiving.finish(status);
    sending->finish(MPI_STATUS_IGNORE);
  });
}

/// Buffered sends use memory of the library's, so the program's is only handed back.
struct {
  void* address = nullptr;
  int size = 0;
} attached;

}  // namespace

int MPI_Send(const void* from, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm) {
  return send_and_wait(__func__, {from, count, type, to, tag, comm}, SendMode::standard);
}

int MPI_Rsend(const void* from, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm) {
  return send_and_wait(__func__, {from, count, type, to, tag, comm}, SendMode::standard);
}

int MPI_Ssend(const void* from, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm) {
  return send_and_wait(__func__, {from, count, type, to, tag, comm}, SendMode::synchronous);
}

int MPI_Bsend(const void* from, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm) {
  return api(__func__, [&](Call& call) {
    const Envelope envelope{call.use(comm), to, tag};
    send_a_copy(call.library, buffer_of(call.library, from, count, type), envelope);
  });
}

int MPI_Recv(void* into, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Status* status) {
  return api(__func__, [&](Call& call) {
    const Envelope envelope{call.use(comm), from, tag};
    Transfer transfer;
    transfer.receive(call.library, buffer_of(call.library, into, count, type), envelope);
    wait_for(call, transfer);
    transfer.finish(status);
  });
}

int MPI_Sendrecv(const void* from, int send_count, MPI_Datatype send_type, int to, int send_tag, void* into, int count,
                 MPI_Datatype type, int source, int tag, MPI_Comm comm, MPI_Status* status) {
  return exchange(__func__, {from, send_count, send_type, to, send_tag, comm}, SendMode::standard,
                  {into, count, type, source, tag, comm}, status);
}

int MPI_Sendrecv_replace(void* buffer, int count, MPI_Datatype type, int to, int send_tag, int source, int tag,
                         MPI_Comm comm, MPI_Status* status) {
  return exchange(__func__, {buffer, count, type, to, send_tag, comm}, SendMode::buffered,
                  {buffer, count, type, source, tag, comm}, status);
}

int MPI_Isend(const void* from, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm, MPI_Request* request) {
  return make_request(__func__, {from, count, type, to, tag, comm}, SendMode::standard, false, request);
}

int MPI_Irsend(const void* from, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm, MPI_Request* request) {
  return make_request(__func__, {from, count, type, to, tag, comm}, SendMode::standard, false, request);
}

int MPI_Issend(const void* from, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm, MPI_Request* request) {
  return make_request(__func__, {from, count, type, to, tag, comm}, SendMode::synchronous, false, request);
}

int MPI_Irecv(void* into, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Request* request) {
  return make_request(__func__, {into, count, type, from, tag, comm}, std::nullopt, false, request);
}

int MPI_Send_init(const void* from, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
                  MPI_Request* request) {
  return make_request(__func__, {from, count, type, to, tag, comm}, SendMode::standard, true, request);
}

int MPI_Ibsend(const void* from, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm, MPI_Request* request) {
  return make_request(__func__, {from, count, type, to, tag, comm}, SendMode::buffered, false, request);
}

int MPI_Bsend_init(const void* from, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
                   MPI_Request* request) {
  return make_request(__func__, {from, count, type, to, tag, comm}, SendMode::buffered, true, request);
}

int MPI_Rsend_init(const void* from, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
                   MPI_Request* request) {
  return make_request(__func__, {from, count, type, to, tag, comm}, SendMode::standard, true, request);
}

int MPI_Ssend_init(const void* from, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
                   MPI_Request* request) {
  return make_request(__func__, {from, count, type, to, tag, comm}, SendMode::synchronous, true, request);
}

int MPI_Recv_init(void* into, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Request* request) {
  return make_request(__func__, {into, count, type, from, tag, comm}, std::nullopt, true, request);
}

int MPI_Probe(int from, int tag, MPI_Comm comm, MPI_Status* status) {
  return api(__func__, [&](Call& call) {
    Transfer transfer;
    transfer.probe({call.use(comm), from, tag});
    wait_for(call, transfer);
    transfer.finish(status);
  });
}

int MPI_Iprobe(int from, int tag, MPI_Comm comm, int* flag, MPI_Status* status) {
  return api(__func__, [&](Call& call) {
    result(flag) = 0;
    Transfer transfer;
    transfer.probe({call.use(comm), from, tag});
    if (transfer.is_pending()) transfer.cancel();
    if (transfer.request().state == mpi_abi::State::cancelled) return call_interface(mpi_abi::Call::poll);
    *flag = 1;
    transfer.finish(status);
  });
}

int MPI_Get_count(const MPI_Status* status, MPI_Datatype type, int* count) {
  return api(__func__, [&](Call& call) {
    const std::size_t bytes = result(status).gpuvp_bytes,
                      each = std::max<std::size_t>(call.library.types.at(type)->size, 1);
    result(count) = bytes % each == 0 && bytes / each <= INT_MAX ? static_cast<int>(bytes / each) : MPI_UNDEFINED;
  });
}

int MPI_Buffer_attach(void* buffer, int size) {
  return api(__func__, [&](Call& /*call*/) { attached = {buffer, size}; });
}

int MPI_Buffer_detach(void* address, int* size) {
  return api(__func__, [&](Call& /*call*/) {
    result(static_cast<void**>(address)) = attached.address;
    result(size) = attached.size;
    attached = {};
  });
}
