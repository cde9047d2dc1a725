// The collectives that combine data. They work in the host's memory, as Open MPI's do.
#include <bit>
#include <cstring>

#include "platform/guest/mpi/collective.h"
#include "platform/guest/mpi/operations.h"

namespace gpuvp::guest::mpi {
namespace {

/// One member's side of a reduction. `output` has room for all the bytes, and may be `input`.
class Reduction {
 public:
  Reduction(Collective& collective, const Reducer& reducer, const std::byte* input, std::byte* output, std::size_t size)
      : collective_(collective), reducer_(reducer), input_(input), output_(output), size_(size) {}

  void reduce(int root) {
    const Algorithm algorithm = choose({Algorithm::ring, Algorithm::tree, Algorithm::naive}, Algorithm::tree);
    if (algorithm == Algorithm::naive) return reduce_at(root);
    if (algorithm == Algorithm::tree) return reduce_up_tree(root);
    const std::vector<std::size_t> bounds = even_bounds();
    go_round_ring(bounds, false);
    Parts parts;
    for (int member = 0; member < collective_.size; ++member) {
      parts.push_back(collective_.bytes(output_ + bounds[member], bounds[member + 1] - bounds[member]));
    }
    gather(collective_, parts[collective_.rank], parts, root);
  }

  void all_reduce() {
    const Algorithm algorithm =
        choose({Algorithm::ring, Algorithm::tree, Algorithm::pairwise, Algorithm::naive}, Algorithm::pairwise);
    if (algorithm == Algorithm::ring) return go_round_ring(even_bounds(), true);
    if (algorithm == Algorithm::pairwise) return double_in_pairs();
    algorithm == Algorithm::tree ? reduce_up_tree(0) : reduce_at(0);
    broadcast(collective_, whole(output_), 0, algorithm);
  }

  /// Member N ends with the bytes from bounds[N] to bounds[N + 1], in their place.
  void reduce_scatter(const std::vector<std::size_t>& bounds) {
    reducer_.operation().commutes ? go_round_ring(bounds, false) : double_in_pairs();
  }

  /// Leaves the output of member 0 alone if `exclusive`.
  void scan(bool exclusive) {
    const Scratch lower = allocate_scratch(size_), running = allocate_scratch(size_);
    std::memcpy(running.get(), input_, size_);
    if (collective_.rank > 0) {
      collective_.receive(whole(lower.get()), collective_.rank - 1);
      reducer_.combine(lower.get(), input_, running.get(), size_);
    }
    if (collective_.rank + 1 < collective_.size) collective_.send(whole(running.get()), collective_.rank + 1);
    if (!exclusive || collective_.rank > 0) std::memcpy(output_, exclusive ? lower.get() : running.get(), size_);
  }

 private:
  /// Below this, for each member, the ring's many steps cost more than its fewer bytes save.
  static constexpr std::size_t least_ring_part = 16 << 10;
  /// How many segments a member of a ring is ready to receive.
  static constexpr std::size_t ring_window = 8;

  struct Segment {
    std::size_t offset, size;
    bool is_combined, is_passed_on;
  };

  Buffer whole(const std::byte* address) const { return collective_.bytes(address, size_); }
  void take_own() const { std::memmove(output_, input_, output_ == input_ ? 0 : size_); }

  /// Only a ring changes the order of the members.
  Algorithm choose(std::initializer_list<Algorithm> choices, Algorithm for_short) const {
    const Algorithm chosen =
        collective_.algorithm(choices, size_ >= least_ring_part * collective_.size ? Algorithm::ring : for_short);
    return chosen == Algorithm::ring && !reducer_.operation().commutes ? for_short : chosen;
  }

  std::vector<std::size_t> even_bounds() const {
    std::vector<std::size_t> bounds;
    const std::size_t each = std::max<std::size_t>(reducer_.element_size(), 1);
    for (int member = 0; member <= collective_.size; ++member)
      bounds.push_back(size_ / each * member / collective_.size * each);
    return bounds;
  }

  /// As a parameter server does.
  void reduce_at(int root) {
    if (collective_.rank != root) return collective_.send(whole(input_), root);
    const Scratch sum = allocate_scratch(size_), part = allocate_scratch(size_);
    for (int member = 0; member < collective_.size; ++member) {
      if (member != root) collective_.receive(whole(part.get()), member);
      const std::byte* its = member == root ? input_ : part.get();
      if (member == 0) {
        std::memcpy(sum.get(), its, size_);
      } else {
        reducer_.combine(sum.get(), its, sum.get(), size_);
      }
    }
    std::memcpy(output_, sum.get(), size_);
  }

