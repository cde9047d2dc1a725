#pragma once

#include <cstdint>
#include <string_view>

namespace gpuvp {

/// A 64-bit digest that is the same on every host and in every release. It is no defence against forgery.
std::uint64_t stable_hash(std::string_view bytes, std::uint64_t seed = 0);

/// Seeded random numbers that are the same on every host, which the standard library's distributions are not.
/// Streams with different names are independent, so adding a tenant changes no other tenant's numbers.
class RandomStream {
 public:
  RandomStream(std::uint64_t seed, std::string_view name) : state_(stable_hash(name, seed)) {}

  std::uint64_t next();
  /// Uniform in [0, bound).
  std::uint64_t below(std::uint64_t bound);
  /// Uniform in [0, 1).
  double fraction();
  double exponential(double mean);

 private:
  std::uint64_t state_;
};

}  // namespace gpuvp
