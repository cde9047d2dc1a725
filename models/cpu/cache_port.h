#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "models/cache/memory_system.h"
#include "models/cpu/address_space.h"
#include "models/cpu/hit_table.h"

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
  void set_clock(Frequency clock) { clock_ = clock; }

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
  void forget_pages();

  /// As `access`, for one within a line of a remembered page. Returns its bytes, or null. Uses no floating point.
  std::byte* shortcut(Access access, std::uint64_t address, std::size_t size);
  /// For the engine to use during `run`.
  HitTable& hits() { return hits_; }

 private:
  static constexpr std::size_t page_slots = 1024;

  struct Page {
    std::uint64_t number = UINT64_MAX;
    std::uint64_t physical = 0;
    std::byte* bytes = nullptr;
    bool writable = false;
  };

  Page& slot_for(std::uint64_t address);
  void count_hits();
  void enter(AddressSpace& space);
  std::uint64_t slice_length(Time time_left) const;
  CacheWay* access_line(bool write, std::uint64_t address, std::uint64_t line, std::size_t size);
  static void take_sample(SharedLine& record, const Registers& registers);

  MemorySystem& caches_;
  const unsigned core_;
  Frequency clock_;
  const unsigned line_bits_;
  CacheCounters& counters_;

  Time stalled_{};
  Time unstalled_time_{};  // the core's time at the start of the slice, less `stalled_`
  Time pace_{1};           // of an instruction in the last slice, with its stalls
  Time last_contention_ = -longest_quantum_with_caches;

  SharingLog* log_ = nullptr;
  const Registers* exact_registers_ = nullptr;  // null within a slice, where they are stale
  SharedLine* awaiting_sample_ = nullptr;

  std::shared_ptr<const void> mappings_;  // that the tables below are valid for
  std::array<Page, page_slots> pages_{};
  HitTable hits_;
};

}  // namespace gpuvp::models
