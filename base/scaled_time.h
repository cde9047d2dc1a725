#pragma once

#include "base/units.h"

namespace gpuvp {

/// `span * factor`, rounded towards zero, or `never` if that is out of reach. A factor of 1 is exact.
constexpr Time scaled(Time span, double factor) {
  if (factor == 1) return span;
  const double picoseconds = static_cast<double>(span.count()) * factor;
  return picoseconds < 9e18 ? Time{static_cast<std::int64_t>(picoseconds)} : never;
}

}  // namespace gpuvp
