#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "gpu_bridge/replay/operation.h"
#include "gpu_bridge/session_owner.h"

/// How a recording's content is laid out. docs/recordings.md gives the bytes.
namespace gpuvp::bridge::replay {

/// The most that the index or one operation may take, without the bytes that it refers to.
inline constexpr Bytes record_limit = 256_MiB;

struct ProcessIndex {
  /// By the stream's label: a table with the Extent of each of its operations.
  std::map<std::uint64_t, Extent> streams;
  /// The managed and mapped ranges that some kernel's arguments pointed into.
  std::set<DeviceAddress> passed_ranges;
  /// Each as its address and size.
  std::set<std::pair<DeviceAddress, std::uint64_t>> refused_mappings;
};

/// The root of the content.
struct Index {
  std::string backend;  ///< "cpu" or "cuda"
  std::string card;
  std::map<SessionOwner, ProcessIndex> processes;
};

std::vector<std::byte> encode(const Index& index);
std::vector<std::byte> encode(const Operation& operation);

// Each throws an Error for anything but one whole record.
Index decode_index(std::span<const std::byte> bytes);
Operation decode_operation(std::span<const std::byte> bytes);

}  // namespace gpuvp::bridge::replay