  void reduce_up_tree(int root) {
    const int top = reducer_.operation().commutes ? root : 0, place = collective_.after(-top);
    const Scratch part = allocate_scratch(size_);
    const std::byte* sum = input_;
    for (int step = 1; (place & step) == 0 && place + step < collective_.size; step *= 2) {
      collective_.receive(whole(part.get()), collective_.after(step));
      reducer_.combine(std::exchange(sum, output_), part.get(), output_, size_);
    }
    if (place != 0) collective_.send(whole(sum), collective_.after(-(place & -place)));
    if (place == 0 && top != root) collective_.send(whole(sum), root);
    if (collective_.rank == root && top != root) collective_.receive(whole(output_), top);
    if (collective_.size == 1) take_own();
  }

  /// Recursive doubling. Of the members beyond a power of two, each first joins a neighbour.
  void double_in_pairs() {
    const int rank = collective_.rank;
    const auto players = static_cast<int>(std::bit_floor(static_cast<unsigned>(collective_.size)));
    const int joined = collective_.size - players;
    if (rank < 2 * joined && rank % 2 == 0) {
      collective_.send(whole(input_), rank + 1);
      return collective_.receive(whole(output_), rank + 1);
    }
    const Scratch part = allocate_scratch(size_);
    const std::byte* sum = input_;
    const auto add = [&](int member) {
      reducer_.combine(member < rank ? part.get() : sum, member < rank ? sum : part.get(), output_, size_);
      sum = output_;
    };
    if (rank < 2 * joined) {
      collective_.receive(whole(part.get()), rank - 1);
      add(rank - 1);
    }
    const int player = rank < 2 * joined ? rank / 2 : rank - joined;
    for (int step = 1; step < players; step *= 2) {
      const int other = player ^ step, member = other < joined ? 2 * other + 1 : other + joined;
      collective_.exchange(whole(sum), member, whole(part.get()), member);
      add(member);
    }
    if (rank < 2 * joined) collective_.send(whole(output_), rank - 1);
    if (collective_.size == 1) take_own();
  }

  /// Each part goes round once while it is summed, and ends at its member. If `twice`, it then goes round to all.
  void go_round_ring(const std::vector<std::size_t>& bounds, bool twice) {
    if (collective_.size == 1) return take_own();
    const std::size_t each = std::max<std::size_t>(reducer_.element_size(), 1);
    const std::size_t longest = std::min(size_, std::max(Collective::segment_size / each, std::size_t{1}) * each);
    const auto for_each_segment = [&](int part, auto visit) {
      for (std::size_t at = bounds[part]; at < bounds[part + 1]; at += longest)
        visit(at, std::min(longest, bounds[part + 1] - at));
    };
    const int next = collective_.after(1), previous = collective_.after(-1);
    const int steps = (collective_.size - 1) * (twice ? 2 : 1);
    std::vector<Segment> segments;
    for (int step = 0; step < steps; ++step) {
      for_each_segment(collective_.after(-step - 2), [&](std::size_t offset, std::size_t size) {
        segments.push_back({offset, size, step < collective_.size - 1, step < steps - 1});
      });
    }

    const Scratch window = allocate_scratch(ring_window * longest);
    std::vector<std::size_t> receives;
    const auto slot = [&](std::size_t number) { return window.get() + number % ring_window * longest; };
    const auto expect_next = [&] {
      if (receives.size() == segments.size()) return;
      const Segment& segment = segments[receives.size()];
      std::byte* into = segment.is_combined ? slot(receives.size()) : output_ + segment.offset;
      receives.push_back(collective_.start_receive(collective_.bytes(into, segment.size), previous));
    };
    for (std::size_t count = 0; count < ring_window; ++count) expect_next();
    for_each_segment(previous, [&](std::size_t offset, std::size_t size) {
      collective_.start_send(collective_.bytes(input_ + offset, size), next);
    });
    for (std::size_t number = 0; number < segments.size(); ++number) {
      const auto [offset, size, is_combined, is_passed_on] = segments[number];
      collective_.wait(receives[number]);
      if (is_combined) reducer_.combine(slot(number), input_ + offset, output_ + offset, size);
      if (is_passed_on) collective_.start_send(collective_.bytes(output_ + offset, size), next);
      expect_next();
    }
    collective_.wait_for_all();
  }

