#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.h"

namespace gpuvp::platform {

/// A process group of PyTorch's, or a communicator of NCCL's. What the file does not say is empty.
struct TraceGroup {
  std::string name;
  std::vector<std::uint32_t> ranks;  ///< as the whole job numbers them

  auto operator<=>(const TraceGroup&) const = default;
  bool is_unknown() const { return name.empty() && ranks.empty(); }
};

/// What one rank asks of NCCL. One kernel may carry out several.
struct TraceCollective {
  enum class Kind : std::uint8_t {
    all_reduce,
    all_gather,
    reduce_scatter,
    broadcast,
    reduce,
    all_to_all,
    send,
    receive,
    unknown,  ///< or sends and receives whose peers are
  };

  Kind kind = Kind::unknown;
  std::uint32_t group = 0;            ///< in Trace::groups
  std::optional<Bytes> size;          ///< of the whole buffer, which for an all-to-all is the one that is sent
  bool is_one_share = false;          ///< `size` is only of one rank's part of it
  std::vector<Bytes> splits;          ///< what an all-to-all sends to each of the group, if the file says
  std::optional<std::uint32_t> peer;  ///< of a send or a receive, as the group numbers it

  // Of its kernel.
  std::uint32_t step = 0;
  std::uint32_t operation = 0;              ///< numbered through the steps
  std::uint32_t gpu = 0;                    ///< in Trace::gpus
  std::chrono::nanoseconds start{}, end{};  ///< on the profiler's clock, with its wait for the other ranks

  Time duration() const { return end - start; }
  bool has_two_ends() const { return kind == Kind::send || kind == Kind::receive; }
  std::optional<Bytes> whole_size(std::size_t ranks) const {
    return size && is_one_share ? Bytes{size->count * ranks} : size;
  }
};

/// Whether its bytes pass from rank to rank in one direction, so that not every rank needs every other's.
constexpr bool is_chain(TraceCollective::Kind kind) {
  using enum TraceCollective::Kind;
  return kind == broadcast || kind == reduce || kind == send || kind == receive;
}

/// Whether its buffer has a part for each rank.
constexpr bool has_parts(TraceCollective::Kind kind) {
  using enum TraceCollective::Kind;
  return kind == all_gather || kind == reduce_scatter || kind == all_to_all;
}

/// No GPU holds a larger buffer, so a file that says so is taken not to say.
inline constexpr Bytes largest_collective = 1024_GiB;

constexpr std::string_view name_of(TraceCollective::Kind kind) {
  constexpr std::string_view names[] = {"all-reduce", "all-gather", "reduce-scatter", "broadcast", "reduce",
                                        "all-to-all", "send",       "receive",        "unknown"};
  return names[static_cast<std::size_t>(kind)];
}

}  // namespace gpuvp::platform
