#include "gpu_bridge/cpu/counting/cache_walk.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "gpu_bridge/cpu/counting/footprint.h"

namespace gpuvp::bridge::cpu::counting {
namespace {

using Kind = MemoryInstruction::Kind;

// The back end does not know the card, so this is the SM of an H100.
constexpr u64 warps_per_sm = 64, most_blocks_per_sm = 32;
constexpr u64 l1_and_shared_bytes = 240 << 10, least_l1_bytes = 24 << 10;

/// Each KiB of addresses is spread over two slices of the L2 cache, and a slice does one atomic at a time.
u64 slice_of(u64 line) { return line / 8 * 2 + line % 2; }
/// Its floating-point adder takes longer, but only additions to the same place wait for each other.
constexpr double turns_per_floating_addition = 2.4;

/// What is known of each line that the traces use.
class LineTable {
 public:
  struct Line {
    u64 number = 0;
    u64 allocations_at_last_use = 0;  ///< it is in the cache until that many more lines have come in as fit
    u32 fill_round = 0;
    u16 filling_warp = 0;
    u8 present = 0, arriving = 0;  ///< a bit for each sector
    Footprint::Marks marks;
  };

  explicit LineTable(std::size_t most_lines) : slots_(std::bit_ceil(2 * most_lines + 1)) {}

  Line& operator[](u64 number) {
    for (std::size_t slot = number * 0x9E37'79B9'7F4A'7C15 >> 32;; ++slot) {
      u32& index = slots_[slot & (slots_.size() - 1)];
      if (index == 0) {
        lines_.push_back({number});
        index = lines_.size();
      }
      if (lines_[index - 1].number == number) return lines_[index - 1];
    }
  }

 private:
  std::vector<u32> slots_;  ///< 0 if free, else one more than an index into `lines_`
  std::vector<Line> lines_;
};

class AtomicQueues {
 public:
  void add(u64 number, u64 block, double turns) {
    Queue& queue = queues_.try_emplace(number, Queue{block}).first->second;
    queue.is_shared |= queue.first_block != block;
    queue.turns += turns;
  }

  /// A queue that only one block of the sample uses is taken to be that block's own, and so is not scaled up.
  double longest(double block_scale) const {
    double turns = 0;
    for (const auto& [number, queue] : queues_)
      turns = std::max(turns, queue.turns / (queue.is_shared ? 1 : block_scale));
    return turns;
  }

 private:
  struct Queue {
    u64 first_block = 0;
    bool is_shared = false;
    double turns = 0;
  };

  std::unordered_map<u64, Queue> queues_;
};

class CacheWalk {
 public:
  CacheWalk(const WatchedLaunch& launch, const Watcher& watcher)
      : instructions_(launch.costs.memory_instructions),
        traces_(watcher.traces),
        blocks_(launch.launch.grid.volume()),
        block_scale_(static_cast<double>(blocks_) / static_cast<double>(traces_.size())),
        outcomes_(instructions_.size()),
        lines_(count_requests()),
        footprint_(watcher.reaches, block_scale_) {
    for (std::size_t index = 0; index < outcomes_.size(); ++index)
      weights_.push_back(launch.executions[index] / std::max(1.0, static_cast<double>(outcomes_[index].requests)));
    const u64 shared = launch.costs.static_shared + launch.launch.dynamic_shared.count;
    resident_ =
        std::min({most_blocks_per_sm, warps_per_sm / traces_.front().warps.size(), Sample(blocks_).blocks_per_sm(),
                  std::max<u64>(1, l1_and_shared_bytes / std::max<u64>(1, shared))});
    cache_lines_ =
        (l1_and_shared_bytes - std::min(resident_ * shared, l1_and_shared_bytes - least_l1_bytes)) / line_size;
  }

  std::vector<CacheOutcome> run(KernelCounters& counters) {
    const u64 blocks_per_sm = Sample(blocks_).blocks_per_sm();
    for (u64 first = 0; first < traces_.size(); first += blocks_per_sm) {
      allocations_ += cache_lines_;  // another SM, whose cache is empty
      const auto blocks = traces_.subspan(first, std::min(blocks_per_sm, traces_.size() - first));
      for (u64 done = 0; done < blocks.size(); done += resident_) {
        const u64 wave = std::min(resident_, blocks.size() - done);
        const double part_of_block = 1 / static_cast<double>(blocks.size());
        run_wave(blocks.subspan(done, wave), static_cast<double>(done) * part_of_block,
                 static_cast<double>(wave) * part_of_block);
      }
    }
    footprint_.report(counters);
    counters.busiest_atomic_turns =
        std::llround(std::max(slices_.longest(block_scale_), adders_.longest(block_scale_)));
    return std::move(outcomes_);
  }

