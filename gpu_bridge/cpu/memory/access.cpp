#include "gpu_bridge/cpu/memory/access.h"

#include <fmt/core.h>

namespace gpuvp::bridge::cpu {
namespace {

using ptx::Space;

constexpr u64 largest_stretch = 1 << 30;

/// One thread's access, for finding its place or saying why it has none.
struct Request {
  Warp& warp;
  const Step& step;
  unsigned lane;
  u64 address;
  u32 size;
  Intent intent;

  [[noreturn]] void fail(KernelFault::Kind kind, std::string_view place) const {
    constexpr std::array verbs = {"read", "wrote", "atomically updated"};
    warp.fail(step, lane, kind,
              fmt::format("{} {} byte{} at {}", verbs[static_cast<u8>(intent)], size, size == 1 ? "" : "s", place));
  }

  /// Checks that the access lies in a stretch that is all of its space.
  Stretch within(const Stretch& stretch, std::string_view name) const {
    const auto offset = static_cast<s32>(address - stretch.start);
    if (address - stretch.start > stretch.size || address - stretch.start + size > stretch.size) {
      fail(KernelFault::Kind::illegal_address,
           fmt::format("offset {} of {}, which has {}", offset, name, to_text(Bytes{stretch.size})));
    }
    if (offset % size != 0) {
      fail(KernelFault::Kind::misaligned_address,
           fmt::format("offset {} of {}, which is not a multiple of {}", offset, name, size));
    }
    return stretch;
  }

  Stretch in_shared(u64 start) const {
    const std::span<std::byte> shared = warp.block().shared_memory();
    return within({start, static_cast<u32>(shared.size()), Space::shared, shared.data()}, "its block's shared memory");
  }

  Stretch in_local(u64 start) const {
    return within({start, warp.frame().local_end, Space::local, warp.local_memory()}, "its local memory");
  }

  Stretch in_parameters() const {
    if (intent != Intent::read)
      fail(KernelFault::Kind::illegal_address, "a parameter of the kernel, which is read-only");
    const std::vector<std::byte>& arguments = warp.block().grid().launch.arguments;
    auto* bytes = const_cast<std::byte*>(arguments.data());
    return within({parameter_window, static_cast<u32>(arguments.size()), Space::constant, bytes},
                  "the kernel's parameters");
  }

  Stretch in_global() const {
    Grid& grid = warp.block().grid();
    const Mapping* mapping = grid.memory.find(address, size);
    if (mapping == nullptr) {
      fail(KernelFault::Kind::illegal_address, fmt::format("{:#x}, {}", address, grid.memory.describe_stray(address)));
    }
    if (address % size != 0) {
      fail(KernelFault::Kind::misaligned_address, fmt::format("{:#x}, which is not a multiple of {}", address, size));
    }
    if (mapping->is_constant && intent != Intent::read) {
      fail(KernelFault::Kind::illegal_address,
           fmt::format("{:#x}, in {}, which is constant", address, mapping->variable));
    }
    const u64 skipped = round_down(address - mapping->start, largest_stretch);
    return {.start = mapping->start + skipped,
            .size = static_cast<u32>(std::min(mapping->memory.size() - skipped, largest_stretch)),
            .space = mapping->is_constant ? Space::constant : Space::global,
            .bytes = mapping->memory.data() + skipped,

            .mapping = mapping,
            .marks = warp.block().marks_of(*mapping) + skipped / line_size};
  }
};

Stretch find_stretch(Warp& warp, const Step& step, unsigned lane, Space space, u64 address, u32 size, Intent intent) {
  const Request request{warp, step, lane, address, size, intent};
  if (space == Space::shared) return request.in_shared(0);
  if (space == Space::local || space == Space::parameter) return request.in_local(0);
  if (space != Space::generic) return request.in_global();
  // An index a little below zero leaves its window, but was meant for it.
  switch (window_of(address + largest_stretch)) {
    case shared_window:
      return request.in_shared(shared_window);
    case local_window:
      return request.in_local(local_window);
    case parameter_window:
      return request.in_parameters();
    default:
      return request.in_global();
  }
}

}  // namespace

void detail::survey(Warp& warp, const Step& step, LaneMask lanes, Intent intent, Site& site) {
  const u64 leader = address_of(warp, step, first_lane(lanes));
  const auto is_inside = [&stretch = site.stretch, size = step.size](u64 address) {
    const u64 offset = address - stretch.start;
    return offset < stretch.size && offset + size <= stretch.size && (offset & (size - 1)) == 0;
  };
  if (site.step != &step || !is_inside(leader)) {
    site.stretch = find_stretch(warp, step, first_lane(lanes), step.space, leader, step.size, intent);
    site.step = &step;
  }
  site.pattern.distances = {};
  for (const unsigned lane : LanesOf{lanes}) {
    if (const u64 address = address_of(warp, step, lane); is_inside(address)) {
      site.pattern.distances[lane] = static_cast<s32>(address - leader);
    } else {
      lanes &= ~lane_bit(lane);
    }
  }
  site.pattern.lanes = lanes;
  site.pattern.analyze(step.size);
}

const std::byte* locate_generic(Warp& warp, const Step& step, unsigned lane, u64 address, u32 size) {
  const Stretch stretch = find_stretch(warp, step, lane, Space::generic, address, size, Intent::read);
  if (stretch.mapping != nullptr) warp.block().batch().prepare_access(*stretch.mapping, false);
  const u64 lane_start = stretch.space == Space::local ? u64{lane} * warp.local_stride() : 0;
  return stretch.bytes + lane_start + (address - stretch.start);
}

}  // namespace gpuvp::bridge::cpu