  Collective& collective_;
  const Reducer& reducer_;
  const std::byte* input_;
  std::byte* output_;
  std::size_t size_;
};

struct Arguments {
  const void* from;
  void* into;
  long count;
  MPI_Datatype type;
  MPI_Op op;
  MPI_Comm comm;
};

Contiguous on_the_host(const Call& call, const void* address, long count, MPI_Datatype type) {
  return {buffer_of(call.library, address, count, type), Contiguous::Where::on_the_host};
}

/// `body` returns whether this member's output is to be kept. With a root, only that one has an `into`.
template <class Body>
int reduction_call(const char* name, const Arguments& given, std::optional<int> root, Body body) {
  return api(name, [&](Call& call) {
    Communicator& communicator = call.use(given.comm);
    const Reducer reducer(call, given.op, given.type);
    const bool has_output = root.value_or(communicator.rank) == communicator.rank;
    const Contiguous input =
        on_the_host(call, given.from == MPI_IN_PLACE && has_output ? given.into : given.from, given.count, given.type);
    const Contiguous output = on_the_host(call, given.into, has_output ? given.count : 0, given.type);
    const Scratch own_output = allocate_scratch(has_output ? 0 : input.size());

    Collective collective(call, communicator, {root, input.size(), reducer.operation().name});
    Reduction reduction(collective, reducer, input.load().data(), has_output ? output.data() : own_output.get(),
                        input.size());
    if (body(reduction, collective.rank)) output.store(output.size());
  });
}

int reduce_scatter_call(const char* name, const Arguments& given, const int* counts) {
  return api(name, [&](Call& call) {
    Communicator& communicator = call.use(given.comm);
    const Reducer reducer(call, given.op, given.type);
    const auto count_of = [&](int member) { return checked_count(counts != nullptr ? counts[member] : given.count); };
    std::vector<std::size_t> bounds{0};
    std::size_t total = 0;
    for (int member = 0; member < communicator.size(); ++member)
      bounds.push_back((total += count_of(member)) * reducer.element_size());

    const Contiguous input =
        on_the_host(call, given.from == MPI_IN_PLACE ? given.into : given.from, static_cast<long>(total), given.type);
    const Buffer into = buffer_of(call.library, given.into, static_cast<long>(count_of(communicator.rank)), given.type);
    const Scratch output = allocate_scratch(input.size());
    Collective collective(call, communicator, {{}, input.size(), reducer.operation().name});
    Reduction(collective, reducer, input.load().data(), output.get(), input.size()).reduce_scatter(bounds);
    unpack(output.get() + bounds[communicator.rank], into.size(), into);
  });
}

}  // namespace
}  // namespace gpuvp::guest::mpi

using namespace gpuvp::guest::mpi;

int MPI_Reduce(const void* from, void* into, int count, MPI_Datatype type, MPI_Op op, int root, MPI_Comm comm) {
  return reduction_call(__func__, {from, into, count, type, op, comm}, root, [&](Reduction& reduction, int rank) {
    reduction.reduce(root);
    return rank == root;
  });
}

int MPI_Allreduce(const void* from, void* into, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  return reduction_call(__func__, {from, into, count, type, op, comm}, {}, [](Reduction& reduction, int /*rank*/) {
    reduction.all_reduce();
    return true;
  });
}

int MPI_Scan(const void* from, void* into, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  return reduction_call(__func__, {from, into, count, type, op, comm}, {}, [](Reduction& reduction, int /*rank*/) {
    reduction.scan(false);
    return true;
  });
}

int MPI_Exscan(const void* from, void* into, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  return reduction_call(__func__, {from, into, count, type, op, comm}, {}, [](Reduction& reduction, int rank) {
    reduction.scan(true);
    return rank > 0;
  });
}

int MPI_Reduce_scatter(const void* from, void* into, const int counts[], MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  return reduce_scatter_call(__func__, {from, into, -1, type, op, comm}, counts);
}

int MPI_Reduce_scatter_block(const void* from, void* into, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  return reduce_scatter_call(__func__, {from, into, count, type, op, comm}, nullptr);
}

int MPI_Reduce_local(const void* from, void* into, int count, MPI_Datatype type, MPI_Op op) {
  return api(__func__, [&](Call& call) {
    const Contiguous first = on_the_host(call, from, count, type), second = on_the_host(call, into, count, type);
    Reducer(call, op, type).combine(first.load().data(), second.load().data(), second.data(), second.size());
    second.store(second.size());
  });
}
