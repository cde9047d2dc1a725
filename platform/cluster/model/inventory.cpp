#include "platform/cluster/model/inventory.h"

#include <algorithm>
#include <bit>

namespace gpuvp::platform::cluster {
namespace {

Room joined(const Room& a, const Room& b) {
  return {std::max(a.milli_cpus, b.milli_cpus),
          std::max(a.memory, b.memory),
          a.gpu_types | b.gpu_types,
          std::min(a.least_free_in_all, b.least_free_in_all),
          std::max(a.gpus, b.gpus),
          std::max(a.gpu_share, b.gpu_share)};
}

constexpr auto any_range = [](const Room&) { return true; };

}  // namespace

Inventory::Inventory(std::span<const Node> nodes)
    : nodes_(nodes.begin(), nodes.end()), first_leaf_(std::bit_ceil(size())) {
  for (std::vector<Room>& tree : trees_) tree.resize(std::size_t{2} * first_leaf_);
  for (std::uint32_t node = 0; node < size(); ++node) {
    count(node, 1);
    index(node);
  }
}

void Inventory::set_up(std::uint32_t node, bool is_up) {
  change(node, [&](NodeState& state) { state.is_up = is_up; });
}

std::uint32_t Inventory::parts_that_fit(const Shape& shape) const {
  std::uint32_t missing = shape.request.parts;
  search(shape.least, any_range, [&](std::uint32_t node) {
    missing -= std::min(missing, nodes_[node].parts_that_fit(shape));
    return missing > 0;
  });
  return shape.request.parts - missing;
}

bool Inventory::may_hold(const LeastNeed& need, std::uint32_t nodes) const {
  search(need, any_range, [&](std::uint32_t) { return --nodes > 0; });
  return nodes == 0;
}

void Inventory::count(std::uint32_t node, std::int64_t sign) {
  if (!nodes_[node].is_up) return;
  free_cpus_ += sign * nodes_[node].milli_cpus;
  free_gpus_ += sign * nodes_[node].free_gpu_share();
}

void Inventory::index(std::uint32_t node) {
  const NodeState& state = nodes_[node];
  Room room;
  std::uint32_t idle_gpus = 0;
  if (state.is_up) {
    room = {state.milli_cpus, state.memory, type_bit(state.gpu_type), state.free_in_all()};
    for (const GpuState& gpu : state.gpus) {
      room.gpus += gpu.free_share() > 0 ? 1 : 0;
      idle_gpus += gpu.free_share() == whole ? 1 : 0;
      room.gpu_share = std::max(room.gpu_share, gpu.free_share());
    }
  }
  set_leaf(all, node, room);
  set_leaf(with_share, node, room.gpus > 0 ? room : Room{});
  room.gpus = idle_gpus;
  set_leaf(with_idle_gpu, node, room.gpus > 0 ? room : Room{});
}

void Inventory::set_leaf(Tree tree, std::uint32_t node, const Room& room) {
  std::vector<Room>& rooms = trees_[tree];
  Room value = room;
  for (std::uint32_t at = first_leaf_ + node; at != 0 && rooms[at] != value; at /= 2) {
    rooms[at] = value;
    value = joined(value, rooms[at ^ 1]);
  }
}

}  // namespace gpuvp::platform::cluster
