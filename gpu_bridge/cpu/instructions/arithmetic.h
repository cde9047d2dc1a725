#pragma once

#include "gpu_bridge/cpu/lanes.h"

/// Functions on one thread's values that instructions of several kinds use.
namespace gpuvp::bridge::cpu {

template <class T>
inline constexpr u32 bit_count = 8 * sizeof(T);

template <class To, class From>
To convert(From value) {
  return static_cast<To>(value);
}

template <class T>
T sum(T a, T b) {
  return a + b;
}

template <class T>
T difference(T a, T b) {
  return a - b;
}

template <class T>
T product(T a, T b) {
  return a * b;
}

template <class T>
T product_plus(T a, T b, T c) {
  return a * b + c;
}

template <class Wide, class T>
Wide wide_product(T a, T b) {
  return Wide{a} * b;
}

template <class Wide, class T>
u64 wide_product_plus(T a, T b, u64 c) {
  return static_cast<u64>(wide_product<Wide>(a, b)) + c;
}

/// All ones for a distance at which some bits of a T are left. PTX does not wrap a distance as x86 does.
template <class T>
T survivors(T distance) {
  return distance < bit_count<T> ? ~T{0} : 0;
}

template <class T>
T shifted_left(T value, T distance) {
  return value << distance % bit_count<T> & survivors(distance);
}

template <class T>
T minimum(T a, T b) {
  return a < b ? a : b;
}

template <class T>
T maximum(T a, T b) {
  return a < b ? b : a;
}

template <class T>
T bits_and(T a, T b) {
  return a & b;
}

template <class T>
T bits_or(T a, T b) {
  return a | b;
}

template <class T>
T bits_xor(T a, T b) {
  return a ^ b;
}

template <class T>
bool is_equal(T a, T b) {
  return a == b;
}

inline u32 pack_halves(u32 low, u32 high) { return (low & 0xFFFF) | high << 16; }
/// Exact, in a form that vectorises.
inline double as_double(s32 value) { return value; }
inline double as_double(u32 value) { return static_cast<s32>(value ^ 0x8000'0000) + 0x1p31; }
inline u32 high_half(u32 pair) { return pair >> 16; }

}  // namespace gpuvp::bridge::cpu
