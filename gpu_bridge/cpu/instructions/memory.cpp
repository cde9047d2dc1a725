// Loads, stores and addresses.

#include <cstring>

#include "gpu_bridge/cpu/block.h"
#include "gpu_bridge/cpu/instructions/lanewise.h"
#include "gpu_bridge/cpu/instructions/table.h"
#include "gpu_bridge/cpu/memory/movers.h"

namespace gpuvp::bridge::cpu {
namespace {

using ptx::Space;

/// The inputs are the offset in the arguments, and the size, which is extended with zeros.
template <class Word>
void load_kernel_parameter(Warp& warp, const Step& step) {
  Word value = 0;
  std::memcpy(&value, warp.block().grid().launch.arguments.data() + *warp.lanes<u32>(step.operands[1]),
              *warp.lanes<u32>(step.operands[2]));
  set_lanes(warp.lanes<Word>(step.operands[0]), warp.writable(step), [&](unsigned) { return value; });
}

Value kernel_parameter(Decoder& decoder, u64 offset, ptx::Type type) {
  const Handler handler = by_width(type, []<class Word>(Word) { return fast_handler<load_kernel_parameter<Word>>; });
  return decoder.apply({handler, width_of(type), 2, {Width::word, Width::word}},
                       {decoder.constant(offset, Width::word), decoder.constant(type.size, Width::word)});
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

void decode_ld(Decoder& decoder) {
  const Transfer transfer(decoder, 0);
  const ptx::Type type = transfer.type;
  if (transfer.is_ordered) decoder.note_poll();
  const auto deliver = [&](std::size_t element, Value value) {
    decoder.set(transfer.values[element], type.is_signed() ? decoder.extend(value, type) : value, type);
  };

  const std::size_t count = transfer.values.size();
  if (const std::optional<u64> offset = decoder.kernel_parameter(1, transfer.size)) {
    for (std::size_t element = 0; element < count; ++element) {
      deliver(element, kernel_parameter(decoder, *offset + element * type.size, type));
    }
    return;
  }
  std::vector<Value> loaded;
  while (loaded.size() < count) loaded.push_back(decoder.temporary(width_of(type)));
  Step& step =
      decoder.emit_access(loader(type.size, count), decoder.address(1, transfer.space), transfer.size, loaded, {});
  step.is_ordered = transfer.is_ordered;
  for (std::size_t element = 0; element < loaded.size(); ++element) deliver(element, loaded[element]);
}

void decode_st(Decoder& decoder) {
  const Transfer transfer(decoder, 1);
  std::vector<Value> values;
  for (const ptx::Operand& value : transfer.values) values.push_back(decoder.input(value, transfer.type));
  const Handler handler = storer(transfer.type.size, values.size());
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
}

Space space_of(DeviceMemory& memory, u64 address) {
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

void decode_hint(Decoder& decoder) { decoder.ignore_starting_with(""); }

/// A block's threads take turns, and blocks see each other's effects in order, so a fence has nothing to do. But it
/// lets a loop wait on a plain load.
void decode_fence(Decoder& decoder) {
  decoder.ignore_starting_with("");
  decoder.note_poll();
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
