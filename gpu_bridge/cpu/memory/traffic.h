#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <vector>

#include "gpu_bridge/cpu/lanes.h"
#include "gpu_bridge/cpu/memory/device_memory.h"
#include "gpu_bridge/kernel_counters.h"

namespace gpuvp::bridge::cpu {

inline constexpr u32 sector_size = 32;
inline constexpr u32 line_size = 128;
/// How many memory instructions can each remember something before two have to share.
inline constexpr u32 site_count = 64;

enum class Intent : u8 { read, write, update };

/// Which sectors a launch has used so far. All host threads share it.
class Footprint {
 public:
  /// A byte for each line of `mapping`: four bits for the sectors read, and above them four for those written.
  u8* marks_of(const Mapping& mapping);

 private:
  std::mutex mutex_;
  std::map<DeviceAddress, ZeroedMemory> marks_;
};

/// Some lanes' accesses to one stretch of memory.
struct Accesses {
  /// From the start of the stretch. Lanes that take no part repeat an offset of one that does.
  Lanes<u32> offsets;
  std::byte* bytes = nullptr;
  LaneMask lanes = 0;
  bool is_consecutive = false;  ///< all lanes take part, and each follows the one before without a gap

  // Of global memory.
  const Mapping* mapping = nullptr;
  DeviceAddress start = 0;
  u8* marks = nullptr;
};

/// Counts what one host thread's memory requests would cost a GPU.
class Traffic {
 public:
  /// Forgets the first-level cache's content, so that no count depends on which blocks a host thread gets.
  void start_block() { block_start_ = ++request_; }

  void count_global(const Accesses& accesses, u32 size, Intent intent);
  void count_shared(const Accesses& accesses, u32 size, u32 site);
  void count_local() { ++counters_.local_requests; }
  void count_atomics(const Accesses& accesses, bool can_combine);

  /// Adds the counts of another host thread.
  void add(const Traffic& other);
  KernelCounters counters() const;

 private:
  static constexpr u32 cache_lines = 1024;
  static constexpr u32 atomic_queues = 1024;

  struct CachedLine {
    u64 request = 0;  ///< the last that used it
    u32 tag = 0;
    u8 present = 0;    ///< sectors
    u8 requested = 0;  ///< sectors, by that request
    bool has_missed = false;
  };

  struct BankPattern {
    Lanes<u32> words{};  ///< from the first lane's
    u32 passes = 1;
  };

  /// Spreads lines evenly over 1024 places, whatever their stride.
  static u32 place_of(u32 line) { return line * 0x9E3779B1U >> 22; }
  static u32 sector_count(u32 sectors) { return 0x4332'3221'3221'2110U >> (4 * sectors) & 7; }
  static u32 count_passes(const Lanes<u32>& words);
  void use_line(const Accesses& accesses, u32 line, u32 sectors, Intent intent);
  void mark(u8& marks, u32 sectors, Intent intent);

  KernelCounters counters_;
  u64 request_ = 0;
  u64 block_start_ = 0;
  std::array<CachedLine, cache_lines> cache_{};
  std::array<BankPattern, site_count> bank_patterns_{};
  std::vector<u64> queued_atomics_;
};

// These are inline so that they become part of the AVX2 loads and stores.

inline void Traffic::mark(u8& marks, u32 sectors, Intent intent) {
  const u32 read = intent != Intent::write ? sectors : 0, written = intent != Intent::read ? sectors : 0;
  const auto wanted = static_cast<u8>(read | written << 4);
  const std::atomic_ref shared_marks(marks);
  if ((wanted & ~shared_marks.load(std::memory_order_relaxed)) == 0) return;
  const u32 before = shared_marks.fetch_or(wanted, std::memory_order_relaxed);
  counters_.sectors_read += sector_count(read & ~before);
  counters_.sectors_written += sector_count(written & ~(before >> 4));
  counters_.sectors_touched += sector_count(sectors & ~(before | before >> 4));
}

inline void Traffic::use_line(const Accesses& accesses, u32 line, u32 sectors, Intent intent) {
  const u32 tag = static_cast<u32>(accesses.start / line_size) + line;
  CachedLine& cached = cache_[place_of(tag)];
  if (cached.request != request_ || cached.tag != tag) {
    const bool is_present = cached.tag == tag && cached.request > block_start_;
    cached = {.request = request_, .tag = tag, .present = is_present ? cached.present : u8{0}};
    ++counters_.global_lines;
  }
  const u32 fresh = sectors & ~cached.requested;
  const u32 missed = intent == Intent::read ? fresh & ~cached.present : fresh;
  cached.requested |= fresh;
  counters_.global_sectors += sector_count(fresh);
  if (missed == 0) return;

  if (intent == Intent::read) cached.present |= missed;
  (intent == Intent::read ? counters_.l2_read_sectors : counters_.l2_write_sectors) += sector_count(missed);
  (intent == Intent::read ? counters_.l2_read_lines : counters_.l2_write_lines) += cached.has_missed ? 0 : 1;
  cached.has_missed = true;
  mark(accesses.marks[line], missed, intent);
}

inline void Traffic::count_global(const Accesses& accesses, u32 size, Intent intent) {
  ++request_;
  ++counters_.global_requests;
  counters_.global_bytes += u64{size} * std::popcount(accesses.lanes);

  // Only lanes that are in another sector than the lane before can bring anything new.
  std::array<u32, warp_size + 1> sector;
  sector[0] = ~u32{0};
  for (unsigned lane = 0; lane < warp_size; ++lane) sector[lane + 1] = accesses.offsets[lane] / sector_size;
  u32 line = sector[1] / 4, sectors = 0;
  for (const unsigned lane : LanesOf{lanes_where([&](unsigned each) { return sector[each + 1] != sector[each]; })}) {
    if (sector[lane + 1] / 4 != line) {
      use_line(accesses, line, sectors, intent);
      line = sector[lane + 1] / 4;
      sectors = 0;
    }
    sectors |= 1U << sector[lane + 1] % 4;
  }
  use_line(accesses, line, sectors, intent);
}

inline void Traffic::count_shared(const Accesses& accesses, u32 size, u32 site) {
  ++counters_.shared_requests;
  if (accesses.is_consecutive) {
    counters_.shared_passes += (size + 3) / 4;
    return;
  }
  // Moving all addresses alike changes no conflict, and an instruction's pattern seldom changes otherwise.
  BankPattern& known = bank_patterns_[site];
  const u32 first = accesses.offsets[0] / 4;
  u32 difference = 0;
  for (unsigned lane = 0; lane < warp_size; ++lane)
    difference |= (accesses.offsets[lane] / 4 - first) ^ known.words[lane];
  if (difference != 0) {
    for (unsigned lane = 0; lane < warp_size; ++lane) known.words[lane] = accesses.offsets[lane] / 4 - first;
    known.passes = count_passes(known.words);
  }
  counters_.shared_passes += known.passes;
}

}  // namespace gpuvp::bridge::cpu
