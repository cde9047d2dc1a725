#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string_view>

#include "platform/traces/profiler_log.h"
#include "platform/traces/sqlite_file.h"

namespace gpuvp::platform {

/// NCCL marks each call with an NVTX range, whose payload has the size, the peer and the communicator. An export has
/// the payloads if it was made with --include-blobs=true, and has tables that give their layout.
class NcclRanges {
 public:
  explicit NcclRanges(const SqliteFile& file);

  /// None if the range is no call to communicate.
  std::optional<TraceCollective> described(std::string_view name, std::span<const std::byte> blob,
                                           ProfilerLog& log) const;

 private:
  /// Offsets in a payload.
  struct Layout {
    std::optional<std::uint64_t> communicator, size, peer;
  };

  std::map<std::int64_t, Layout> layouts_;  // by schema
};

}  // namespace gpuvp::platform
