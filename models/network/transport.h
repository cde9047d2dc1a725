#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "base/units.h"

namespace gpuvp::models {

/// One end of a message.
struct Endpoint {
  std::uint32_t node = 0;
  std::uint32_t process = 0;         ///< any number that tells it from the others on its node
  std::optional<std::uint32_t> gpu;  ///< of its node, if the bytes lie in that GPU's memory
};

/// It holds no bytes. Whoever sends it moves them, once it has arrived.
struct Message {
  Endpoint from, to;
  Bytes size;
  /// Between two processes, messages of one lane go one after another, and arrive in order.
  std::uint32_t lane = 0;
};

/// Carries messages, within nodes and between them.
class Transport {
 public:
  virtual ~Transport() = default;

  /// `on_arrival` is called later, and must not take simulated time.
  virtual void send(const Message& message, std::function<void()> on_arrival) = 0;
};

}  // namespace gpuvp::models
