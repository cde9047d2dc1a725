#include "platform/guest/mpi/communicators.h"

#include <climits>

#include "platform/guest/mpi/collective.h"

namespace gpuvp::guest::mpi {
namespace {

/// All the members of a new communicator work out the same context from what they share, so they need not agree on one.
std::uint64_t context_from(std::uint64_t context, std::uint64_t part) {
  const std::string text = std::to_string(context) + " " + std::to_string(part);
  return std::hash<std::string>()(text) & ~mpi_abi::collective_context_bit;
}

int rank_in(const Group& group, int world_rank) {
  const auto found = std::ranges::find(group, world_rank);
  return found == group.end() ? MPI_UNDEFINED : static_cast<int>(found - group.begin());
}

MPI_Comm add_communicator(Library& library, const Communicator& parent, std::uint64_t context, const Group& members) {
  const int rank = rank_in(members, static_cast<int>(library.world.rank));
  if (rank == MPI_UNDEFINED) return MPI_COMM_NULL;
  return library.communicators.add(
      std::make_shared<Communicator>(Communicator{context, members, rank, parent.handler}));
}

int member_of(const Group& group, int rank) {
  if (rank < 0 || rank >= std::ssize(group)) {
    fail(MPI_ERR_RANK, "there is no rank " + std::to_string(rank) + " in a group of " + std::to_string(group.size()));
  }
  return group[rank];
}

}  // namespace

MPI_Comm split(Call& call, Communicator& parent, int colour, int key) {
  if (colour < 0 && colour != MPI_UNDEFINED) fail(MPI_ERR_ARG, "the colour " + std::to_string(colour) + " is negative");
  struct Wish {
    int colour, key, rank;
  };
  std::vector<Wish> wishes(parent.size());
  wishes[parent.rank] = {colour, key, parent.rank};
  const std::uint64_t context = context_from(context_from(parent.context, parent.collectives), colour);
  Collective collective(call, parent, {});
  Parts parts;
  for (const Wish& wish : wishes) parts.push_back(collective.bytes(&wish, sizeof wish));
  gather(collective, parts[parent.rank], parts, 0);
  broadcast(collective, collective.bytes(wishes.data(), wishes.size() * sizeof(Wish)), 0, Algorithm::tree);

  std::ranges::sort(wishes, {}, [](const Wish& wish) { return std::pair(wish.key, wish.rank); });
  Group members;
  for (const Wish& wish : wishes) {
    if (wish.colour == colour && colour != MPI_UNDEFINED) members.push_back(parent.members[wish.rank]);
  }
  return add_communicator(call.library, parent, context, members);
}

}  // namespace gpuvp::guest::mpi

using namespace gpuvp;
using namespace gpuvp::guest::mpi;

int MPI_Comm_rank(MPI_Comm comm, int* rank) {
  return api(__func__, [&](Call& call) { result(rank) = call.use(comm).rank; });
}

int MPI_Comm_size(MPI_Comm comm, int* size) {
  return api(__func__, [&](Call& call) { result(size) = call.use(comm).size(); });
}

/// It sends nothing, so it also serves a job whose nodes have not all joined, or have failed.
int MPI_Comm_dup(MPI_Comm comm, MPI_Comm* made) {
  return api(__func__, [&](Call& call) {
    Communicator& parent = call.use(comm);
    auto copy = std::make_shared<Communicator>(parent);
    copy->context = context_from(parent.context, parent.collectives);
    copy->collectives = 0;
    const Collective entered(call, parent, {});
    result(made) = call.library.communicators.add(std::move(copy));
  });
}

int MPI_Comm_split(MPI_Comm comm, int colour, int key, MPI_Comm* made) {
  return api(__func__, [&](Call& call) { result(made) = split(call, call.use(comm), colour, key); });
}

int MPI_Comm_split_type(MPI_Comm comm, int kind, int key, MPI_Info /*info*/, MPI_Comm* made) {
  return api(__func__, [&](Call& call) {
    Communicator& parent = call.use(comm);
    if (kind != MPI_COMM_TYPE_SHARED && kind != MPI_UNDEFINED)
      fail(MPI_ERR_ARG, "the only type is MPI_COMM_TYPE_SHARED");
    result(made) = split(call, parent, kind == MPI_UNDEFINED ? kind : static_cast<int>(call.library.world.node), key);
  });
}

int MPI_Comm_create(MPI_Comm comm, MPI_Group group, MPI_Comm* made) {
  return api(__func__, [&](Call& call) {
    Communicator& parent = call.use(comm);
    const Group members = *call.library.groups.at(group);
    const int rank = rank_in(members, static_cast<int>(call.library.world.rank));
    result(made) = split(call, parent, rank == MPI_UNDEFINED ? rank : members.front(), rank);
  });
}

