#pragma once

#include <bit>
#include <functional>
#include <type_traits>
#include <utility>

#include "gpu_bridge/cpu/decode/decoder.h"
#include "gpu_bridge/cpu/instructions/arithmetic.h"
#include "gpu_bridge/cpu/warp.h"

/// Makes an Operation on whole warps out of a plain function on one thread's values. The function's signature says how
/// its operands are kept; `bool` is a predicate.
namespace gpuvp::bridge::cpu {

template <class T>
using WordFor = std::conditional_t<sizeof(T) == 8, u64, u32>;

template <class T>
constexpr WordFor<T> to_word(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::bit_cast<WordFor<T>>(value);
  } else {
    return static_cast<WordFor<T>>(value);
  }
}

template <class T>
constexpr T from_word(WordFor<T> word) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::bit_cast<T>(word);
  } else {
    return static_cast<T>(word);
  }
}

template <Execute execute>
GPUVP_AVX2 void with_avx2(Warp& warp, const Step& step) {
  execute(warp, step);
}

/// A handler that is worth compiling twice.
template <Execute execute>
inline constexpr Handler fast_handler = {execute, with_avx2<execute>};

namespace detail {

template <class T>
inline constexpr Width width_for = std::is_same_v<T, bool> ? Width::predicate
                                   : sizeof(T) == 8        ? Width::double_word
                                                           : Width::word;

template <class T>
struct Input {
  Input(const Warp& warp, Slot slot) : words(warp.lanes<WordFor<T>>(slot)) {}
  T operator[](unsigned lane) const { return from_word<T>(words[lane]); }
  const WordFor<T>* words;
};

template <>
struct Input<bool> {
  Input(const Warp& warp, Slot slot) : lanes(warp.predicate(slot)) {}
  bool operator[](unsigned lane) const { return (lanes & lane_bits<u32>[lane]) != 0; }
  LaneMask lanes;
};

template <auto function, class Signature = decltype(function), class Indices = void>
struct Lanewise;

template <auto function, class Result, class... Inputs>
struct Lanewise<function, Result (*)(Inputs...), void>
    : Lanewise<function, Result (*)(Inputs...), std::index_sequence_for<Inputs...>> {};

template <auto function, class Result, class... Inputs, std::size_t... index>
struct Lanewise<function, Result (*)(Inputs...), std::index_sequence<index...>> {
  static auto value_by_lane(const Warp& warp, const Step& step) {
    return [... inputs = Input<Inputs>(warp, step.operands[1 + index])](unsigned lane) {
      return function(inputs[lane]...);
    };
  }

  static void on_active_lanes(Warp& warp, const Step& step) {
    const auto value_of = value_by_lane(warp, step);
    if constexpr (std::is_same_v<Result, bool>) {
      LaneMask lanes = 0;
      for (const unsigned lane : LanesOf{warp.active()}) lanes |= LaneMask{value_of(lane)} << lane;
      warp.set_predicate(step.operands[0], lanes);
    } else {
      auto* out = warp.lanes<WordFor<Result>>(step.operands[0]);
      for (const unsigned lane : LanesOf{warp.active()}) out[lane] = to_word(value_of(lane));
    }
  }

  GPUVP_AVX2 static void on_all_lanes(Warp& warp, const Step& step) {
    const auto value_of = value_by_lane(warp, step);
    if constexpr (std::is_same_v<Result, bool>) {
      warp.set_predicate(step.operands[0], lanes_where_with_avx2<std::common_type_t<WordFor<Inputs>...>>(value_of));
    } else {
      set_lanes(warp.lanes<WordFor<Result>>(step.operands[0]), warp.writable(step),
                [&](unsigned lane) { return to_word(value_of(lane)); });
    }
  }

  static constexpr Operation operation(Handler handler) {
    return {handler, width_for<Result>, sizeof...(Inputs), {width_for<Inputs>...}};
  }
};

template <class Combine>
void combine_predicates(Warp& warp, const Step& step) {
  warp.set_predicate(step.operands[0], Combine()(warp.predicate(step.operands[1]), warp.predicate(step.operands[2])));
}

template <LaneMask flip>
void copy_predicate(Warp& warp, const Step& step) {
  warp.set_predicate(step.operands[0], warp.predicate(step.operands[1]) ^ flip);
}

constexpr Operation on_predicates(Execute execute, u8 inputs) {
  return {{execute}, Width::predicate, inputs, {Width::predicate, Width::predicate}};
}

}  // namespace detail

/// Calls `function` for each active lane.
template <auto function>
inline constexpr Operation per_lane =
    detail::Lanewise<function>::operation({detail::Lanewise<function>::on_active_lanes});

/// The same, with vector instructions where the host has AVX2. `function` must be safe on what idle lanes hold.
template <auto function>
inline constexpr Operation vectorized = detail::Lanewise<function>::operation(
    {detail::Lanewise<function>::on_active_lanes, detail::Lanewise<function>::on_all_lanes});

/// A warp's predicate is one word, so these need no loop.
namespace logic {
inline constexpr Operation copy = detail::on_predicates(detail::copy_predicate<0>, 1);
inline constexpr Operation invert = detail::on_predicates(detail::copy_predicate<all_lanes>, 1);
inline constexpr Operation both = detail::on_predicates(detail::combine_predicates<std::bit_and<>>, 2);
inline constexpr Operation either = detail::on_predicates(detail::combine_predicates<std::bit_or<>>, 2);
inline constexpr Operation differ = detail::on_predicates(detail::combine_predicates<std::bit_xor<>>, 2);
}  // namespace logic

// Each of these calls `choose(T{})` with the C++ type that computes `type`, and returns what that gives.

/// For what is the same with and without a sign, and never looks at bits beyond its type's.
template <class Choose>
auto by_width(ptx::Type type, Choose choose) {
  return type.size == 8 ? choose(u64{}) : choose(u32{});
}

template <class Choose>
auto by_integer(ptx::Type type, Choose choose) {
  if (!type.is_integer()) throw Unsupported("its type is not supported");
  if (type.is_signed()) return type.size == 8 ? choose(s64{}) : choose(s32{});
  return by_width(type, choose);
}

template <class Choose>
auto by_float(ptx::Type type, Choose choose) {
  if (type != types::f32 && type != types::f64) throw Unsupported("its type is not supported");
  return type.size == 8 ? choose(double{}) : choose(float{});
}

inline const Operation& copy_of(Width width) {
  if (width == Width::predicate) return logic::copy;
  return width == Width::word ? vectorized<convert<u32, u32>> : vectorized<convert<u64, u64>>;
}

}  // namespace gpuvp::bridge::cpu
