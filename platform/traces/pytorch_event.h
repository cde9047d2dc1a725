#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "platform/traces/profiler_log.h"
#include "platform/traces/pytorch_collective.h"

namespace gpuvp::platform {

/// What matters of one entry of "traceEvents". Its fields may come in any order.
struct PytorchEvent {
  enum class Category : std::uint8_t { unknown, ignored, host_range, call, kernel, copy, memset, wait, event_record };

  /// The members of "args".
  struct Arguments {
    std::int64_t correlation = no_id;
    std::int64_t device = no_id;
    std::int64_t stream = no_id;
    std::int64_t priority = 0;
    std::int64_t registers = 0;
    std::int64_t bytes = 0;
    std::int64_t awaited_stream = no_id;
    std::int64_t awaited_record = no_id;
    std::int64_t event = no_id;
    std::int64_t memory_device_type = no_id;
    std::int64_t memory_reserved = 0;
    std::array<std::uint32_t, 3> grid{};
    std::array<std::uint32_t, 3> block{};
    std::size_t grid_size = 0;
    std::size_t block_size = 0;
  };

  void set_field(std::string_view key, std::string_view text);
  void set_argument(std::string_view key, std::string_view text);
  /// Impossible ones if it has none.
  Interval times() const;
  /// Makes way for the next event, and keeps the name's memory.
  void clear();

  char phase = 0;
  Category category = Category::unknown;
  std::string name;
  std::int64_t process = no_id;
  std::int64_t thread = no_id;
  std::optional<Timestamp> start;
  std::optional<Timestamp> duration;
  Arguments arguments;
  std::optional<CollectiveArguments> collective;  ///< of an event that is named like one of NCCL's
};

/// The whole number that `text` starts with.
std::int64_t leading_integer(std::string_view text, std::int64_t otherwise = no_id);

}  // namespace gpuvp::platform
