#pragma once

#include <cstdint>
#include <string>

namespace gpuvp::bridge {

/// The simulated process that a session belongs to.
struct SessionOwner {
  std::string tenant;
  std::uint32_t rank = 0;

  auto operator<=>(const SessionOwner&) const = default;
};

}  // namespace gpuvp::bridge
