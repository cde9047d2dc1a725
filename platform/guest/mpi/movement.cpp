// The collectives that only move data.
#include <bit>

#include "platform/guest/mpi/collective.h"

namespace gpuvp::guest::mpi {
namespace {

void broadcast_down_tree(Collective& collective, const Buffer& buffer, int root) {
  const int place = collective.after(-root);
  // A member hears from the one whose place lacks its lowest bit, and tells those at each lower bit.
  int step = place == 0 ? static_cast<int>(std::bit_ceil(static_cast<unsigned>(collective.size))) : place & -place;
  if (place != 0) collective.receive(buffer, collective.after(-step));
  while ((step /= 2) > 0) {
    if (place + step < collective.size) collective.send(buffer, collective.after(step));
  }
}

void broadcast_along_ring(Collective& collective, const Buffer& buffer, int root) {
  const Contiguous whole(buffer, Contiguous::Where::anywhere);
  std::vector<Buffer> segments;
  for (std::size_t at = 0; at < whole.size(); at += Collective::segment_size) {
    segments.push_back(collective.bytes(whole.data() + at, std::min(Collective::segment_size, whole.size() - at)));
  }
  const bool is_root = collective.rank == root;
  if (is_root) {
    whole.load();
  } else {
    for (const Buffer& segment : segments) collective.start_receive(segment, collective.after(-1));
  }
  for (std::size_t number = 0; number < segments.size(); ++number) {
    if (!is_root) collective.wait(number);
    if (collective.after(1) != root) collective.start_send(segments[number], collective.after(1));
  }
  collective.wait_for_all();
  if (!is_root) whole.store(whole.size());
}

/// Every member starts with member 0, so all of them crowd one link at a time.
void all_to_all_in_rank_order(Collective& collective, const Parts& from, const Parts& into) {
  for (int member = 0; member < collective.size; ++member) {
    if (member != collective.rank) collective.start_receive(into[member], member);
  }
  for (int member = 0; member < collective.size; ++member) {
    if (member != collective.rank) collective.wait(collective.start_send(from[member], member));
  }
  collective.wait_for_all();
}

/// Leaves the member's own part alone.
void all_to_all(Collective& collective, const Parts& from, const Parts& into, Algorithm algorithm) {
  if (algorithm == Algorithm::naive) return all_to_all_in_rank_order(collective, from, into);
  const bool in_pairs = algorithm == Algorithm::pairwise && std::has_single_bit(static_cast<unsigned>(collective.size));
  for (int step = 1; step < collective.size; ++step) {
    const int to = in_pairs ? collective.rank ^ step : collective.after(step);
    const int source = in_pairs ? to : collective.after(-step);
    collective.exchange(from[to], to, into[source], source);
  }
}

/// The arguments that cut a buffer into parts: alike, or by `counts` and `offsets`.
struct Cut {
  const void* address;
  MPI_Datatype type;
  std::optional<int> count;
  const int* counts = nullptr;
  const int* offsets = nullptr;

  Parts parts(const Call& call, int members) const {
    if (!count && (counts == nullptr || offsets == nullptr)) fail(MPI_ERR_ARG, "the counts or the offsets are null");
    Parts all;
    for (std::ptrdiff_t member = 0; member < members; ++member) {
      const Buffer part = buffer_of(call.library, address, count ? *count : counts[member], type);
      all.push_back(part.part(count ? member * *count : offsets[member], part.count));
    }
    return all;
  }
};

/// The arguments that give a member's own part, which may be MPI_IN_PLACE.
struct Own {
  const void* address;
  int count;
  MPI_Datatype type;

