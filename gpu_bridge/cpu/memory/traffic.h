#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <span>
#include <vector>

#include "gpu_bridge/cpu/memory/device_memory.h"
#include "gpu_bridge/cpu/memory/site.h"
#include "gpu_bridge/kernel_counters.h"

namespace gpuvp::bridge::cpu {

/// Which sectors a launch has used so far. All host threads share it.
class Footprint {
 public:
  /// A byte for each line of `mapping`: four bits for the sectors read, and above them four for those written.
  u8* marks_of(const Mapping& mapping);

 private:
  std::mutex mutex_;
  std::map<DeviceAddress, ZeroedMemory> marks_;
};

/// Counts what one host thread's memory requests would cost a GPU.
class Traffic {
 public:
  /// Forgets the first-level cache's content, so that no count depends on which blocks a host thread gets.
  void start_block() { block_start_ = ++request_; }

  /// `offset` is the leader's, in the site's stretch.
  void count_global(const Site& site, u32 offset, u32 size, Intent intent);
  void count_atomics(const Site& site, u32 offset, bool can_combine);
  void count_shared(u32 passes) {
    ++counters_.shared_requests;
    counters_.shared_passes += passes;
  }
  void count_local() { ++counters_.local_requests; }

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

  /// Spreads lines evenly over 1024 places, whatever their stride.
  static u32 place_of(u32 line) { return line * 0x9E3779B1U >> 22; }
  static u32 sector_count(u32 sectors) { return 0x4332'3221'3221'2110U >> (4 * sectors) & 7; }

  void use_line(const Stretch& stretch, u32 line, u32 sectors, Intent intent);
  void mark(u8& marks, u32 sectors, Intent intent);

  KernelCounters counters_;
  u64 request_ = 0;
  u64 block_start_ = 0;
  std::array<CachedLine, cache_lines> cache_{};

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

inline void Traffic::use_line(const Stretch& stretch, u32 line, u32 sectors, Intent intent) {
  const u32 tag = static_cast<u32>(stretch.start / line_size) + line;
  CachedLine& cached = cache_[place_of(tag)];
  const bool is_present = cached.tag == tag && cached.request > block_start_;
  const bool is_repeated = is_present && cached.request == request_;
  const u32 present = is_present ? cached.present : 0, requested = is_repeated ? cached.requested : 0;
  const bool has_missed = is_repeated && cached.has_missed;

  const u32 fresh = sectors & ~requested, missed = intent == Intent::read ? fresh & ~present : fresh;
  cached = {request_, tag, static_cast<u8>(intent == Intent::read ? present | missed : present),
            static_cast<u8>(requested | fresh), has_missed || missed != 0};
  counters_.global_lines += is_repeated ? 0 : 1;
  counters_.global_sectors += sector_count(fresh);
  if (missed == 0) return;

  (intent == Intent::read ? counters_.l2_read_sectors : counters_.l2_write_sectors) += sector_count(missed);
  (intent == Intent::read ? counters_.l2_read_lines : counters_.l2_write_lines) += has_missed ? 0 : 1;
  mark(stretch.marks[line], missed, intent);
}

inline void Traffic::count_global(const Site& site, u32 offset, u32 size, Intent intent) {
  ++request_;
  ++counters_.global_requests;
  counters_.global_bytes += u64{size} * std::popcount(site.pattern.lanes);
  for (const Pattern::Span span : std::span(site.pattern.spans).first(site.pattern.span_count)) {
    const u32 first = (offset + span.first) / sector_size, last = (offset + span.last) / sector_size;
    u32 line = first / 4, sectors = 0xF << first % 4 & 0xF;
    for (;; ++line, sectors = 0xF) {
      const bool is_last = line == last / 4;
      use_line(site.stretch, line, is_last ? sectors & 0xF >> (3 - last % 4) : sectors, intent);
      if (is_last) break;
    }
  }
}

}  // namespace gpuvp::bridge::cpu
