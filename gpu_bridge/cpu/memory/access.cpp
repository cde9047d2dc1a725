#include "gpu_bridge/cpu/memory/access.h"

#include <fmt/core.h>

#include "gpu_bridge/cpu/block.h"

namespace gpuvp::bridge::cpu {
namespace {

using ptx::Space;

/// One thread's access, for finding its place or saying why it has none.
struct Request {
  Warp& warp;
  const Step& step;
  unsigned lane;
  u64 address;
  u32 size;
  Intent intent;

  [[noreturn]] void fail(KernelFault::Kind kind, std::string_view place) const {
    warp.fail(step, lane, kind, fmt::format("{} at {}", describe_access(intent, size), place));
  }

  /// Checks that the access lies in a site that is all of its space.
  Site within(Space space, u64 start, std::span<std::byte> bytes, std::string_view name) const {
    const auto offset = static_cast<s32>(address - start);
    if (address - start > bytes.size() || address - start + size > bytes.size()) {
      fail(KernelFault::Kind::illegal_address,
           fmt::format("offset {} of {}, which has {}", offset, name, to_text(Bytes{bytes.size()})));
    }
    if (offset % size != 0) {
      fail(KernelFault::Kind::misaligned_address,
           fmt::format("offset {} of {}, which is not a multiple of {}", offset, name, size));
    }
    return {.start = start, .size = static_cast<u32>(bytes.size()), .bytes = bytes.data(), .space = space};
  }

  Site in_shared(u64 start) const {
    if (warp.block().shared_memory().empty()) {
      fail(KernelFault::Kind::illegal_address,
           fmt::format("offset {} of its block's shared memory, but it has none: an extern __shared__ array gets its "
                       "bytes from the third value in <<<...>>>",
                       static_cast<s32>(address - start)));
    }
    return within(Space::shared, start, warp.block().shared_memory(), "its block's shared memory");
  }

  Site in_local(u64 start) const {
    return within(Space::local, start, {warp.local_memory(), warp.frame().local_end}, "its local memory");
  }

  Site in_parameters() const {
    if (intent != Intent::read) {
      fail(KernelFault::Kind::illegal_address, "a parameter of the kernel, which is read-only");
    }
    auto& arguments = const_cast<std::vector<std::byte>&>(warp.block().grid().launch.arguments);
    return within(Space::constant, parameter_window, arguments, "the kernel's parameters");
  }