 private:
  struct Cursor {
    u64 block;
    u16 warp;  ///< in the wave
    std::span<const LineUse> rest;
  };

  /// Returns the number of line uses.
  std::size_t count_requests() {
    std::size_t uses = 0;
    for (const BlockTrace& trace : traces_) {
      for (const std::vector<LineUse>& warp : trace.warps) {
        uses += warp.size();
        for (const LineUse& use : warp) outcomes_[use.instruction].requests += use.ends_request ? 1 : 0;
      }
    }
    return uses;
  }

  /// The wave takes `length` of the run, from `start` on.
  void run_wave(std::span<const BlockTrace> blocks, double start, double length) {
    std::vector<Cursor> cursors;
    double uses = 0, done = 0;
    for (const BlockTrace& trace : blocks) {
      for (const std::vector<LineUse>& warp : trace.warps) {
        cursors.push_back({trace.block, static_cast<u16>(cursors.size()), warp});
        uses += static_cast<double>(warp.size());
      }
    }
    for (round_ += 2; done < uses; ++round_) {
      std::erase_if(cursors, [](const Cursor& cursor) { return cursor.rest.empty(); });
      progress_ = start + length * done / uses;
      for (Cursor& cursor : cursors) done += static_cast<double>(run_request(cursor));
    }
  }

  /// Returns the number of its lines.
  std::size_t run_request(Cursor& cursor) {
    const auto uses =
        cursor.rest.first(std::ranges::find(cursor.rest, true, &LineUse::ends_request) - cursor.rest.begin() + 1);
    cursor.rest = cursor.rest.subspan(uses.size());
    const u32 instruction = uses.front().instruction;
    const Kind kind = instructions_[instruction].kind;
    CacheOutcome& outcome = outcomes_[instruction];
    bool is_slow = false;
    for (const LineUse& use : uses) {
      LineTable::Line& line = lines_[use.line];
      const u32 missed =
          kind == Kind::load || kind == Kind::store ? look_up(line, use.sectors, kind, cursor.warp) : use.sectors;
      is_slow |= missed != 0 || ((line.arriving & use.sectors) != 0 && line.filling_warp != cursor.warp);
      ++outcome.lines;
      outcome.sectors += sector_count(use.sectors);
      if (missed == 0) continue;
      ++outcome.missed_lines;
      outcome.missed_sectors += sector_count(missed);
      footprint_.add(use, kind, line.marks, progress_, weights_[instruction]);
      if (use.atomic_turns > 0) slices_.add(slice_of(use.line), cursor.block, use.atomic_turns * weights_[instruction]);
      if (kind == Kind::floating_atomic)
        adders_.add(use.line, cursor.block, turns_per_floating_addition * use.most_rivals * weights_[instruction]);
    }
    outcome.slow_requests += is_slow ? 1 : 0;
    return uses.size();
  }

  /// Returns the sectors that go on to the L2 cache.
  u32 look_up(LineTable::Line& line, u8 sectors, Kind kind, u16 warp) {
    if (allocations_ - line.allocations_at_last_use >= cache_lines_) {
      line.present = 0;
      ++allocations_;
    }
    line.allocations_at_last_use = allocations_;
    const u8 missed = sectors & ~line.present;
    line.present |= sectors;
    if (kind == Kind::store) return sectors;
    if (line.fill_round != round_) line.arriving = 0;
    if (missed != 0) {
      line.arriving |= missed;
      line.fill_round = round_;
      line.filling_warp = warp;
    }
    return missed;
  }

  std::span<const MemoryInstruction> instructions_;
  std::span<const BlockTrace> traces_;
  u64 blocks_;
  double block_scale_;
  std::vector<CacheOutcome> outcomes_;
  std::vector<double> weights_;  ///< how many requests of the launch a traced one stands for
  LineTable lines_;
  Footprint footprint_;
  AtomicQueues slices_, adders_;

  u64 resident_ = 0, cache_lines_ = 0;
  u64 allocations_ = 0;
  u32 round_ = 0;  ///< each warp makes one request in a round
  double progress_ = 0;
};

}  // namespace

std::vector<CacheOutcome> walk_through_cache(const WatchedLaunch& launch, Watcher& watcher, KernelCounters& counters) {
  std::ranges::sort(watcher.traces, {}, &BlockTrace::block);
  return CacheWalk(launch, watcher).run(counters);
}

}  // namespace gpuvp::bridge::cpu::counting
