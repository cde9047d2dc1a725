#include "base/random.h"

#include <cmath>

namespace gpuvp {
namespace {

// SplitMix64 (Steele, Lea and Flood, 2014): a counter, passed through this mixer.
constexpr std::uint64_t counter_step = 0x9e3779b97f4a7c15;

std::uint64_t mix(std::uint64_t value) {
  value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
  value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
  return value ^ (value >> 31);
}

}  // namespace

std::uint64_t stable_hash(std::string_view bytes, std::uint64_t seed) {
  std::uint64_t hash = mix(seed + counter_step);
  for (const char byte : bytes) hash = mix(hash + counter_step + static_cast<unsigned char>(byte));
  return hash;
}

std::uint64_t RandomStream::next() { return mix(state_ += counter_step); }

std::uint64_t RandomStream::below(std::uint64_t bound) {
  return static_cast<std::uint64_t>(static_cast<__uint128_t>(next()) * bound >> 64);
}

double RandomStream::fraction() { return static_cast<double>(next() >> 11) * 0x1p-53; }

double RandomStream::exponential(double mean) { return -mean * std::log1p(-fraction()); }

}  // namespace gpuvp
