#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "base/units.h"

/// What a server allows. docs/remote.md states these.
namespace gpuvp::bridge {

inline constexpr std::uint32_t most_sessions = 256;  ///< of all clients together
inline constexpr std::size_t most_strangers = 128;   ///< connections that have yet to show the token
inline constexpr auto greeting_time = 5s;
/// A kernel keeps all other clients off its card, so whatever its watchdog says, it is stopped after this long.
inline constexpr Time longest_kernel = 10min;
/// A client whose machine has not answered for this long has vanished.
inline constexpr auto vanishing_time = 30s;

/// A client is one run of gpuvp.
struct ClientLimits {
  std::uint32_t sessions = 64;
  Bytes memory;
};

/// The memory that one client holds. It lies in memory that the server and all the client's workers share. Each worker
/// writes only its own slot, so the server can clear that whenever the worker dies.
struct MemoryAccount {
  Bytes limit;
  std::array<std::atomic<std::uint64_t>, most_sessions> slots;
};

}  // namespace gpuvp::bridge
