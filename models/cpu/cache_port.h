#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "models/cache/memory_system.h"
#include "models/cpu/address_space.h"

namespace gpuvp::models {

/// One core's way into the caches. It times each load and store, and decides how far the core may run ahead.
class CachePort {
 public:
  /// The times within which a run takes place.
  struct Horizon {
    Time now{};
    Time end{};
    Time others_due{};  ///< when anything else next happens. After using a contended line, the core stops there
  };

  CachePort(MemorySystem& caches, unsigned core, Frequency clock);

  /// Runs `engine` in short slices, since it counts only instructions and the time also depends on the stalls.
  EngineStop run(InstructionEngine& engine, Registers& registers, CoreServices& core, AddressSpace& space,
                 Horizon horizon);
  /// What the accesses have cost since `clear_stall`.
  Time stalled() const { return stalled_; }
  void clear_stall() { stalled_ = {}; }

  /// Times an access within one region. If false, it must be refused, and `run` will make it again.
  bool access(Access access, std::uint64_t address, std::uint64_t physical, std::size_t size);
  /// Lets `shortcut` serve the page that holds `address`. The region's bytes are at `dmi_pointer`.
  void remember_page(const Region& region, std::uint64_t address, std::byte* dmi_pointer);
  void forget_pages() { pages_.fill({}); }

  /// Times the access and returns its bytes, if it lies in one line of a remembered page. Uses no floating point.
  std::byte* shortcut(Access access, std::uint64_t address, std::size_t size) {
    const Page& page = pages_[slot_of(address / page_size, pages_.size())];
    const bool write = access == Access::write;
    if ((write ? page.writable : page.readable) != address / page_size) return nullptr;
    if ((address ^ (address + size - 1)) >> line_bits_ != 0) return nullptr;

    const std::uint64_t physical = page.physical + address % page_size;
    const std::uint64_t line = physical >> line_bits_;
    CacheWay& guess = *recent_ways_[slot_of(line, recent_ways_.size())];
    if (!hit(guess, line, write) && !access_line(write, address, line, size)) return nullptr;
    return page.bytes + address % page_size;
  }

 private:
  struct Page {
    // The virtual page's number, if it may be used so.
    std::uint64_t readable = UINT64_MAX;
    std::uint64_t writable = UINT64_MAX;
    std::uint64_t physical = 0;
    std::byte* bytes = nullptr;
  };

  /// Neighbours get different slots, and so do arrays that lie a power of two apart.
  static std::size_t slot_of(std::uint64_t number, std::size_t slots) { return (number ^ number / slots) % slots; }

  /// Completes an access that changes no state and concerns no other core. False for any other.
  bool hit(CacheWay& way, std::uint64_t line, bool write) {
    if (way.line != line || way.state < (write ? LineState::modified : LineState::shared) || way.contended) return false;
    ++(write ? counters_.stores : counters_.loads);
    l1_.touch(way);
    stalled_ += hit_latency_;
    return true;
  }

  void enter(AddressSpace& space);
  std::uint64_t slice_length(Time time_left) const;
  bool access_line(bool write, std::uint64_t address, std::uint64_t line, std::size_t size);
  static void take_sample(SharedLine& record, const Registers& registers);

  MemorySystem& caches_;
  const unsigned core_;
  const Frequency clock_;
  const unsigned line_bits_;
  const Time hit_latency_;
  TagArray& l1_;
  CacheCounters& counters_;

  Time stalled_{};
  Time unstalled_time_{};  // the core's time at the start of the slice, less `stalled_`
  Time pace_{1};           // of an instruction in the last slice, with its stalls
  Time last_contention_ = -longest_quantum_with_caches;

  SharingLog* log_ = nullptr;
  const Registers* exact_registers_ = nullptr;  // null within a slice, where they are stale
  SharedLine* awaiting_sample_ = nullptr;

  std::shared_ptr<const void> mappings_;  // that `pages_` is valid for
  std::array<Page, 1024> pages_{};
  std::array<CacheWay*, 2048> recent_ways_{};  // only guesses
};

}  // namespace gpuvp::models
