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

[[gnu::noinline]] Stretch find_stretch(Warp& warp, const Step& step, unsigned lane, Space space, u64 address, u32 size,
                                       Intent intent) {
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

/// Leaves out those of `lanes` whose addresses lie outside the site's stretch, or are misaligned.
template <class Address>
void measure_distances(const Address* addresses, const Step& step, LaneMask lanes, Site& site) {
  const auto shift = static_cast<Address>(step.immediate - site.stretch.start);
  const Address leader = addresses[first_lane(lanes)], last = site.stretch.size - step.size, low_bits = step.size - 1;
  lanes &= lanes_where<Address>([&](unsigned lane) {
    const Address offset = addresses[lane] + shift;
    return (offset <= last) & ((offset & low_bits) == 0);
  });
  site.pattern.lanes = lanes;
  GPUVP_INDEPENDENT_LANES
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    site.pattern.distances[lane] =
        static_cast<s32>(static_cast<u32>(addresses[lane] - leader) & lane_filter<u32>(lanes, lane));
  }
}

void find_extent_and_shape(Pattern& pattern, s32 size) {
  s32 lowest = 0, highest = 0;
  for (const s32 distance : pattern.distances) {
    lowest = std::min(lowest, distance);
    highest = std::max(highest, distance);
  }
  pattern.lowest = lowest;
  pattern.highest = highest;

  const auto rises_in_groups_by = [&](s32 rise) {
    for (unsigned lane = 1; lane < warp_size; ++lane) {
      if (lane % Pattern::group != 0 && pattern.distances[lane] - pattern.distances[lane - 1] != rise) return false;
    }
    return true;
  };
  pattern.shape = rises_in_groups_by(size) ? Pattern::Shape::consecutive_in_groups : Pattern::Shape::scattered;
  if (rises_in_groups_by(0)) pattern.shape = Pattern::Shape::same_in_groups;
}

void survey_site(Warp& warp, const Step& step, LaneMask lanes, Intent intent, Site& site) {
  const u64 leader = detail::address_of(warp, step, first_lane(lanes)), offset = leader - site.stretch.start;
  if (site.step != &step || offset >= site.stretch.size || offset + step.size > site.stretch.size ||
      offset % step.size != 0) {
    site.stretch = find_stretch(warp, step, first_lane(lanes), step.space, leader, step.size, intent);
    site.step = &step;
  }
  if (const Slot slot = step.operands[step.outputs]; step.has_wide_address) {
    measure_distances(warp.lanes<u64>(slot), step, lanes, site);
  } else {
    measure_distances(warp.lanes<u32>(slot), step, lanes, site);
  }
  find_extent_and_shape(site.pattern, step.size);
  site.pattern.passes = {};
  if (site.stretch.space == Space::global) site.pattern.find_spans();
}

GPUVP_AVX2 void survey_site_with_avx2(Warp& warp, const Step& step, LaneMask lanes, Intent intent, Site& site) {
  survey_site(warp, step, lanes, intent, site);
}

}  // namespace

void detail::survey(Warp& warp, const Step& step, LaneMask lanes, Intent intent, Site& site) {
  (warp.block().grid().uses_avx2() ? survey_site_with_avx2 : survey_site)(warp, step, lanes, intent, site);
}

const std::byte* locate_generic(Warp& warp, const Step& step, unsigned lane, u64 address, u32 size) {
  const Stretch stretch = find_stretch(warp, step, lane, Space::generic, address, size, Intent::read);
  if (stretch.mapping != nullptr) warp.block().batch().prepare_access(*stretch.mapping, false);
  const u64 lane_start = stretch.space == Space::local ? u64{lane} * warp.local_stride() : 0;
  return stretch.bytes + lane_start + (address - stretch.start);
}

}  // namespace gpuvp::bridge::cpu
