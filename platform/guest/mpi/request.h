#pragma once

#include <memory>

#include "platform/guest/mpi/transfer.h"

namespace gpuvp::guest::mpi {

/// What an MPI_Request names.
struct Request {
  std::shared_ptr<Communicator> communicator;
  Buffer buffer;
  int peer = 0, tag = 0;
  bool receives = false;
  SendMode mode = SendMode::standard;
  bool is_persistent = false;

  bool is_active = false;
  Transfer transfer;

  void start(Library& library) {
    const Envelope envelope{*communicator, peer, tag};
    if (receives) {
      transfer.receive(library, buffer, envelope);
    } else if (mode != SendMode::buffered) {
      transfer.send(library, buffer, envelope, mode);
    } else {
      send_a_copy(library, buffer, envelope);
      transfer.send(library, buffer, {*communicator, MPI_PROC_NULL, tag});  // done at once
    }
    is_active = true;
  }
};

}  // namespace gpuvp::guest::mpi
