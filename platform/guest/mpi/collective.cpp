#include "platform/guest/mpi/collective.h"

#include <climits>

namespace gpuvp::guest::mpi {

Collective::Collective(Call& call, Communicator& communicator, const Agreed& agreed)
    : rank(communicator.rank),
      size(communicator.size()),
      call_(call),
      communicator_(communicator),
      tag_(static_cast<int>(communicator.collectives % INT_MAX)) {
  if (agreed.root && (*agreed.root < 0 || *agreed.root >= size)) {
    fail(MPI_ERR_ROOT,
         "there is no root " + std::to_string(*agreed.root) + " in a communicator of " + std::to_string(size));
  }
  const mpi_abi::Collective entry{communicator.context,
                                  communicator.collectives++,
                                  static_cast<std::uint64_t>(size),
                                  reinterpret_cast<std::uint64_t>(call.name),
                                  agreed.root.value_or(mpi_abi::any),
                                  agreed.bytes ? static_cast<std::int64_t>(*agreed.bytes) : mpi_abi::any,
                                  reinterpret_cast<std::uint64_t>(agreed.operation)};
  if (size > 1) call_interface(mpi_abi::Call::enter_collective, &entry);
}

Collective::~Collective() {
  if (!started_.empty()) end_for("it failed half-way");
}

Algorithm Collective::algorithm(std::initializer_list<Algorithm> choices, Algorithm otherwise) const {
  const Algorithm wanted = call_.library.world.algorithm;
  return std::ranges::count(choices, wanted) > 0 ? wanted : otherwise;
}

template <class Step>
void Collective::ending_job_on_failure(Step step) const {
  try {
    step();
  } catch (const Failure& failure) {
    end_for(failure.text);
  }
}

std::size_t Collective::start_send(const Buffer& from, int to) {
  ending_job_on_failure([&] { started_.emplace_back().transfer.send(call_.library, from, envelope(to)); });
  return started_.size() - 1;
}

std::size_t Collective::start_receive(const Buffer& into, int from) {
  ending_job_on_failure([&] { started_.emplace_back().transfer.receive(call_.library, into, envelope(from)); });
  return started_.size() - 1;
}

void Collective::wait(std::size_t number) {
  if (std::exchange(started_[number].is_finished, true)) return;
  Transfer& transfer = started_[number].transfer;
  wait_for(call_, transfer);
  const mpi_abi::Request& request = transfer.request();
  if (transfer.is_receive() && request.state == mpi_abi::State::done && request.size != transfer.room()) {
    end_for("mismatched collectives: rank " + std::to_string(request.peer) + " sent " + std::to_string(request.size) +
            " bytes, where " + std::to_string(transfer.room()) + " were expected");
  }
  ending_job_on_failure([&] { transfer.finish(MPI_STATUS_IGNORE); });
}

void Collective::wait_for_all() {
  for (std::size_t number = 0; number < started_.size(); ++number) wait(number);
  started_.clear();
}

void Collective::send(const Buffer& from, int to) {
  start_send(from, to);
  wait_for_all();
}

void Collective::receive(const Buffer& into, int from) {
  start_receive(into, from);
  wait_for_all();
}

void Collective::exchange(const Buffer& from, int to, const Buffer& into, int source) {
  start_send(from, to);
  receive(into, source);
}

void Collective::copy(const Buffer& from, const Buffer& into) {
  const bool is_plain =
      from.size() == into.size() && into.is_dense() && !is_on_gpu(from.first_byte()) && !is_on_gpu(into.first_byte());
  is_plain ? pack(from, into.first_byte()) : exchange(from, rank, into, rank);
}

void Collective::end_for(const std::string& cause) const { end_job(call_.name + (": " + cause)); }

}  // namespace gpuvp::guest::mpi
