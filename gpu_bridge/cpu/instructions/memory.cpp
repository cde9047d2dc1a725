// Loads, stores and addresses.

#include <cstring>

#include "gpu_bridge/cpu/instructions/lanewise.h"
#include "gpu_bridge/cpu/instructions/table.h"
#include "gpu_bridge/cpu/memory/access.h"

namespace gpuvp::bridge::cpu {
namespace {

using ptx::Space;

template <class T>
WordFor<T> read_at(const std::byte* place) {
  T value;
  std::memcpy(&value, place, sizeof value);
  return to_word(value);
}

template <class T>
void write_at(std::byte* place, WordFor<T> word) {
  std::memcpy(place, &word, sizeof(T));
}

/// Calls `move(lane, place)` for each lane, where the places in each group are `rise` bytes apart.
template <std::size_t rise, class Move>
void move_groups(const Accesses& accesses, Move move) {
  for (std::size_t first = 0; first < warp_size; first += Pattern::group) {
    std::byte* place = accesses.bytes + accesses.site.pattern.distances[first];
    // Unrolled, it would no longer be a loop that the compiler can make one vector instruction of.
    GPUVP_INDEPENDENT_LANES
#pragma GCC unroll 1
    for (std::size_t lane = 0; lane < Pattern::group; ++lane) move(first + lane, place + lane * rise);
  }
}

template <class T, class Move>
void move_element(const Accesses& accesses, const Step& step, Move move) {
  const bool is_whole = accesses.lanes() == all_lanes && step.size == sizeof(T);
  if (is_whole && accesses.shape() == Pattern::Shape::consecutive_in_groups)
    return move_groups<sizeof(T)>(accesses, move);
  if (is_whole && accesses.shape() == Pattern::Shape::same_in_groups && step.outputs > 0)
    return move_groups<0>(accesses, move);
  accesses.for_each(move);
}

template <class T>
void load(Warp& warp, const Step& step) {
  for_each_stretch(warp, step, Intent::read, [&](const Accesses& accesses) {
    for (unsigned element = 0; element < step.outputs; ++element) {
      auto* out = warp.lanes<WordFor<T>>(step.operands[element]);
      move_element<T>(accesses, step, [=](std::size_t lane, const std::byte* place) {
        out[lane] = read_at<T>(place + element * sizeof(T));
      });
    }
  });
}

/// Of lanes that store to the same place, the highest wins.
template <class T>
void store(Warp& warp, const Step& step) {
  for_each_stretch(warp, step, Intent::write, [&](const Accesses& accesses) {
    for (unsigned element = 0; element + 1 < step.inputs; ++element) {
      const auto* values = warp.lanes<WordFor<T>>(step.operands[1 + element]);
      move_element<T>(accesses, step, [=](std::size_t lane, std::byte* place) {
        write_at<T>(place + element * sizeof(T), values[lane]);
      });
    }
  });
}

template <class T>
void load_kernel_parameter(Warp& warp, const Step& step) {
  const WordFor<T> value = read_at<T>(warp.block().grid().launch.arguments.data() + step.immediate);
  set_lanes(warp.lanes<WordFor<T>>(step.operands[0]), warp.active(), [&](unsigned) { return value; });
}

/// Calls `choose(T{})` with the type that is moved for `type`. A narrow one is extended as it is loaded.
template <class Choose>
Handler by_size(ptx::Type type, Choose choose) {
  return type.size >= 4 ? by_width(type, choose) : type.size == 2 ? choose(u16{}) : choose(u8{});
}

/// What ld and st have in common.
struct Transfer {
  Transfer(Decoder& decoder, std::size_t values_at) : values(decoder.elements(values_at)), type(decoder.take_type()) {
    const std::string_view vector = decoder.take_any({"v2", "v4"});
    if (values.size() != (vector.empty() ? 1U : vector[1] - '0') || type == types::pred) {
      throw Unsupported("so many elements, or such a type, are not supported");
    }
    size = static_cast<u32>(values.size()) * type.size;
    space = decoder.take_space();
    is_ordered = !decoder.take_any({"volatile", "relaxed", "acquire", "release", "cv", "cg"}).empty();
    decoder.take_any({"cta", "cluster", "gpu", "sys"});
    // The rest only advises caches.
    decoder.take_any({"weak", "mmio"});
    decoder.take_any({"ca", "cs", "lu", "wb", "wt"});
    if (decoder.take("nc")) is_ordered = false;
    decoder.ignore_starting_with("L1::");
    decoder.ignore_starting_with("L2::");
  }

