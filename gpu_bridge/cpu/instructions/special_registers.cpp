#include "gpu_bridge/cpu/block.h"
#include "gpu_bridge/cpu/instructions/lanewise.h"
#include "gpu_bridge/cpu/instructions/table.h"

namespace gpuvp::bridge::cpu {
namespace {

constexpr u64 cycles_per_memory_wait = 400;
/// Reading a clock takes this long, so that a loop which waits for it gets on.
constexpr u64 cycles_to_read_clock = 40;

template <auto value_of>
void read_register(Warp& warp, const Step& step) {
  using Word = decltype(value_of(warp, 0));
  set_lanes(warp.lanes<Word>(step.operands[0]), warp.active(), [&](unsigned lane) { return value_of(warp, lane); });
}

/// For a register that is the same in all lanes.
template <auto value_of>
void read_uniform_register(Warp& warp, const Step& step) {
  const auto value = value_of(warp);
  set_lanes(warp.lanes<decltype(value_of(warp))>(step.operands[0]), warp.active(), [&](unsigned) { return value; });
}

template <auto value_of>
constexpr Operation by_lane = {fast_handler<read_register<value_of>>};

template <auto value_of>
constexpr Operation uniform = {fast_handler<read_uniform_register<value_of>>,
                               sizeof(value_of(std::declval<Warp&>())) == 8 ? Width::double_word : Width::word};

template <unsigned axis>
u32 thread_index(Warp& warp, unsigned lane) {
  return warp.thread_index(axis)[lane];
}

template <u32 Dim3::*axis>
u32 block_size(Warp& warp) {
  return warp.block().grid().launch.block.*axis;
}

template <u32 Dim3::*axis>
u32 block_index(Warp& warp) {
  return warp.block().index().*axis;
}

template <u32 Dim3::*axis>
u32 grid_size(Warp& warp) {
  return warp.block().grid().launch.grid.*axis;
}

u32 lane_number(Warp& /*warp*/, unsigned lane) { return lane; }

template <class Compare>
u32 lanes_compared(Warp& /*warp*/, unsigned lane) {
  const LaneMask own = lane_bits<u32>[lane], lower = own - 1, higher = ~(lower | own);
  return (Compare()(0, 1) ? lower : 0) | (Compare()(0, 0) ? own : 0) | (Compare()(1, 0) ? higher : 0);
}

template <u32 value>
u32 fixed(Warp& /*warp*/) {
  return value;
}

u32 warp_number(Warp& warp) { return warp.number(); }
u32 dynamic_shared_size(Warp& warp) { return static_cast<u32>(warp.block().grid().launch.dynamic_shared.count); }
u32 total_shared_size(Warp& warp) { return static_cast<u32>(warp.block().shared_memory().size()); }

/// Counts along the warp's critical path, from the start of its block.
u64 cycles(Warp& warp) {
  warp.clock().cycles += cycles_to_read_clock;
  return warp.clock().cycles + warp.clock().memory_waits * cycles_per_memory_wait;
}
u32 low_cycles(Warp& warp) { return static_cast<u32>(cycles(warp)); }
u32 high_cycles(Warp& warp) { return static_cast<u32>(cycles(warp) >> 32); }
u64 nanoseconds(Warp& warp) { return cycles(warp) / cycles_per_nanosecond; }

constexpr std::pair<std::string_view, Operation> special_registers[] = {
    {"%tid.x", by_lane<thread_index<0>>},
    {"%tid.y", by_lane<thread_index<1>>},
    {"%tid.z", by_lane<thread_index<2>>},
    {"%ntid.x", uniform<block_size<&Dim3::x>>},
    {"%ntid.y", uniform<block_size<&Dim3::y>>},
    {"%ntid.z", uniform<block_size<&Dim3::z>>},
    {"%ctaid.x", uniform<block_index<&Dim3::x>>},
    {"%ctaid.y", uniform<block_index<&Dim3::y>>},
    {"%ctaid.z", uniform<block_index<&Dim3::z>>},
    {"%nctaid.x", uniform<grid_size<&Dim3::x>>},
    {"%nctaid.y", uniform<grid_size<&Dim3::y>>},
    {"%nctaid.z", uniform<grid_size<&Dim3::z>>},
    {"%laneid", by_lane<lane_number>},
    {"%lanemask_eq", by_lane<lanes_compared<std::equal_to<>>>},
    {"%lanemask_lt", by_lane<lanes_compared<std::less<>>>},
    {"%lanemask_le", by_lane<lanes_compared<std::less_equal<>>>},
    {"%lanemask_gt", by_lane<lanes_compared<std::greater<>>>},
    {"%lanemask_ge", by_lane<lanes_compared<std::greater_equal<>>>},
    {"WARP_SZ", uniform<fixed<warp_size>>},
    {"%warpid", uniform<warp_number>},
    {"%nwarpid", uniform<fixed<64>>},
    // Blocks take effect one after another, as on a single SM.
    {"%smid", uniform<fixed<0>>},
    {"%nsmid", uniform<fixed<1>>},
    {"%gridid", uniform<fixed<1>>},
    // Cooperative groups find a grid's workspace here, and none means that the launch is not cooperative.
    {"%envreg1", uniform<fixed<0>>},
    {"%envreg2", uniform<fixed<0>>},
    {"%dynamic_smem_size", uniform<dynamic_shared_size>},
    {"%total_smem_size", uniform<total_shared_size>},
    {"%clock", uniform<low_cycles>},
    {"%clock_hi", uniform<high_cycles>},
    {"%clock64", uniform<cycles>},
    {"%globaltimer", uniform<nanoseconds>},
};

}  // namespace

std::optional<Value> read_special_register(Decoder& decoder, std::string_view name) {
  for (const auto& [register_name, operation] : special_registers) {
    if (name == register_name) return decoder.apply(operation, {});
  }
  return std::nullopt;
}

}  // namespace gpuvp::bridge::cpu
