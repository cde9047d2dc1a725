// Checks what MPI promises, with any number of ranks. It is plain MPI, and passes under Open MPI too.
#include <mpi.h>

#include <algorithm>
#include <array>
#include <complex>
#include <cstddef>
#include <cstdio>
#include <numeric>
#include <thread>
#include <vector>

namespace {

int rank = 0, size = 0;
using Numbers = std::vector<int>;

void check(bool holds, const char* condition, int line) {
  if (holds) return;
  std::printf("rank %d, line %d: %s\n", rank, line, condition);
  MPI_Abort(MPI_COMM_WORLD, 1);
}
#define CHECK(...) check(__VA_ARGS__, #__VA_ARGS__, __LINE__)

int after(int places) { return (rank + places + size) % size; }

Numbers counting(int count, int first) {
  Numbers numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

int count_in(const MPI_Status& status, MPI_Datatype type = MPI_INT) {
  int count = 0;
  MPI_Get_count(&status, type, &count);
  return count;
}

/// Long and short messages take different ways, and must still arrive in order.
void messages_keep_their_order() {
  const Numbers lengths{100'000, 1, 0, 5000, 3, 70'000};
  std::vector<Numbers> sent;
  std::vector<MPI_Request> requests(lengths.size());
  for (std::size_t at = 0; at < lengths.size(); ++at) {
    sent.push_back(counting(lengths[at], rank));
    MPI_Isend(sent[at].data(), lengths[at], MPI_INT, after(1), static_cast<int>(at), MPI_COMM_WORLD, &requests[at]);
  }
  for (std::size_t at = 0; at < lengths.size(); ++at) {
    MPI_Status probed, status;
    MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &probed);
    CHECK(probed.MPI_SOURCE == after(-1) && probed.MPI_TAG == static_cast<int>(at) && count_in(probed) == lengths[at]);
    Numbers received(lengths[at] + 1, -1);
    MPI_Recv(received.data(), lengths[at] + 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    CHECK(count_in(status) == lengths[at] && received.back() == -1);
    received.pop_back();
    CHECK(received == counting(lengths[at], after(-1)));
  }
  MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
  CHECK(requests.front() == MPI_REQUEST_NULL);
}

void requests_complete_in_every_way() {
  std::array<int, 3> in{};
  std::array<MPI_Request, 3> requests{};
  for (int tag = 0; tag < 3; ++tag) MPI_Irecv(&in[tag], 1, MPI_INT, after(-1), tag, MPI_COMM_WORLD, &requests[tag]);
  int flag = 1, index = 0;
  MPI_Status status;
  MPI_Testany(3, requests.data(), &index, &flag, &status);
  CHECK(flag == 0);
  MPI_Iprobe(MPI_ANY_SOURCE, 9, MPI_COMM_WORLD, &flag, &status);
  CHECK(flag == 0);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Ssend(&rank, 1, MPI_INT, after(1), 1, MPI_COMM_WORLD);
  MPI_Waitany(3, requests.data(), &index, &status);
  CHECK(index == 1 && in[1] == after(-1) && status.MPI_TAG == 1);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Send(&size, 1, MPI_INT, after(1), 2, MPI_COMM_WORLD);
  for (flag = 0; flag == 0;) MPI_Test(&requests[2], &flag, MPI_STATUS_IGNORE);
  MPI_Cancel(requests.data());
  MPI_Wait(requests.data(), &status);
  MPI_Test_cancelled(&status, &flag);
  CHECK(flag == 1 && in[2] == size);
  MPI_Waitany(3, requests.data(), &index, &status);
  CHECK(index == MPI_UNDEFINED);
  MPI_Barrier(MPI_COMM_WORLD);

  int out = 0;
  MPI_Send_init(&out, 1, MPI_INT, after(1), 0, MPI_COMM_WORLD, requests.data());
  MPI_Recv_init(in.data(), 1, MPI_INT, after(-1), 0, MPI_COMM_WORLD, &requests[1]);
  for (out = 5; out < 8; ++out) {
    MPI_Startall(2, requests.data());
    MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
    CHECK(in[0] == out);
  }
  for (int at = 0; at < 2; ++at) MPI_Request_free(&requests[at]);

  Numbers ring = counting(30'000, rank);
  MPI_Sendrecv_replace(ring.data(), 30'000, MPI_INT, after(1), 0, after(-1), 0, MPI_COMM_WORLD, &status);
  CHECK(ring == counting(30'000, after(-1)));
  MPI_Recv(in.data(), 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &status);
  CHECK(status.MPI_SOURCE == MPI_PROC_NULL && count_in(status) == 0);
}

void threads_talk_at_once() {
  const auto talk = [](int tag) {
    for (int round = 0; round < 5; ++round) {
      int in = 0;
      const int out = 100 * tag + round;
      MPI_Sendrecv(&out, 1, MPI_INT, after(1), tag, &in, 1, MPI_INT, after(-1), tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      CHECK(in == out);
    }
  };
  std::thread other(talk, 1);
  talk(2);
  other.join();
}

MPI_Datatype committed(MPI_Datatype type) {
  MPI_Type_commit(&type);
  return type;
}

/// What a type picks from 0, 1, 2...
Numbers picked_by(MPI_Datatype type, int count = 1) {
  const Numbers all = counting(100, 0);
  Numbers picked(100);
  MPI_Status status;
  MPI_Sendrecv(all.data(), count, committed(type), 0, 0, picked.data(), 100, MPI_INT, 0, 0, MPI_COMM_SELF, &status);
  picked.resize(count_in(status));
  return picked;
}

void derived_types_pick_their_elements() {
  MPI_Datatype type, column;
  MPI_Type_vector(3, 2, 10, MPI_INT, &type);
  CHECK(picked_by(type, 2) == Numbers{0, 1, 10, 11, 20, 21, 22, 23, 32, 33, 42, 43});
  MPI_Type_create_resized(type, 0, 2 * sizeof(int), &column);
  CHECK(picked_by(column, 2) == Numbers{0, 1, 10, 11, 20, 21, 2, 3, 12, 13, 22, 23});
  const std::array lengths{1, 3}, offsets{7, 2}, sizes{4, 5}, part{2, 2}, starts{1, 3};
  MPI_Type_indexed(2, lengths.data(), offsets.data(), MPI_INT, &type);
  CHECK(picked_by(type, 2) == Numbers{7, 2, 3, 4, 13, 8, 9, 10});
  MPI_Type_create_subarray(2, sizes.data(), part.data(), starts.data(), MPI_ORDER_C, MPI_INT, &type);
  CHECK(picked_by(type, 2) == Numbers{8, 9, 13, 14, 28, 29, 33, 34});
  MPI_Type_create_subarray(2, sizes.data(), part.data(), starts.data(), MPI_ORDER_FORTRAN, MPI_INT, &type);
  CHECK(picked_by(type) == Numbers{13, 14, 17, 18});

  struct Particle {
    double mass;
    int unsent;
    char kind;
  };
  const std::array ones{1, 1};
  const std::array<MPI_Aint, 2> places{offsetof(Particle, mass), offsetof(Particle, kind)};
  const std::array<MPI_Datatype, 2> types{MPI_DOUBLE, MPI_CHAR};
  MPI_Type_create_struct(2, ones.data(), places.data(), types.data(), &type);
  std::array<Particle, 2> particles{{{rank + 0.5, rank, 'a'}, {rank + 1.5, rank, static_cast<char>('b' + rank)}}};
  MPI_Bcast(particles.data(), 2, committed(type), 0, MPI_COMM_WORLD);
  CHECK(particles[1].mass == 1.5 && particles[1].unsent == rank && particles[1].kind == 'b');
  int bytes = 0;
  MPI_Type_size(type, &bytes);
  CHECK(bytes == 9);
  MPI_Type_free(&type);
  CHECK(type == MPI_DATATYPE_NULL);
}

void collectives_move_data(int count) {
  const int root = size / 2;
  Numbers data = counting(count, rank);
  MPI_Bcast(data.data(), count, MPI_INT, root, MPI_COMM_WORLD);
  CHECK(data == counting(count, root));

  const Numbers own = counting(count, rank * count), whole = counting(count * size, 0);
  Numbers all(whole.size());
  MPI_Gather(own.data(), count, MPI_INT, all.data(), count, MPI_INT, root, MPI_COMM_WORLD);
  CHECK(rank != root || all == whole);
  MPI_Scatter(all.data(), count, MPI_INT, data.data(), count, MPI_INT, root, MPI_COMM_WORLD);
  CHECK(data == own);
  all.assign(all.size(), 0);
  std::copy(own.begin(), own.end(), all.begin() + std::ptrdiff_t{rank} * count);
  MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, all.data(), count, MPI_INT, MPI_COMM_WORLD);
  CHECK(all == whole);

  const Numbers outgoing = counting(count * size, 7 * rank);
  MPI_Alltoall(outgoing.data(), count, MPI_INT, all.data(), count, MPI_INT, MPI_COMM_WORLD);
  for (int at = 0; at < count * size; ++at) CHECK(all[at] == 7 * (at / count) + rank * count + at % count);
  MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, all.data(), count, MPI_INT, MPI_COMM_WORLD);
  CHECK(all == outgoing);
}

/// Member N has N elements, and the parts lie in reverse.
void collectives_take_unlike_parts() {
  const Numbers counts = counting(size, 0), own(rank, rank);
  Numbers offsets(size), expected;
  for (int member = size - 1; member >= 0; --member) {
    offsets[member] = static_cast<int>(expected.size());
    expected.insert(expected.end(), member, member);
  }
  Numbers all(expected.size()), back(rank);
  MPI_Allgatherv(own.data(), rank, MPI_INT, all.data(), counts.data(), offsets.data(), MPI_INT, MPI_COMM_WORLD);
  CHECK(all == expected);
  MPI_Scatterv(all.data(), counts.data(), offsets.data(), MPI_INT, back.data(), rank, MPI_INT, 0, MPI_COMM_WORLD);
  CHECK(back == own);
  all.assign(all.size(), 0);
  const Numbers alike(size, rank), zeros(size, 0);
  MPI_Alltoallv(own.data(), alike.data(), zeros.data(), MPI_INT, all.data(), counts.data(), offsets.data(), MPI_INT,
                MPI_COMM_WORLD);
  CHECK(all == expected);
  MPI_Reduce_scatter(expected.data(), back.data(), counts.data(), MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  for (int at = 0; at < rank; ++at) CHECK(back[at] == size * expected[rank * (rank - 1) / 2 + at]);
}

/// Each element is a map x -> ax + b, and composing them depends on the order.
void compose(void* first, void* second, int* count,
             MPI_Datatype* /*type*/) {  // NOLINT(readability-non-const-parameter)
  const auto* one = static_cast<const std::array<unsigned, 2>*>(first);
  auto* other = static_cast<std::array<unsigned, 2>*>(second);
  for (int at = 0; at < *count; ++at) other[at] = {one[at][0] * other[at][0], one[at][1] * other[at][0] + other[at][1]};
}

void reductions_combine(int count) {
  const int root = size - 1, ranks_summed = size * (size - 1) / 2;
  const Numbers own = counting(count, rank);
  Numbers sums(count), in_place = own;
  MPI_Allreduce(own.data(), sums.data(), count, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  for (int at = 0; at < count; ++at) CHECK(sums[at] == size * at + ranks_summed);
  MPI_Reduce(rank == root ? MPI_IN_PLACE : own.data(), in_place.data(), count, MPI_INT, MPI_SUM, root, MPI_COMM_WORLD);
  CHECK(in_place == (rank == root ? sums : own));
  std::vector<double> highest(own.begin(), own.end());
  MPI_Allreduce(MPI_IN_PLACE, highest.data(), count, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  CHECK(Numbers(highest.begin(), highest.end()) == counting(count, size - 1));
  MPI_Scan(own.data(), sums.data(), count, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  CHECK(sums.back() == (rank + 1) * (count - 1) + rank * (rank + 1) / 2);
  MPI_Exscan(own.data(), sums.data(), count, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  CHECK(rank == 0 || sums == counting(count, rank - 1));

  MPI_Op composition;
  MPI_Datatype map;
  MPI_Op_create(compose, 0, &composition);
  MPI_Type_contiguous(2, MPI_UNSIGNED, &map);
  std::array<unsigned, 2> expected{1, 0};
  for (unsigned member = 0; member < static_cast<unsigned>(size); ++member)
    expected = {expected[0] * (member + 2), expected[1] * (member + 2) + 1};
  const std::vector<std::array<unsigned, 2>> maps(count, {rank + 2U, 1});
  std::vector<std::array<unsigned, 2>> composed(count), at_root(count);
  MPI_Allreduce(maps.data(), composed.data(), count, committed(map), composition, MPI_COMM_WORLD);
  MPI_Reduce(maps.data(), at_root.data(), count, map, composition, root, MPI_COMM_WORLD);
  CHECK(composed.front() == expected && composed.back() == expected && (rank != root || at_root == composed));
}

template <class Value>
Value reduced(Value own, MPI_Datatype type, MPI_Op operation) {
  MPI_Allreduce(MPI_IN_PLACE, &own, 1, type, operation, MPI_COMM_WORLD);
  return own;
}

void operations_suit_their_types() {
  CHECK(reduced<signed char>(static_cast<signed char>(-rank), MPI_SIGNED_CHAR, MPI_MIN) == 1 - size);
  CHECK(reduced(rank == 0 ? ~0UL : 1UL, MPI_UNSIGNED_LONG, MPI_MAX) == ~0UL);
  CHECK(reduced(2.0F, MPI_FLOAT, MPI_PROD) == static_cast<float>(1 << size));
  CHECK(reduced(1 << rank, MPI_INT, MPI_BOR) == (1 << size) - 1);
  CHECK(reduced(rank + 1, MPI_INT, MPI_LAND) != 0 && reduced(rank, MPI_INT, MPI_LAND) == 0);
  CHECK(reduced(std::complex(1.0, 2.0), MPI_C_DOUBLE_COMPLEX, MPI_SUM) == std::complex(1.0, 2.0) * (size + 0.0));
  struct Located {
    double value;
    int index;
  };
  CHECK(reduced(Located{std::min(rank, 1) + 0.0, rank}, MPI_DOUBLE_INT, MPI_MAXLOC).index == std::min(size - 1, 1));
}

void communicators_keep_apart() {
  MPI_Comm half, copy, grid, row;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &half);
  int place = 0, members = 0, first = rank;
  MPI_Comm_rank(half, &place);
  MPI_Comm_size(half, &members);
  MPI_Bcast(&first, 1, MPI_INT, 0, half);
  CHECK(members == (size + 1 - rank % 2) / 2 && place == members - 1 - rank / 2 && first == rank + 2 * place);

  MPI_Comm_dup(half, &copy);
  std::array<MPI_Request, 2> sends{};
  const std::array out{1, 2};
  MPI_Isend(out.data(), 1, MPI_INT, place, 0, half, sends.data());
  MPI_Isend(&out[1], 1, MPI_INT, place, 0, copy, &sends[1]);
  MPI_Status status;
  MPI_Recv(&first, 1, MPI_INT, MPI_ANY_SOURCE, 0, copy, &status);
  CHECK(first == 2 && status.MPI_SOURCE == place);
  MPI_Recv(&first, 1, MPI_INT, place, 0, half, &status);
  MPI_Waitall(2, sends.data(), MPI_STATUSES_IGNORE);
  MPI_Comm_free(&copy);

  MPI_Group everyone, others;
  const int zero = 0;
  MPI_Comm_group(MPI_COMM_WORLD, &everyone);
  MPI_Group_excl(everyone, 1, &zero, &others);
  MPI_Comm_create(MPI_COMM_WORLD, others, &copy);
  CHECK((copy == MPI_COMM_NULL) == (rank == 0));

  std::array<int, 3> cube{};
  MPI_Dims_create(36, 3, cube.data());
  CHECK(cube == std::array{4, 3, 3});
  std::array<int, 2> sides{}, at{};
  const std::array periodic{0, 1};
  MPI_Dims_create(size, 2, sides.data());
  MPI_Cart_create(MPI_COMM_WORLD, 2, sides.data(), periodic.data(), 0, &grid);
  MPI_Cart_coords(grid, rank, 2, at.data());
  int above = 0, below = 0;
  MPI_Cart_shift(grid, 0, 1, &above, &below);
  CHECK(at[0] * sides[1] + at[1] == rank && above == (at[0] == 0 ? MPI_PROC_NULL : rank - sides[1]));
  MPI_Cart_sub(grid, periodic.data(), &row);
  MPI_Cart_shift(row, 0, 1, &above, &below);
  CHECK(below == (at[1] + 1) % sides[1]);
}

void errors_can_be_returned() {
  MPI_Comm tolerant;
  MPI_Comm_dup(MPI_COMM_SELF, &tolerant);
  MPI_Comm_set_errhandler(tolerant, MPI_ERRORS_RETURN);
  const Numbers out{1, 2, 3};
  Numbers in{0, 0, 0};
  int kind = 0;
  MPI_Error_class(MPI_Send(out.data(), 1, MPI_INT, 5, 0, tolerant), &kind);
  CHECK(kind == MPI_ERR_RANK);
  MPI_Request send;
  MPI_Isend(out.data(), 3, MPI_INT, 0, 0, tolerant, &send);
  MPI_Error_class(MPI_Recv(in.data(), 2, MPI_INT, 0, 0, tolerant, MPI_STATUS_IGNORE), &kind);
  MPI_Wait(&send, MPI_STATUS_IGNORE);
  CHECK(kind == MPI_ERR_TRUNCATE && in[2] == 0);
}

void buffered_sends_need_no_receiver_yet() {
  constexpr int count = 50'000;
  std::vector<char> room(2 * (count * sizeof(int) + MPI_BSEND_OVERHEAD));
  MPI_Buffer_attach(room.data(), static_cast<int>(room.size()));
  Numbers out = counting(count, rank), in(count);
  std::array<MPI_Request, 2> sends{};
  MPI_Ibsend(out.data(), count, MPI_INT, after(1), 0, MPI_COMM_WORLD, sends.data());
  MPI_Bsend_init(out.data(), count, MPI_INT, after(1), 0, MPI_COMM_WORLD, &sends[1]);
  MPI_Start(&sends[1]);
  MPI_Waitall(2, sends.data(), MPI_STATUSES_IGNORE);
  MPI_Request_free(&sends[1]);
  out.assign(count, -1);
  for (int message = 0; message < 2; ++message) {
    MPI_Recv(in.data(), count, MPI_INT, after(-1), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK(in == counting(count, after(-1)));
  }
  void* returned = nullptr;
  int bytes = 0;
  MPI_Buffer_detach(&returned, &bytes);
}

void a_freed_receive_still_gets_its_message() {
  MPI_Datatype every_other;
  MPI_Type_vector(2, 1, 2, MPI_INT, &every_other);
  MPI_Type_commit(&every_other);
  const Numbers out{7, 8};
  Numbers in{0, 0, 0};
  MPI_Request receive;
  MPI_Irecv(in.data(), 1, every_other, after(-1), 0, MPI_COMM_WORLD, &receive);
  MPI_Request_free(&receive);
  MPI_Send(out.data(), 2, MPI_INT, after(1), 0, MPI_COMM_WORLD);
  MPI_Sendrecv(nullptr, 0, MPI_INT, after(1), 0, nullptr, 0, MPI_INT, after(-1), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  CHECK(in == Numbers{7, 0, 8});
}

}  // namespace

int main(int argc, char** argv) {
  int threading = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &threading);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  for (void (*part)() : {messages_keep_their_order, requests_complete_in_every_way, threads_talk_at_once,
                         derived_types_pick_their_elements, collectives_take_unlike_parts, operations_suit_their_types,
                         communicators_keep_apart, errors_can_be_returned, buffered_sends_need_no_receiver_yet,
                         a_freed_receive_still_gets_its_message}) {
    part();
    MPI_Barrier(MPI_COMM_WORLD);
  }
  for (const int count : {1, 37, 70'001}) collectives_move_data(count);
  for (const int count : {1, 37, 400'003}) reductions_combine(count);
  if (rank == 0) std::printf("%d ranks agree\n", size);
  return MPI_Finalize();
}
