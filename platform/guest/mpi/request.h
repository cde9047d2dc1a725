#pragma once

#include <memory>
#include <optional>

#include "platform/guest/mpi/transfer.h"

namespace gpuvp::guest::mpi {

/// What an MPI_Request names.
struct Request {
  std::shared_ptr<Communicator> communicator;
  Buffer buffer;
  int peer = 0, tag = 0;
  std::optional<SendMode> send_mode;  ///< none for a receive
  bool is_persistent = false;

  bool is_active = false;
  Transfer transfer;

  void start(Library& library) {
    const Envelope envelope{*communicator, peer, tag};
    if (!send_mode) {
      transfer.receive(library, buffer, envelope);
    } else if (*send_mode != SendMode::buffered) {
      transfer.send(library, buffer, envelope, *send_mode);
    } else {
      send_a_copy(library, buffer, envelope);
      transfer.send(library, buffer, {*communicator, MPI_PROC_NULL, tag});  // done at once
    }
    is_active = true;
  }
};

}  // namespace gpuvp::guest::mpi
