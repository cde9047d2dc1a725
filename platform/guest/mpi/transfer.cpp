#include "platform/guest/mpi/transfer.h"

namespace gpuvp::guest::mpi {
namespace {

using mpi_abi::State;

static_assert(MPI_ANY_SOURCE == mpi_abi::any && MPI_ANY_TAG == mpi_abi::any && State::pending == State{});

Contiguous::Where place_for_interface(const Library& library) {
  return library.world.gpudirect != 0 ? Contiguous::Where::anywhere : Contiguous::Where::on_the_host;
}

void wait_unlocked(Call& call, std::span<const mpi_abi::Request* const> requests) {
  call.unlocked([&] { call_interface(mpi_abi::Call::wait, requests.data(), requests.size(), call.name); });
}

}  // namespace

void Transfer::send(const Library& library, const Buffer& from, const Envelope& envelope, SendMode mode) {
  if (!address(mpi_abi::Call::send, envelope)) return;
  bytes_.emplace(from, mode == SendMode::buffered ? Contiguous::Where::in_a_copy : place_for_interface(library)).load();
  request_.source = envelope.communicator.rank;
  request_.synchronous = mode == SendMode::synchronous ? 1 : 0;
  post();
}

void Transfer::receive(const Library& library, const Buffer& into, const Envelope& envelope) {
  if (!address(mpi_abi::Call::receive, envelope)) return;
  bytes_.emplace(into, place_for_interface(library));
  post();
}

void Transfer::probe(const Envelope& envelope) {
  if (address(mpi_abi::Call::probe, envelope)) post();
}

void Transfer::cancel() { call_interface(mpi_abi::Call::cancel, &request_); }

bool Transfer::address(mpi_abi::Call call, const Envelope& envelope) {
  const auto& [communicator, peer, tag, is_collective] = envelope;
  call_ = call;
  request_ = {.source = MPI_PROC_NULL, .state = State::done};
  const int lowest = call == mpi_abi::Call::send ? 0 : mpi_abi::any;
  if (tag < lowest) fail(MPI_ERR_TAG, "the tag " + std::to_string(tag) + " is negative");
  if (peer == MPI_PROC_NULL) return false;
  if (peer < lowest || peer >= communicator.size()) {
    fail(MPI_ERR_RANK,
         "there is no rank " + std::to_string(peer) + " in a communicator of " + std::to_string(communicator.size()));
  }
  request_.context = communicator.context | (is_collective ? mpi_abi::collective_context_bit : 0);
  request_.peer = peer == MPI_ANY_SOURCE ? peer : communicator.members[peer];
  request_.source = peer;
  request_.tag = tag;
  return true;
}

void Transfer::post() {
  if (bytes_) {
    request_.address = reinterpret_cast<std::uint64_t>(bytes_->data());
    request_.size = room_ = bytes_->size();
    if (room_ > 0 && is_on_gpu(bytes_->data())) request_.gpu = prepare_gpu_memory(bytes_->data(), room_);
  }
  request_.state = State::pending;
  call_interface(call_, &request_);
}

void Transfer::finish(MPI_Status* status) {
  const bool has_message = request_.state == State::done;
  const bool is_truncated = has_message && is_receive() && request_.size > room_;
  const std::size_t size = is_truncated ? room_ : request_.size;
  if (bytes_ && has_message && is_receive()) bytes_->store(size);
  bytes_.reset();
  if (status != MPI_STATUS_IGNORE) {
    *status = {request_.source, request_.tag, MPI_SUCCESS, request_.state == State::cancelled ? 1 : 0,
               has_message ? size : 0};
  }
  if (request_.state == State::peer_lost)
    fail(MPIX_ERR_PROC_FAILED, "the node of rank " + std::to_string(request_.peer) + " has failed");
  if (is_truncated) {
    fail(MPI_ERR_TRUNCATE, "message truncated: rank " + std::to_string(request_.peer) + " sent " +
                               std::to_string(request_.size) + " bytes with tag " + std::to_string(request_.tag) +
                               ", and the buffer holds " + std::to_string(room_));
  }
}

void wait_for(Call& call, const Transfer& transfer) {
  const mpi_abi::Request* request = &transfer.request();
  while (transfer.is_pending()) wait_unlocked(call, {&request, 1});
}

void wait_for_any(Call& call, std::span<const Transfer* const> transfers) {
  std::vector<const mpi_abi::Request*> requests;
  for (const Transfer* transfer : transfers) requests.push_back(&transfer->request());
  while (std::ranges::all_of(transfers, &Transfer::is_pending)) wait_unlocked(call, requests);
}

void abandon(Library& library, std::shared_ptr<Transfer> transfer) {
  if (transfer->is_receive()) return library.abandoned_receives.push_back(std::move(transfer));
  library.abandoned.push_back(std::move(transfer));
  // Only when the list is about to grow, so that a long run of buffered sends stays cheap.
  if (library.abandoned.size() < library.abandoned.capacity()) return;
  std::erase_if(library.abandoned, [](const std::shared_ptr<Transfer>& each) { return !each->is_pending(); });
}

void send_a_copy(Library& library, const Buffer& from, const Envelope& envelope) {
  const auto transfer = std::make_shared<Transfer>();
  transfer->send(library, from, envelope, SendMode::buffered);
  abandon(library, transfer);
}

void deliver_abandoned_receives(Library& library) {
  std::vector<std::shared_ptr<Transfer>>& receives = library.abandoned_receives;
  while (true) {
    const auto done = std::ranges::find(receives, false, &Transfer::is_pending);
    if (done == receives.end()) return;
    const std::shared_ptr<Transfer> transfer = *done;
    receives.erase(done);
    transfer->finish(MPI_STATUS_IGNORE);
  }
}

void finish_abandoned(Call& call) {
  for (const std::shared_ptr<Transfer>& transfer : std::exchange(call.library.abandoned, {})) wait_for(call, *transfer);
  for (const std::shared_ptr<Transfer>& transfer : std::vector(call.library.abandoned_receives)) {
    transfer->cancel();
    wait_for(call, *transfer);
  }
}

}  // namespace gpuvp::guest::mpi