  Buffer buffer(const Call& call, const Parts& parts, int rank) const {
    return address == MPI_IN_PLACE && !parts.empty() ? parts[rank] : buffer_of(call.library, address, count, type);
  }
};

/// `body` gets the member's own part, and at the root all the parts.
template <class Body>
int rooted(const char* name, const Own& own, const Cut& cut, int root, MPI_Comm comm, Body body) {
  return api(name, [&](Call& call) {
    Communicator& communicator = call.use(comm);
    const Parts parts = communicator.rank == root ? cut.parts(call, communicator.size()) : Parts{};
    const Buffer part = own.buffer(call, parts, root);
    Collective collective(call, communicator, {root, cut.count ? std::optional(part.size()) : std::nullopt});
    body(collective, part, parts);
  });
}

int gather_call(const char* name, const Own& from, const Cut& into, int root, MPI_Comm comm) {
  return rooted(name, from, into, root, comm, [&](Collective& collective, const Buffer& own, const Parts& parts) {
    if (collective.rank == root && from.address != MPI_IN_PLACE) collective.copy(own, parts[root]);
    gather(collective, own, parts, root);
  });
}

int scatter_call(const char* name, const Cut& from, const Own& into, int root, MPI_Comm comm) {
  return rooted(name, into, from, root, comm, [&](Collective& collective, const Buffer& own, const Parts& parts) {
    if (collective.rank != root) return collective.receive(own, root);
    for (int step = 1; step < collective.size; ++step)
      collective.start_send(parts[collective.after(step)], collective.after(step));
    if (into.address != MPI_IN_PLACE) collective.copy(parts[root], own);
    collective.wait_for_all();
  });
}

int all_gather_call(const char* name, const Own& from, const Cut& into, MPI_Comm comm) {
  return api(name, [&](Call& call) {
    Communicator& communicator = call.use(comm);
    const Parts parts = into.parts(call, communicator.size());
    const Buffer own = from.buffer(call, parts, communicator.rank);
    Collective collective(call, communicator, {.bytes = into.count ? std::optional(own.size()) : std::nullopt});
    if (from.address != MPI_IN_PLACE) collective.copy(own, parts[collective.rank]);
    all_gather(collective, parts);
  });
}

int all_to_all_call(const char* name, const Cut& from, const Cut& into, MPI_Comm comm) {
  return api(name, [&](Call& call) {
    Communicator& communicator = call.use(comm);
    const Parts incoming = into.parts(call, communicator.size());
    Parts outgoing;
    std::deque<Contiguous> copies;
    if (from.address == MPI_IN_PLACE) {
      for (const Buffer& part : incoming) {
        outgoing.push_back(
            bytes_at(call.library, copies.emplace_back(part, Contiguous::Where::in_a_copy).load().data(), part.size()));
      }
    } else {
      outgoing = from.parts(call, communicator.size());
    }
    Collective collective(call, communicator,
                          {.bytes = into.count ? std::optional(outgoing.front().size()) : std::nullopt});
    if (from.address != MPI_IN_PLACE) collective.copy(outgoing[collective.rank], incoming[collective.rank]);
    all_to_all(collective, outgoing, incoming,
               collective.algorithm({Algorithm::ring, Algorithm::naive}, Algorithm::pairwise));
  });
}

}  // namespace

void broadcast(Collective& collective, const Buffer& buffer, int root, Algorithm algorithm) {
  if (algorithm == Algorithm::tree) return broadcast_down_tree(collective, buffer, root);
  if (algorithm == Algorithm::ring) return broadcast_along_ring(collective, buffer, root);
  if (collective.rank != root) return collective.receive(buffer, root);
  for (int step = 1; step < collective.size; ++step) collective.start_send(buffer, collective.after(step));
  collective.wait_for_all();
}

void gather(Collective& collective, const Buffer& from, const Parts& into, int root) {
  if (collective.rank != root) return collective.send(from, root);
  for (int step = 1; step < collective.size; ++step)
    collective.start_receive(into[collective.after(step)], collective.after(step));
  collective.wait_for_all();
}

void all_gather(Collective& collective, const Parts& parts) {
  const Algorithm algorithm = collective.algorithm({Algorithm::pairwise, Algorithm::naive}, Algorithm::ring);
  if (algorithm != Algorithm::ring)
    return all_to_all(collective, Parts(collective.size, parts[collective.rank]), parts, algorithm);
  for (int step = 0; step < collective.size - 1; ++step) {
    collective.exchange(parts[collective.after(-step)], collective.after(1), parts[collective.after(-step - 1)],
                        collective.after(-1));
  }
}

}  // namespace gpuvp::guest::mpi

