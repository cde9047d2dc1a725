#include "gpu_bridge/cpu/counting/watcher.h"

#include <algorithm>
#include <cmath>

#include "gpu_bridge/cpu/memory/device_memory.h"

namespace gpuvp::bridge::cpu::counting {
namespace {

// These keep watching to a small part of a launch's time and memory.
constexpr u64 sms_of_large_card = 128;
constexpr u64 smallest_sample = 4, largest_sample = 64;  // blocks
constexpr u64 traced_lines = 1 << 17, least_traced_lines_of_warp = 256;
/// Beyond the trace, a block's first runs of an instruction are all looked at, and of later ones this part.
constexpr u32 runs_before_thinning = 64, thinning = 16;

/// Follows no period that a kernel's loops or grid could share.
u64 scrambled(u64 number) {
  const u64 product = (number + 1) * 0x9E37'79B9'7F4A'7C15;
  return (product ^ product >> 29) * 0xBF58'476D'1CE4'E5B9 >> 16;
}

}  // namespace

Sample::Sample(u64 blocks)
    : blocks_(blocks),
      blocks_per_sm_(divide_up(blocks, sms_of_large_card)),
      size_(std::min(blocks, std::clamp(blocks_per_sm_, smallest_sample, largest_sample))) {}

/// The grid is cut into equal runs, the last of which takes the rest, and each run has one block in the sample.
bool Sample::contains(u64 block) const {
  const u64 length = blocks_ / size_, run = std::min(block / length, size_ - 1);
  if (run == 0) return block == 0;
  return block == (run == size_ - 1 ? blocks_ - 1 : run * length + scrambled(run) % length);
}

Watcher::Watcher(const KernelCosts& costs, u64 warps_per_block, u64 sampled_blocks)
    : seen(costs.memory_instructions.size()),
      costs_(costs),
      warps_per_block_(warps_per_block),
      longest_trace_(std::max(least_traced_lines_of_warp, traced_lines / (warps_per_block * sampled_blocks))) {}

void Watcher::start_block(u64 number) {
  traces.push_back({number, std::vector<std::vector<LineUse>>(warps_per_block_)});
  untraced_runs_.assign(seen.size(), 0);
}

void Watcher::watch(unsigned warp, const MemoryRequest& request) {
  const auto found = costs_.index_of.find(request.instruction);
  if (found == costs_.index_of.end() || request.lanes == 0) return;
  const u32 index = found->second;
  std::vector<LineUse>& trace = traces.back().warps[warp];
  const bool is_global = request.space == ptx::Space::global, is_traced = is_global && trace.size() < longest_trace_;
  const MemoryInstruction& instruction = costs_.memory_instructions[index];
  if (instruction.is_copy && !is_global) return;
  const u64 weight = is_traced ? 1 : weight_of_next(index);
  if (weight == 0) return;

  const RequestShape shape(request, instruction);
  seen[index].requests += weight;
  shape.count(seen[index].counters, weight);
  if (is_global) note_reach(request, shape, instruction.kind, weight);
  if (!is_traced) return;
  for (const LineUse& use : shape.lines()) trace.emplace_back(use).instruction = index;
}

u64 Watcher::weight_of_next(u32 instruction) {
  const u32 run = untraced_runs_[instruction]++;
  if (run < runs_before_thinning) return 1;
  return scrambled(run) % thinning == 0 ? thinning : 0;
}

void Watcher::note_reach(const MemoryRequest& request, const RequestShape& shape, MemoryInstruction::Kind kind,
                         u64 weight) {
  Reach& reach = reaches[request.mapping->start / line_size];
  const Extent extent = {shape.lines().front().line, shape.lines().back().line};
  if (kind != MemoryInstruction::Kind::store) reach.read.include(extent);
  if (kind < MemoryInstruction::Kind::store) return;
  reach.written.include(extent);
  reach.written_bytes += weight * shape.different_bytes();
}

void Watcher::absorb(Watcher& other) {
  for (std::size_t index = 0; index < seen.size(); ++index) {
    seen[index].requests += other.seen[index].requests;
    add_counters(seen[index].counters, other.seen[index].counters, 1);
  }
  std::ranges::move(other.traces, std::back_inserter(traces));
  for (const auto& [start, theirs] : other.reaches) {
    Reach& reach = reaches[start];
    reach.read.include(theirs.read);
    reach.written.include(theirs.written);
    reach.written_bytes += theirs.written_bytes;
  }
}

void add_counters(KernelCounters& total, const KernelCounters& part, double times) {
  std::array<u64, sizeof(KernelCounters) / sizeof(u64)> amounts{};
  auto* amount = amounts.begin();
  KernelCounters::for_each(part, [&](const char*, u64 counter) { *amount++ = counter; });
  amount = amounts.begin();
  KernelCounters::for_each(
      total, [&](const char*, u64& counter) { counter += std::llround(static_cast<double>(*amount++) * times); });
}

}  // namespace gpuvp::bridge::cpu::counting