  std::span<const ptx::Operand> values;
  ptx::Type type;
  u32 size = 0;
  Space space = Space::generic;
  bool is_ordered = false;
};

Cost cost_of_load(const Transfer& transfer) {
  // Parameters and constants become operands of the instructions that use them.
  if (transfer.space == Space::parameter || transfer.space == Space::constant) return costs::nothing;
  Cost cost =
      transfer.space == Space::global || transfer.space == Space::generic ? costs::global_load : costs::on_chip_load;
  cost.polls = transfer.is_ordered;
  return cost;
}

void decode_ld(Decoder& decoder) {
  const Transfer transfer(decoder, 0);
  const ptx::Type type = transfer.type;
  decoder.set_cost(cost_of_load(transfer));
  const auto deliver = [&](std::size_t element, Value value) {
    decoder.set(transfer.values[element], type.is_signed() ? decoder.extend(value, type) : value, type);
  };

  std::vector<Value> loaded;
  for (std::size_t element = 0; element < transfer.values.size(); ++element)
    loaded.push_back(decoder.temporary(width_of(type)));
  if (const std::optional<u64> offset = decoder.kernel_parameter(1, transfer.size)) {
    const Handler handler = by_size(type, []<class T>(T) { return fast_handler<load_kernel_parameter<T>>; });
    for (std::size_t element = 0; element < loaded.size(); ++element) {
      decoder.emit(handler, {&loaded[element], 1}).immediate = *offset + element * type.size;
      deliver(element, loaded[element]);
    }
    return;
  }
  const Handler handler = by_size(type, []<class T>(T) { return fast_handler<load<T>>; });
  decoder.emit_access(handler, decoder.address(1, transfer.space), transfer.size, loaded, {}).is_ordered =
      transfer.is_ordered;
  for (std::size_t element = 0; element < loaded.size(); ++element) deliver(element, loaded[element]);
}

void decode_st(Decoder& decoder) {
  const Transfer transfer(decoder, 1);
  decoder.set_cost(transfer.space == Space::parameter ? costs::nothing : costs::store);
  std::vector<Value> values;
  for (const ptx::Operand& value : transfer.values) values.push_back(decoder.input(value, transfer.type));
  const Handler handler = by_size(transfer.type, []<class T>(T) { return fast_handler<store<T>>; });
  decoder.emit_access(handler, decoder.address(0, transfer.space), transfer.size, {}, values).is_ordered =
      transfer.is_ordered;
}

/// What turns an address in `space` into a generic one. Global, constant and parameter addresses are generic already.
u64 window_for(Space space) {
  if (space == Space::shared) return shared_window;
  return space == Space::local ? local_window : 0;
}

void decode_cvta(Decoder& decoder) {
  const bool from_generic = decoder.take("to");
  const u64 window = window_for(decoder.take_space());
  if (decoder.take_type().size != 8) throw Unsupported("32-bit generic addresses are not supported");
  Value address = decoder.input(1, types::b64);
  if (window != 0) {
    address = decoder.apply(vectorized<sum<u64>>,
                            {address, decoder.constant(from_generic ? -window : window, Width::double_word)});
  }
  decoder.set_result(address, types::b64);
  decoder.set_cost(costs::nothing);
}

Space space_of(const DeviceMemory& memory, u64 address) {
  if (window_of(address) == shared_window) return Space::shared;
  if (window_of(address) == local_window) return Space::local;
  if (window_of(address) == parameter_window) return Space::parameter;
  const Mapping* mapping = memory.find(address, 1);
  return mapping != nullptr && mapping->is_constant ? Space::constant : Space::global;
}

void test_space(Warp& warp, const Step& step) {
  const u64* addresses = warp.lanes<u64>(step.operands[1]);
  LaneMask inside = 0;
  for (const unsigned lane : LanesOf{warp.active()}) {
    if (space_of(warp.block().grid().memory, addresses[lane]) == step.space) inside |= lane_bit(lane);
  }
  warp.set_predicate(step.operands[0], inside);
}

void decode_isspacep(Decoder& decoder) {
  const Value address = decoder.input(1, types::b64), result = decoder.temporary(Width::predicate);
  decoder.emit({test_space}, {&result, 1}, {&address, 1}).space = decoder.take_space();
  decoder.set_result(result, types::pred);
}

void decode_hint(Decoder& decoder) {
  decoder.ignore_starting_with("");
  decoder.set_cost(costs::store);
}

/// A block's threads take turns, and blocks see each other's effects in order, so a fence has nothing to do. But it
/// lets a loop wait on a plain load.
void decode_fence(Decoder& decoder) {
  decoder.ignore_starting_with("");
  Cost cost = costs::store;
  cost.polls = true;
  decoder.set_cost(cost);
}

constexpr InstructionKind rows[] = {
    {"ld", decode_ld},
    {"ldu", decode_ld},
    {"st", decode_st},
    {"cvta", decode_cvta},
    {"isspacep", decode_isspacep},
    {"membar", decode_fence},
    {"fence", decode_fence},
    {"prefetch", decode_hint},
    {"prefetchu", decode_hint},
};

}  // namespace

InstructionRows memory_instructions() { return rows; }

}  // namespace gpuvp::bridge::cpu
