#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "gpu_bridge/backend.h"

namespace gpuvp::bridge {

/// The most that one fatbin may unpack to.
inline constexpr Bytes fatbin_size_limit = 1_GiB;

/// One translation of a source file's device code, decompressed.
struct FatbinEntry {
  enum class Kind : std::uint8_t { ptx, cubin };

  Kind kind = Kind::ptx;
  std::uint32_t architecture = 0;  ///< 75 for compute_75 or sm_75
  std::string content;
};

/// The PTX and cubin entries, in their order. Throws a RequestError if the fatbin is damaged.
std::vector<FatbinEntry> read_fatbin(std::span<const std::byte> fatbin);

/// What gpuvp uses of a module's image.
struct DeviceCode {
  /// The PTX of each object, for its oldest architecture. Empty unless every object with code has some.
  std::vector<std::string> ptx;
  /// The machine code of the whole module, else of each object, for the newest architecture.
  std::vector<std::string> cubins;
};

DeviceCode unpack(const ModuleImage& image);

}  // namespace gpuvp::bridge
