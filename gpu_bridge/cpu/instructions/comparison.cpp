// Comparing and choosing.

#include <algorithm>

#include "gpu_bridge/cpu/instructions/floating_support.h"
#include "gpu_bridge/cpu/instructions/table.h"

namespace gpuvp::bridge::cpu {
namespace {

template <class T>
bool is_less(T a, T b) {
  return a < b;
}

template <class T>
bool is_at_most(T a, T b) {
  return a <= b;
}

/// False for NaN, unlike `!=`.
template <class T>
bool differs(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) return (a < b) != (a > b);
  return a != b;
}

template <class T>
bool has_nan(T a, T b) {
  return std::isunordered(a, b);
}

template <class T>
bool is_in_classes(T value, u32 classes) {
  return (classes >> std::fpclassify(value) & 1) != 0;
}

template <class Word>
void select_lanes(Warp& warp, const Step& step) {
  const Word *chosen = warp.lanes<Word>(step.operands[1]), *other = warp.lanes<Word>(step.operands[2]);
  const LaneMask choice = warp.predicate(step.operands[3]);
  set_lanes(warp.lanes<Word>(step.operands[0]), warp.writable(step),
            [&](unsigned lane) { return blend(lane_filter<Word>(choice, lane), chosen[lane], other[lane]); });
}

Value choose(Decoder& decoder, Value chosen, Value other, Value choice) {
  const Width width = chosen.width == Width::double_word ? Width::double_word : Width::word;
  const Handler handler = width == Width::word ? fast_handler<select_lanes<u32>> : fast_handler<select_lanes<u64>>;
  return decoder.apply({handler, width, 3, {width, width, Width::predicate}}, {chosen, other, choice});
}

enum class Test : u8 { equal, unequal, less, at_most, unordered };

/// Every comparison is one of five tests, with its operands swapped or its result negated.
struct Comparison {
  std::string_view name;
  Test test;
  bool swaps = false;
  bool negates = false;
};

constexpr Comparison comparisons[] = {
    {"eq", Test::equal},
    {"ne", Test::unequal},
    {"lt", Test::less},
    {"le", Test::at_most},
    {"gt", Test::less, true},
    {"ge", Test::at_most, true},
    {"lo", Test::less},
    {"ls", Test::at_most},
    {"hi", Test::less, true},
    {"hs", Test::at_most, true},
    {"equ", Test::unequal, false, true},
    {"neu", Test::equal, false, true},
    {"ltu", Test::at_most, true, true},
    {"leu", Test::less, true, true},
    {"gtu", Test::at_most, false, true},
    {"geu", Test::less, false, true},
    {"nan", Test::unordered},
    {"num", Test::unordered, false, true},
};

const Comparison& take_comparison(Decoder& decoder) {
  for (const Comparison& comparison : comparisons) {
    if (decoder.take(comparison.name)) return comparison;
  }
  throw Unsupported("its comparison is not supported");
}

Operation operation_for(Test test, ptx::Type type) {
  if (test == Test::unordered) return by_float(type, []<class T>(T) { return per_lane<has_nan<T>>; });
  if (test == Test::equal || test == Test::unequal) {
    const auto sameness = [&]<class T>(T) {
      return test == Test::equal ? vectorized<is_equal<T>> : vectorized<differs<T>>;
    };
    return type.is_floating() ? by_float(type, sameness) : by_width(type, sameness);
  }
  const auto order = [&]<class T>(T) {
    return test == Test::less ? vectorized<is_less<T>> : vectorized<is_at_most<T>>;
  };
  return type.is_floating() ? by_float(type, order) : by_integer(type, order);
}

/// What setp and set share: `a CMP b`, combined with a third predicate if there is one.
class Condition {
 public:
  Condition(Decoder& decoder, ptx::Type type)
      : decoder_(decoder),
        type_(type),
        comparison_(take_comparison(decoder)),
        modifiers_(decoder),
        combination_(decoder.take_any({"and", "or", "xor"})) {}

