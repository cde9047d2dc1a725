#include "gpu_bridge/cpu/checks/checker.h"

#include <fmt/core.h>

#include <algorithm>

#include "gpu_bridge/cpu/block.h"
#include "gpu_bridge/cpu/memory/access.h"

namespace gpuvp::bridge::cpu {
namespace {

using ptx::Space;

/// A structure's padding lies at most this far from one of its members.
constexpr u64 padding_reach = 15;

u32 smallest_shared_access(const Kernel& kernel) {
  u32 smallest = 4;
  for (const Function& function : kernel.functions) {
    for (const Segment& segment : function.segments) {
      for (const Step& step : segment.steps) {
        if (!step.is_access() || (step.space != Space::shared && step.space != Space::generic)) continue;
        smallest = std::min<u32>(smallest, step.size);
      }
    }
  }
  return smallest;
}

bool depends_on_old_value(const Step& step, Intent intent) {
  if (intent != Intent::update) return intent == Intent::read;
  return step.outputs > 0 || step.source->opcode.find(".exch") == std::string_view::npos;
}

/// Whether one of the elements that `step` reads at `offset` was never written, and is not just copied as padding.
/// `has_any(offset, count)` says whether any byte of a range was written.
template <class HasAny>
bool reads_unwritten(const Step& step, Intent intent, u64 offset, HasAny has_any) {
  const u32 elements = std::max<u32>(step.outputs, 1), size = step.size / elements;
  for (u32 element = 0; element < elements; ++element, offset += size) {
    if (has_any(offset, size)) continue;
    if (intent == Intent::update || (step.computed_outputs >> element & 1) != 0) return true;
    const u64 before = std::min(offset, padding_reach);
    if (!has_any(offset - before, before + size + padding_reach)) return true;
  }
  return false;
}

/// `count` of the bytes that a lane stores, from the one numbered `first`.
u32 stored_bytes(const Warp& warp, const Step& step, unsigned lane, u32 first, u32 count) {
  const u32 element_size = step.size / static_cast<u32>(step.values().size());
  u32 bytes = 0;
  for (u32 index = first; index < first + count; ++index) {
    const Slot slot = step.values()[index / element_size];
    const u64 element = element_size == 8 ? warp.lanes<u64>(slot)[lane] : warp.lanes<u32>(slot)[lane];
    bytes = bytes << 8 | static_cast<u8>(element >> 8 * (index % element_size));
  }
  return bytes;
}

}  // namespace

Checker::Checker(Block& block)
    : block_(block),
      checks_(block.grid().launch.checks),
      order_(static_cast<unsigned>(divide_up(block.grid().launch.block.volume(), warp_size))),
      cell_size_(smallest_shared_access(block.grid().kernel)),
      cells_(divide_up(block.shared_memory().size(), cell_size_)) {}

void Checker::start_block() {
  order_.meet_all();
  block_start_ = order_.now();
}

void Checker::end_phase() {
  order_.meet_all();
  if (!unwritten_read_) return;
  block_.fail(unwritten_read_->thread, KernelFault::Kind::failed_check, unwritten_read_->what,
              unwritten_read_->source_line);
}

void Checker::check(Warp& warp, const Step& step, Intent intent, const Accesses& accesses) {
  if (step.is_ordered && intent != Intent::write) order_.acquire(warp.number());
  if (accesses.site->space == Space::shared) check_shared(warp, step, intent, accesses);
  if (accesses.site->mapping != nullptr && checks_.uninitialized) check_global(warp, step, intent, accesses);
  if (intent == Intent::update || (step.is_ordered && intent == Intent::write)) order_.release(warp.number());
}

void Checker::check_global(Warp& warp, const Step& step, Intent intent, const Accesses& accesses) const {
  Mapping& mapping = *accesses.site->mapping;
  if (mapping.written.has_all()) return;
  const auto has_any = [&](u64 offset, u64 count) { return mapping.written.has_any(offset, count); };
  const bool reads = depends_on_old_value(step, intent);
  for (const unsigned lane : LanesOf{accesses.lanes}) {
    const u64 offset = accesses.site->start - mapping.start + accesses.offsets[lane];
    if (reads && reads_unwritten(step, intent, offset, has_any)) {
      warp.fail(step, lane, KernelFault::Kind::failed_check,
                fmt::format("{} of uninitialized memory at {:#x}, offset {} of {}: no copy, memset or kernel wrote it",
                            describe_access(intent, step.size), mapping.start + offset, offset, name_of(mapping)));
    }
    if (intent != Intent::read) mapping.written.add(offset, step.size);
  }
}

void Checker::check_shared(Warp& warp, const Step& step, Intent intent, const Accesses& accesses) {
  Visit visit = {order_.now(), &step, warp.frame().function, 0, intent, step.is_ordered || intent == Intent::update};
  const bool needs_written = checks_.uninitialized && depends_on_old_value(step, intent);
  for (const unsigned lane : LanesOf{accesses.lanes}) {
    visit.thread = warp.number() * warp_size + lane;
    const u32 offset = accesses.offsets[lane];
    if (needs_written && !unwritten_read_) check_written(warp, visit, offset);
    for (u32 done = 0; done < step.size; done += cell_size_) {
      if (intent == Intent::read) {
        note_read(warp, visit, offset + done);
      } else {
        note_write(warp, visit, offset + done, stored_bytes(warp, step, lane, done, cell_size_));
      }
    }
  }
}

void Checker::check_written(Warp& warp, const Visit& visit, u32 offset) {
  // Cooperative groups count on the zeros in their own part.
  if (block_.grid().kernel.uses_reserved_shared && offset + reserved_shared >= block_.shared_memory().size()) return;
  const auto has_any = [&](u64 first, u64 count) {
    const u64 end = std::min<u64>(divide_up(first + count, cell_size_), cells_.size());
    for (u64 cell = first / cell_size_; cell < end; ++cell) {
      if (cells_[cell].write.moment >= block_start_) return true;
    }
    return false;
  };
  if (!reads_unwritten(*visit.step, visit.intent, offset, has_any)) return;
  unwritten_read_ = {warp.thread(visit.thread % warp_size),
                     fmt::format("{} of uninitialized shared memory at offset {}: no thread of its block wrote it",
                                 describe_access(visit.intent, visit.step->size), offset),
                     warp.frame().source_line(*visit.step->source)};
}

void Checker::note_read(Warp& warp, const Visit& visit, u32 offset) {
  if (!checks_.races) return;
  Cell& cell = cells_[offset / cell_size_];
  refuse_race(warp, cell.write, visit, offset);
  // A writer can be ordered after one reader, or one warp of them, but then the other shows.
  auto& [last, other] = cell.reads;
  const bool is_new_warp = last.thread / warp_size != visit.thread / warp_size;
  const bool is_other_spare =
      other.thread / warp_size == visit.thread / warp_size || order_.precedes(other.thread, other.moment, visit.thread);
  if (is_new_warp || (last.thread != visit.thread && is_other_spare)) other = last;
  last = visit;
}

void Checker::note_write(Warp& warp, const Visit& visit, u32 offset, u32 value) {
  Cell& cell = cells_[offset / cell_size_];
  if (checks_.races) {
    // Many threads may raise the same flag.
    const bool is_same = visit.intent == Intent::write && cell.write.intent == Intent::write && cell.value == value;
    if (!is_same) refuse_race(warp, cell.write, visit, offset);
    for (const Visit& read : cell.reads) refuse_race(warp, read, visit, offset);
    // The atomics that follow pass this one, but may still race with the store that set the counter to zero. That store
    // takes the place of an older read, against which they are held.
    Visit& kept = cell.reads.back();
    if (visit.intent == Intent::update && !cell.write.is_atomic && cell.write.moment >= kept.moment) kept = cell.write;
  }
  cell.write = visit;
  cell.value = value;
}

void Checker::refuse_race(Warp& warp, const Visit& earlier, const Visit& visit, u32 offset) const {
  if (order_.precedes(earlier.thread, earlier.moment, visit.thread) || (earlier.is_atomic && visit.is_atomic)) return;
  const bool is_same_warp = earlier.thread / warp_size == visit.thread / warp_size;
  warp.fail(*visit.step, visit.thread % warp_size, KernelFault::Kind::failed_check,
            fmt::format("{} at offset {} of shared memory, in a race with thread {}, which {} there at {} with no {} "
                        "in between",
                        describe_access(visit.intent, visit.step->size), round_down(offset, visit.step->size),
                        block_.name_of_thread(earlier.thread), describe_access(earlier.intent, earlier.step->size),
                        earlier.function->unit->source_line(*earlier.step->source),
                        is_same_warp ? "__syncwarp() or __syncthreads()" : "__syncthreads()"));
}

}  // namespace gpuvp::bridge::cpu