int MPI_Comm_create_group(MPI_Comm comm, MPI_Group group, int tag, MPI_Comm* made) {
  return api(__func__, [&](Call& call) {
    Communicator& parent = call.use(comm);
    const Group& members = *call.library.groups.at(group);
    std::uint64_t context = context_from(~parent.context, tag);
    for (const int member : members) context = context_from(context, member);
    result(made) =
        add_communicator(call.library, parent, context_from(context, parent.made_of_groups[context]++), members);
  });
}

int MPI_Comm_compare(MPI_Comm first, MPI_Comm second, int* likeness) {
  return api(__func__, [&](Call& call) {
    const Group &one = call.use(first).members, &other = call.library.communicators.at(second)->members;
    result(likeness) = std::ranges::is_permutation(one, other) ? MPI_SIMILAR : MPI_UNEQUAL;
    if (one == other) *likeness = first == second ? MPI_IDENT : MPI_CONGRUENT;
  });
}

int MPI_Comm_free(MPI_Comm* comm) {
  return api(__func__, [&](Call& call) { call.library.communicators.remove(result(comm), MPI_COMM_SELF); });
}

int MPI_Comm_get_attr(MPI_Comm comm, int key, void* value, int* flag) {
  return api(__func__, [&](Call& call) {
    static constexpr int highest_tag = INT_MAX, yes = 1;
    call.use(comm);
    result(flag) = key == MPI_TAG_UB || key == MPI_WTIME_IS_GLOBAL ? 1 : 0;
    if (*flag != 0) result(static_cast<const int**>(value)) = key == MPI_TAG_UB ? &highest_tag : &yes;
  });
}

int MPI_Comm_set_errhandler(MPI_Comm comm, MPI_Errhandler handler) {
  return api(__func__, [&](Call& call) {
    Communicator& communicator = call.use(comm);
    if (handler != MPI_ERRORS_ARE_FATAL && handler != MPI_ERRORS_RETURN)
      fail(MPI_ERR_ARG, "the handler does not exist");
    communicator.handler = handler;
    if (handler == MPI_ERRORS_RETURN && comm == MPI_COMM_WORLD) call_interface(mpi_abi::Call::survive);
  });
}

int MPI_Comm_get_errhandler(MPI_Comm comm, MPI_Errhandler* handler) {
  return api(__func__, [&](Call& call) { result(handler) = call.use(comm).handler; });
}

int MPI_Comm_group(MPI_Comm comm, MPI_Group* group) {
  return api(__func__, [&](Call& call) {
    result(group) = call.library.groups.add(std::make_shared<Group>(call.use(comm).members));
  });
}

int MPI_Group_size(MPI_Group group, int* size) {
  return api(__func__, [&](Call& call) { result(size) = static_cast<int>(call.library.groups.at(group)->size()); });
}

int MPI_Group_rank(MPI_Group group, int* rank) {
  return api(__func__, [&](Call& call) {
    result(rank) = rank_in(*call.library.groups.at(group), static_cast<int>(call.library.world.rank));
  });
}

int MPI_Group_incl(MPI_Group group, int count, const int ranks[], MPI_Group* made) {
  return api(__func__, [&](Call& call) {
    Group members;
    for (const int rank : std::span(ranks, checked_count(count)))
      members.push_back(member_of(*call.library.groups.at(group), rank));
    result(made) = call.library.groups.add(std::make_shared<Group>(members));
  });
}

int MPI_Group_excl(MPI_Group group, int count, const int ranks[], MPI_Group* made) {
  return api(__func__, [&](Call& call) {
    Group members = *call.library.groups.at(group);
    for (const int rank : std::span(ranks, checked_count(count)))
      std::erase(members, member_of(*call.library.groups.at(group), rank));
    result(made) = call.library.groups.add(std::make_shared<Group>(members));
  });
}

int MPI_Group_translate_ranks(MPI_Group group, int count, const int ranks[], MPI_Group other, int translated[]) {
  return api(__func__, [&](Call& call) {
    const Group &from = *call.library.groups.at(group), &to = *call.library.groups.at(other);
    for (std::size_t at = 0; at < checked_count(count); ++at) {
      translated[at] = ranks[at] == MPI_PROC_NULL ? MPI_PROC_NULL : rank_in(to, member_of(from, ranks[at]));
    }
  });
}

int MPI_Group_free(MPI_Group* group) {
  return api(__func__, [&](Call& call) {
    if (result(group) != MPI_GROUP_EMPTY) call.library.groups.remove(*group);
    *group = MPI_GROUP_NULL;
  });
}
