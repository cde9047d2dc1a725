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

  void start(const Library& library) {
    const Envelope envelope{*communicator, peer, tag};
    receives ? transfer.receive(library, buffer, envelope) : transfer.send(library, buffer, envelope, mode);
    is_active = true;
  }
};

}  // namespace gpuvp::guest::mpi
