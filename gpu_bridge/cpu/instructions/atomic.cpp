// atom and red. block_order.h says how those on global memory are kept in order.

#include "gpu_bridge/cpu/instructions/atomic_step.h"
#include "gpu_bridge/cpu/instructions/floating_support.h"
#include "gpu_bridge/cpu/instructions/table.h"

namespace gpuvp::bridge::cpu {
namespace {

template <class T>
T exchanged(T /*old*/, T value) {
  return value;
}

template <class T>
T swapped_if_equal(T old, T expected, T replacement) {
  return old == expected ? replacement : old;
}

u32 incremented(u32 old, u32 limit) { return old >= limit ? 0 : old + 1; }
u32 decremented(u32 old, u32 limit) { return old == 0 || old > limit ? limit : old - 1; }

template <class T>
T sum_in_shared(T old, T value) {
  return canonical(old + unless_nan(old, value));
}

// The adder in the L2 cache has no subnormal numbers in single precision, and passes a NaN on untouched in double.
float flushed_sum(float old, float value) { return canonical(flushed(flushed(old) + flushed(value))); }
double double_sum(double old, double value) { return unless_nan(value, unless_nan(old, old + value)); }

template <const HalfFormat& format>
u16 half_sum(u16 a, u16 b) {
  return static_cast<u16>(format.narrow(format.widen(a) + format.widen(b)));
}

template <const HalfFormat& format>
u32 pair_sum(u32 a, u32 b) {
  return pack_halves(half_sum<format>(a, b), half_sum<format>(a >> 16, b >> 16));
}

Execute choose_addition(ptx::Type type, ptx::Space space) {
  if (type.is_integer()) return by_width(type, []<class T>(T) -> Execute { return atomic<T, sum<T>>; });
  if (!is_half(type) && space == ptx::Space::shared)
    return by_float(type, []<class T>(T) -> Execute { return atomic<T, sum_in_shared<T>>; });
  if (type == types::f64) return atomic<double, double_sum>;
  if (type == types::f32) return atomic<float, flushed_sum>;
  if (type.kind == ptx::Type::Kind::floating)
    return type.is_pair ? atomic<u32, pair_sum<f16_format>> : atomic<u16, half_sum<f16_format>>;
  return type.is_pair ? atomic<u32, pair_sum<bf16_format>> : atomic<u16, half_sum<bf16_format>>;
}

Execute choose_update(std::string_view name, ptx::Type type, ptx::Space space) {
  if (name == "cas" && type.size == 2) return atomic<u16, swapped_if_equal<u16>>;
  if (type.size < 4 && !type.is_floating()) throw Unsupported("its type is not supported");
  if (name == "add") return choose_addition(type, space);
  if (!type.is_integer()) throw Unsupported("its type is not supported");
  if (name == "inc" && type.size == 4) return atomic<u32, incremented>;
  if (name == "dec" && type.size == 4) return atomic<u32, decremented>;
  if (name == "min") return by_integer(type, []<class T>(T) -> Execute { return atomic<T, minimum<T>>; });
  if (name == "max") return by_integer(type, []<class T>(T) -> Execute { return atomic<T, maximum<T>>; });
  return by_width(type, [&]<class T>(T) -> Execute {
    if (name == "and") return atomic<T, bits_and<T>>;
    if (name == "or") return atomic<T, bits_or<T>>;
    if (name == "xor") return atomic<T, bits_xor<T>>;
    if (name == "exch") return atomic<T, exchanged<T>>;
    if (name == "cas") return atomic<T, swapped_if_equal<T>>;
    throw Unsupported("its operation is not supported");
  });
}

void decode_atomic(Decoder& decoder) {
  const ptx::Type type = decoder.take_type();
  const ptx::Space space = decoder.take_space();
  const std::string_view name =
      decoder.take_any({"add", "inc", "dec", "min", "max", "and", "or", "xor", "exch", "cas"});
  decoder.take_any({"relaxed", "acquire", "release", "acq_rel"});
  decoder.take_any({"cta", "cluster", "gpu", "sys"});
  decoder.take("noftz");
  decoder.ignore_starting_with("L2::");

  const std::size_t address_at = decoder.name() == "atom" ? 1 : 0;
  std::vector<Value> inputs = {decoder.input(address_at + 1, type)}, outputs;
  if (name == "cas") inputs.push_back(decoder.input(address_at + 2, type));
  if (address_at == 1 && !decoder.is_unused(decoder.operand(0))) outputs.push_back(decoder.temporary(width_of(type)));
  Step& step = decoder.emit_access({choose_update(name, type, space)}, decoder.address(address_at, space), type.size,
                                   outputs, inputs);
  step.is_atomic = true;
  step.is_ordered = !outputs.empty() || name == "cas";
  if (outputs.empty()) return;
  decoder.set_result(outputs[0], type);
  decoder.note_poll();
}

constexpr InstructionKind rows[] = {{"atom", decode_atomic}, {"red", decode_atomic}};

}  // namespace

InstructionRows atomic_instructions() { return rows; }

}  // namespace gpuvp::bridge::cpu
