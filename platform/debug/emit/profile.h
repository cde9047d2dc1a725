#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/units.h"

namespace gpuvp::platform {

/// What a thread does at any moment. It is always exactly one of these.
enum class TimeUse : std::uint8_t {
  executing,
  system,   ///< on a core, while the operating system works: system calls, task switches, interrupts
  gpu,      ///< waiting for a GPU, on a core or off it
  blocked,  ///< asleep in any other system call
  core,     ///< ready, with no core
};

inline constexpr std::size_t time_use_count = 5;

/// The time of all threads in one function itself, without those that it calls.
struct FunctionTime {
  std::string name;
  std::uint64_t instructions = 0;
  std::array<Time, time_use_count> by_use{};

  Time& operator[](TimeUse use) { return by_use[static_cast<std::size_t>(use)]; }
  Time total() const;
  void add(const FunctionTime& other);
};

struct Profile {
  std::string tenant;
  std::vector<FunctionTime> functions;  ///< the longest first
};

std::string profile_table(std::span<const Profile> profiles);
std::string profile_json(std::span<const Profile> profiles);

}  // namespace gpuvp::platform