  Value evaluate(unsigned half, bool negated) {
    Value a = operand(1, half), b = operand(2, half);
    if (comparison_.swaps) std::swap(a, b);
    Value result = decoder_.apply(operation_for(comparison_.test, computing_type(type_)), {a, b});
    if (comparison_.negates != negated) result = decoder_.apply(logic::invert, {result});
    if (combination_.empty()) return result;
    const Operation& unless_and = combination_ == "or" ? logic::either : logic::differ;
    return decoder_.apply(combination_ == "and" ? logic::both : unless_and, {result, decoder_.input(3, types::pred)});
  }

 private:
  Value operand(std::size_t index, unsigned half) {
    if (!type_.is_floating()) return decoder_.extended_input(index, type_);
    return modifiers_.prepare(decoder_.input(index, type_), type_, half);
  }

  Decoder& decoder_;
  ptx::Type type_;
  const Comparison& comparison_;
  FloatModifiers modifiers_;
  std::string_view combination_;
};

void decode_setp(Decoder& decoder) {
  const ptx::Type type = decoder.take_type();
  Condition condition(decoder, type);
  const auto results = decoder.elements(0);
  const Value first = condition.evaluate(0, false);
  // The second result is for the upper half of a pair, or else for the opposite comparison.
  if (results.size() > 1)
    decoder.set(results[1], type.is_pair ? condition.evaluate(1, false) : condition.evaluate(0, true), types::pred);
  decoder.set(results[0], first, types::pred);
}

u32 bits_of_true(ptx::Type type) {
  if (!type.is_floating()) return ~u32{0};
  if (type == types::f32) return to_word(1.0F);
  return half_format(type).narrow(1);
}

void decode_set(Decoder& decoder) {
  const ptx::Type result_type = decoder.take_type(), type = decoder.take_type();
  Condition condition(decoder, type);
  const auto answer = [&](unsigned half) {
    return choose(decoder, decoder.constant(bits_of_true(result_type), Width::word), decoder.constant(0, Width::word),
                  condition.evaluate(half, false));
  };
  decoder.set_result(type.is_pair ? decoder.apply(vectorized<pack_halves>, {answer(0), answer(1)}) : answer(0),
                     result_type);
}

void decode_selp(Decoder& decoder) {
  const ptx::Type type = decoder.take_type();
  decoder.set_result(choose(decoder, decoder.input(1, type), decoder.input(2, type), decoder.input(3, types::pred)),
                     type);
}

void decode_slct(Decoder& decoder) {
  const ptx::Type type = decoder.take_type(), sign_type = decoder.take_type();
  const Value sign = FloatModifiers(decoder).prepare(decoder.input(3, sign_type), sign_type);
  const Value choice = decoder.apply(operation_for(Test::at_most, sign_type), {decoder.constant(0, Width::word), sign});
  decoder.set_result(choose(decoder, decoder.input(1, type), decoder.input(2, type), choice), type);
}

void decode_testp(Decoder& decoder) {
  constexpr u32 normal = 1 << FP_NORMAL | 1 << FP_ZERO, finite = normal | 1 << FP_SUBNORMAL;
  constexpr std::pair<std::string_view, u32> tests[] = {
      {"finite", finite},
      {"infinite", 1 << FP_INFINITE},
      {"number", finite | 1 << FP_INFINITE},
      {"notanumber", 1 << FP_NAN},
      {"normal", normal},
      {"subnormal", 1 << FP_SUBNORMAL},
  };
  u32 classes = 0;
  for (const auto& [name, tested] : tests) classes |= decoder.take(name) ? tested : 0;
  const ptx::Type type = decoder.take_type();
  const Operation operation = by_float(type, []<class T>(T) { return per_lane<is_in_classes<T>>; });
  decoder.set_result(decoder.apply(operation, {decoder.input(1, type), decoder.constant(classes, Width::word)}),
                     types::pred);
}

constexpr InstructionKind rows[] = {
    {"setp", decode_setp}, {"set", decode_set}, {"selp", decode_selp}, {"slct", decode_slct}, {"testp", decode_testp},
};

}  // namespace

InstructionRows comparison_instructions() { return rows; }

}  // namespace gpuvp::bridge::cpu
