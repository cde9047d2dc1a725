#include "gpu_bridge/cpu/checks/wait_probe.h"

#include <algorithm>
#include <functional>
#include <string_view>

namespace gpuvp::bridge::cpu {
namespace {

// Enough for the largest block to go round a few times.
constexpr u32 most_turns = 256, most_accesses = 1 << 14;
/// A wait writes little but its locks.
constexpr std::size_t most_places_written = 256;

}  // namespace

void StateDigest::add_bytes(std::span<const std::byte> bytes) {
  constexpr u64 odd_multiplier = 0x9E37'79B9'7F4A'7C15;
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  value_ = std::rotl(value_ * odd_multiplier, 32) + std::hash<std::string_view>()(text);
}

bool WaitProbe::note_turn() { return ++turns_ <= most_turns; }

bool WaitProbe::note_access(Intent intent, u32 size, const Accesses& accesses) {
  // Local memory is part of the threads' state.
  if (intent != Intent::read && accesses.site->space != ptx::Space::local) {
    for (const unsigned lane : LanesOf{accesses.lanes}) {
      const std::byte* place = accesses.place(lane);
      overwritten_.try_emplace({place, size}, place, place + size);
    }
  }
  return ++accesses_ <= most_accesses && overwritten_.size() <= most_places_written;
}

bool WaitProbe::is_back_at_start(StateDigest threads) const {
  const auto is_restored = [](const auto& entry) {
    const auto& [range, bytes] = entry;
    return std::equal(bytes.begin(), bytes.end(), range.first);
  };
  return threads == threads_ && std::ranges::all_of(overwritten_, is_restored);
}

}  // namespace gpuvp::bridge::cpu