using namespace gpuvp::guest::mpi;

int MPI_Barrier(MPI_Comm comm) {
  return api(__func__, [&](Call& call) {
    Collective collective(call, call.use(comm), {});
    const Buffer nothing = collective.bytes(nullptr, 0);
    for (int step = 1; step < collective.size; step *= 2)
      collective.exchange(nothing, collective.after(step), nothing, collective.after(-step));
  });
}

int MPI_Bcast(void* buffer, int count, MPI_Datatype type, int root, MPI_Comm comm) {
  return api(__func__, [&](Call& call) {
    Communicator& communicator = call.use(comm);
    const Buffer whole = buffer_of(call.library, buffer, count, type);
    Collective collective(call, communicator, {root, whole.size()});
    // A ring takes as long as one copy and a segment for each member, and a tree as long as a copy for each level.
    const std::size_t levels = std::bit_width(static_cast<unsigned>(collective.size - 1));
    const bool ring_is_faster = levels > 1 && whole.size() * (levels - 1) > collective.size * Collective::segment_size;
    broadcast(collective, whole, root,
              collective.algorithm({Algorithm::ring, Algorithm::tree, Algorithm::naive},
                                   ring_is_faster ? Algorithm::ring : Algorithm::tree));
  });
}

int MPI_Gather(const void* from, int send_count, MPI_Datatype send_type, void* into, int count, MPI_Datatype type,
               int root, MPI_Comm comm) {
  return gather_call(__func__, {from, send_count, send_type}, {into, type, count}, root, comm);
}

int MPI_Gatherv(const void* from, int send_count, MPI_Datatype send_type, void* into, const int counts[],
                const int offsets[], MPI_Datatype type, int root, MPI_Comm comm) {
  return gather_call(__func__, {from, send_count, send_type}, {into, type, {}, counts, offsets}, root, comm);
}

int MPI_Scatter(const void* from, int send_count, MPI_Datatype send_type, void* into, int count, MPI_Datatype type,
                int root, MPI_Comm comm) {
  return scatter_call(__func__, {from, send_type, send_count}, {into, count, type}, root, comm);
}

int MPI_Scatterv(const void* from, const int send_counts[], const int offsets[], MPI_Datatype send_type, void* into,
                 int count, MPI_Datatype type, int root, MPI_Comm comm) {
  return scatter_call(__func__, {from, send_type, {}, send_counts, offsets}, {into, count, type}, root, comm);
}

int MPI_Allgather(const void* from, int send_count, MPI_Datatype send_type, void* into, int count, MPI_Datatype type,
                  MPI_Comm comm) {
  return all_gather_call(__func__, {from, send_count, send_type}, {into, type, count}, comm);
}

int MPI_Allgatherv(const void* from, int send_count, MPI_Datatype send_type, void* into, const int counts[],
                   const int offsets[], MPI_Datatype type, MPI_Comm comm) {
  return all_gather_call(__func__, {from, send_count, send_type}, {into, type, {}, counts, offsets}, comm);
}

int MPI_Alltoall(const void* from, int send_count, MPI_Datatype send_type, void* into, int count, MPI_Datatype type,
                 MPI_Comm comm) {
  return all_to_all_call(__func__, {from, send_type, send_count}, {into, type, count}, comm);
}

int MPI_Alltoallv(const void* from, const int send_counts[], const int send_offsets[], MPI_Datatype send_type,
                  void* into, const int counts[], const int offsets[], MPI_Datatype type, MPI_Comm comm) {
  return all_to_all_call(__func__, {from, send_type, {}, send_counts, send_offsets}, {into, type, {}, counts, offsets},
                         comm);
}
