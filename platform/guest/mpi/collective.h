#pragma once

#include <deque>
#include <initializer_list>
#include <vector>

#include "platform/guest/mpi/transfer.h"

namespace gpuvp::guest::mpi {

using mpi_abi::Algorithm;

/// What all members must give alike, beside the call's name.
struct Agreed {
  std::optional<int> root;
  std::optional<std::size_t> bytes;
  const char* operation = nullptr;
};

/// One collective call on one member, and the messages that it is made of. An error among them ends the job, since the
/// other members could not go on.
class Collective {
 public:
  /// Ranges of this size or more are sent in pieces, so that several links, and the cores, work at once.
  static constexpr std::size_t segment_size = 256 << 10;

  Collective(Call& call, Communicator& communicator, const Agreed& agreed);
  Collective(const Collective&) = delete;
  ~Collective();

  /// The scenario's choice, if it is among `choices`.
  Algorithm algorithm(std::initializer_list<Algorithm> choices, Algorithm otherwise) const;
  /// The member that many places after this one, round the ring.
  int after(int places) const { return ((rank + places) % size + size) % size; }
  Buffer bytes(const void* address, std::size_t count) const { return bytes_at(call_.library, address, count); }

  // Each returns the number to wait for.
  std::size_t start_send(const Buffer& from, int to);
  std::size_t start_receive(const Buffer& into, int from);
  void wait(std::size_t number);
  void wait_for_all();

  // Each also waits for all that was started before.
  void send(const Buffer& from, int to);
  void receive(const Buffer& into, int from);
  void exchange(const Buffer& from, int to, const Buffer& into, int source);
  /// Within this member.
  void copy(const Buffer& from, const Buffer& into);

  const int rank, size;

 private:
  struct Started {
    Transfer transfer;
    bool is_finished = false;
  };

  Envelope envelope(int peer) const { return {communicator_, peer, tag_, true}; }
  template <class Step>
  void ending_job_on_failure(Step step) const;
  [[noreturn]] void end_for(const std::string& cause) const;

  Call& call_;
  const Communicator& communicator_;
  const int tag_;
  std::deque<Started> started_;
};

/// A buffer that is cut into a part for each member.
using Parts = std::vector<Buffer>;

// These serve the reductions and the making of communicators too.
void broadcast(Collective& collective, const Buffer& buffer, int root, Algorithm algorithm);
/// `into` counts at the root only, and has the root's own part already.
void gather(Collective& collective, const Buffer& from, const Parts& into, int root);
/// Each member has its own part in place.
void all_gather(Collective& collective, const Parts& parts);

}  // namespace gpuvp::guest::mpi