  Site in_global() const {
    Grid& grid = warp.block().grid();
    Mapping* mapping = grid.memory.find(address, size);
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
    // Unless it is one of them, an access must not overtake the updates that were put off.
    if (intent != Intent::update) warp.block().batch().catch_up_on(*mapping);
    const u64 skipped = round_down(address - mapping->start, Site::largest_size);
    return {.start = mapping->start + skipped,
            .size = static_cast<u32>(std::min(mapping->memory.size() - skipped, Site::largest_size)),
            .bytes = mapping->memory.data() + skipped,
            .mapping = mapping,
            .space = mapping->is_constant ? Space::constant : Space::global};
  }
};

[[gnu::noinline]] Site find_site(Warp& warp, const Step& step, unsigned lane, Space space, u64 address, u32 size,
                                 Intent intent) {
  const Request request{warp, step, lane, address, size, intent};
  if (space == Space::shared) return request.in_shared(0);
  if (space == Space::local || space == Space::parameter) return request.in_local(0);
  if (space != Space::generic) return request.in_global();
  // An index a little below zero leaves its window, but was meant for it.
  switch (window_of(address + Site::largest_size)) {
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

[[gnu::noinline]] void show_to_observers(Warp& warp, const Step& step, Intent intent, const Accesses& accesses) {
  Block& block = warp.block();
  const Site& site = *accesses.site;
  if (block.tally().is_watching(warp.number()) && step.space != Space::parameter) {
    Lanes<u64> addresses;
    for (unsigned lane = 0; lane < warp_size; ++lane) addresses[lane] = site.start + accesses.offsets[lane];
    block.tally().watch(warp.number(),
                        {step.source, site.space, accesses.lanes, step.size, site.mapping, addresses.data()});
  }
  if (Checker* checker = block.checker()) checker->check(warp, step, intent, accesses);
  if (WaitProbe* probe = block.probe(); probe != nullptr && !probe->note_access(intent, step.size, accesses)) {
    block.end_probe();
  }
}

/// Finds the offsets of all lanes from that of `leader`, and returns those that lie well in the site.
template <IndexKind kind>
LaneMask measure_offsets(const Warp& warp, const Step& step, unsigned leader, u32 offset, Accesses& accesses) {
  using Index = std::conditional_t<kind == IndexKind::double_word, u64, u32>;
  const Index* index = warp.lanes<Index>(step.index());
  const Index first = index[leader];
  const u32 shift = step.index_shift, last = accesses.site->size - step.size, low_bits = step.size - 1;
  // Only for an index that agrees with the leader's in these bits do 32 bits hold the distance.
  const Index far_bits = kind == IndexKind::wrapping_word ? 0 : ~static_cast<Index>((Site::largest_size >> shift) - 1);
  Lanes<u32> flaws;
  GPUVP_INDEPENDENT_LANES
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    const u32 own = offset + (static_cast<u32>(index[lane] - first) << shift);
    const u64 far = (index[lane] ^ first) & far_bits;
    accesses.offsets[lane] = own;
    flaws[lane] = static_cast<u32>(far | far >> 32) | (own & low_bits) | (std::min(own, last) ^ own);
  }
  return lanes_where([&](unsigned lane) { return flaws[lane] == 0; });
}

template <IndexKind kind>
void locate_by(Warp& warp, const Step& step, LaneMask lanes, Intent intent, Accesses& accesses) {
  Site& site = warp.site(step);
  if (site.space == Space::local) {
    site.bytes = warp.local_memory();
    site.size = warp.frame().local_end;
  }
  const unsigned leader = first_lane(lanes);
  const u64 address = address_of<kind>(warp, step, address_base(warp, step), leader);
  if (const u64 offset = address - site.start;
      offset >= site.size || offset + step.size > site.size || (offset & (step.size - 1)) != 0) [[unlikely]] {
    site = find_site(warp, step, leader, step.space, address, step.size, intent);
    const bool is_plain = site.space != Space::local && !(step.is_ordered && site.space == Space::global);
    site.plain_size = is_plain ? site.size : 0;
  }
  if (step.is_ordered && site.space == Space::global) warp.block().batch().take_turn();

  const auto offset = static_cast<u32>(address - site.start);
  accesses.site = &site;
  if (std::has_single_bit(lanes)) {
    accesses.offsets.fill(offset);
    accesses.lanes = lanes;
  } else {
    accesses.lanes = lanes & measure_offsets<kind>(warp, step, leader, offset, accesses);
  }
  if (warp.is_observed()) [[unlikely]] {
    show_to_observers(warp, step, intent, accesses);
  }
  if (const u32 stride = warp.local_stride(); site.space == Space::local) {
    for (unsigned lane = 0; lane < warp_size; ++lane) accesses.offsets[lane] += lane * stride;
  }
}

template <IndexKind kind>
GPUVP_AVX2 void locate_with_avx2(Warp& warp, const Step& step, LaneMask lanes, Intent intent, Accesses& accesses) {
  locate_by<kind>(warp, step, lanes, intent, accesses);
}

template <IndexKind kind>
constexpr std::array locators_for = {locate_by<kind>, locate_with_avx2<kind>};

}  // namespace

void locate(Warp& warp, const Step& step, LaneMask lanes, Intent intent, Accesses& accesses) {
  using enum IndexKind;
  static constexpr std::array locators = {locators_for<wrapping_word>, locators_for<signed_word>,
                                          locators_for<unsigned_word>, locators_for<double_word>};
  locators[static_cast<u8>(step.index_kind)][warp.block().grid().uses_avx2()](warp, step, lanes, intent, accesses);
}

const std::byte* locate_generic(Warp& warp, const Step& step, unsigned lane, u64 address, u32 size) {
  const Site site = find_site(warp, step, lane, Space::generic, address, size, Intent::read);
  const u64 lane_start = site.space == Space::local ? u64{lane} * warp.local_stride() : 0;
  return site.bytes + lane_start + (address - site.start);
}

std::string describe_access(Intent intent, u32 size) {
  constexpr std::array verbs = {"read", "wrote", "atomically updated"};
  return fmt::format("{} {} byte{}", verbs[static_cast<u8>(intent)], size, size == 1 ? "" : "s");
}

}  // namespace gpuvp::bridge::cpu
