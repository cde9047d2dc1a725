#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

namespace gpuvp::models {

inline constexpr std::uint64_t page_size = 4096;

enum class Access : std::uint8_t { read, write, execute };

struct Permissions {
  bool read = false;
  bool write = false;
  bool execute = false;

  bool operator==(const Permissions&) const = default;
  bool allow(Access access) const { return access == Access::read ? read : access == Access::write ? write : execute; }
};
inline constexpr Permissions read_write{.read = true, .write = true};

/// A run of pages that are neighbours both in virtual and in physical memory.
struct Region {
  std::uint64_t start = 0;
  std::uint64_t size = 0;
  std::uint64_t physical = 0;
  Permissions permissions;
  bool device = false;  ///< registers: every access is a bus transaction at its exact time

  bool operator==(const Region&) const = default;
  std::uint64_t end() const { return start + size; }
  std::uint64_t physical_of(std::uint64_t address) const { return physical + (address - start); }
};

/// Virtual to physical addresses. It holds regions, not pages, so a large mapping costs no more than a small one.
class PageTable {
 public:
  const Region* find(std::uint64_t address) const;
  /// The parts of regions that lie in the range, in order.
  std::vector<Region> within(std::uint64_t start, std::uint64_t size) const;
  /// The lowest address from `lowest` on with `size` free bytes that end at or before `limit`.
  std::optional<std::uint64_t> find_gap(std::uint64_t size, std::uint64_t lowest, std::uint64_t limit) const;

  /// The region's range must be free.
  void insert(Region region);
  /// Frees the range, and returns what it held.
  std::vector<Region> erase(std::uint64_t start, std::uint64_t size);

 private:
  std::map<std::uint64_t, Region> by_end_;
};

}  // namespace gpuvp::models
