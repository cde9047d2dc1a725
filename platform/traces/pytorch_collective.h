#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "platform/traces/profiler_log.h"

namespace gpuvp::platform {

/// The "args" in which PyTorch describes a collective. Since 2.2 they are on its kernel and on "record_param_comms".
/// With record_shapes=True, a range such as "nccl:all_reduce" has the shape of its input.
class CollectiveArguments {
 public:
  void set(std::string_view key, std::string_view text);

  /// None if they name no collective, or one within a group of one, which launches nothing.
  std::optional<TraceCollective> described(ProfilerLog& log) const;
  TraceCollective of_range(std::string_view name) const;

 private:
  std::optional<Bytes> bytes_of(double elements) const;
  std::vector<std::uint32_t> group_ranks() const;

  std::string name_, type_, splits_, group_name_, group_ranks_;
  std::int64_t elements_in_ = no_id, elements_out_ = no_id, group_size_ = no_id, peer_ = no_id;
  std::optional<double> input_elements_;  // the product of "Input Dims"
  unsigned inputs_ = 0;
};

}  // namespace gpuvp::platform
