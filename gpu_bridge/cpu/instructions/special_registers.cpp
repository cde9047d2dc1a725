#include "gpu_bridge/cpu/block.h"
#include "gpu_bridge/cpu/decode/function_builder.h"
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
  set_lanes(warp.lanes<Word>(step.operands[0]), warp.writable(step),
            [&](unsigned lane) { return value_of(warp, lane); });
}

/// For a register that is the same in all lanes.
template <auto value_of>
void read_uniform_register(Warp& warp, const Step& step) {
  const auto value = value_of(warp);
  set_lanes(warp.lanes<decltype(value_of(warp))>(step.operands[0]), warp.writable(step),
            [&](unsigned) { return value; });
}

template <auto value_of>
constexpr Operation by_lane = {.handler = {read_register<value_of>}, .variation = Variation::by_thread};

template <auto value_of, Variation variation = Variation::none>
constexpr Operation uniform = {
    .handler = fast_handler<read_uniform_register<value_of>>,
    .result = sizeof(value_of(std::declval<Warp&>())) == 8 ? Width::double_word : Width::word,
    .variation = variation};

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

/// Half the address at which cooperative groups keep a grid's barrier. Null says that the launch is not cooperative.
template <unsigned shift>
u32 grid_workspace(Warp& warp) {
  return warp.block().grid().launch.cooperative ? static_cast<u32>(DeviceMemory::workspace_start >> shift) : 0;
}

u32 warp_number(Warp& warp) { return warp.number(); }
u32 dynamic_shared_size(Warp& warp) { return static_cast<u32>(warp.block().grid().launch.dynamic_shared.count); }
u32 total_shared_size(Warp& warp) {
  return static_cast<u32>(warp.block().grid().kernel.static_shared) + dynamic_shared_size(warp);
}
u32 reserved_shared_start(Warp& warp) {
  return static_cast<u32>(warp.block().shared_memory().size() - reserved_shared);
}

/// Counts along the warp's critical path, from the start of its block.
u64 cycles(Warp& warp) {
  warp.block().end_probe();
  warp.clock().cycles += cycles_to_read_clock;
  return warp.clock().cycles + warp.clock().memory_waits * cycles_per_memory_wait / PathLength::parts_of_wait;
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
    {"%ctaid.x", uniform<block_index<&Dim3::x>, Variation::by_block>},
    {"%ctaid.y", uniform<block_index<&Dim3::y>, Variation::by_block>},
    {"%ctaid.z", uniform<block_index<&Dim3::z>, Variation::by_block>},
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
    {"%warpid", uniform<warp_number, Variation::by_thread>},
    {"%nwarpid", uniform<fixed<64>>},
    // Blocks take effect one after another, as on a single SM.
    {"%smid", uniform<fixed<0>>},
    {"%nsmid", uniform<fixed<1>>},
    {"%gridid", uniform<fixed<1>>},
    {"%envreg1", uniform<grid_workspace<32>>},
    {"%envreg2", uniform<grid_workspace<0>>},
    {"%dynamic_smem_size", uniform<dynamic_shared_size>},
    {"%total_smem_size", uniform<total_shared_size>},
    {"%reserved_smem_offset_1", uniform<reserved_shared_start>},
    {"%clock", uniform<low_cycles, Variation::unpredictable>},
    {"%clock_hi", uniform<high_cycles, Variation::unpredictable>},
    {"%clock64", uniform<cycles, Variation::unpredictable>},
    {"%globaltimer", uniform<nanoseconds, Variation::unpredictable>},
};

}  // namespace

std::vector<std::string_view> special_register_names() {
  std::vector<std::string_view> names;
  for (const auto& [name, operation] : special_registers) names.push_back(name);
  return names;
}

std::optional<Value> read_special_register(Decoder& decoder, std::string_view name) {
  if (name.starts_with("%reserved_smem")) decoder.function().kernel().reserve_shared();
  for (const auto& [register_name, operation] : special_registers) {
    if (name == register_name) return decoder.apply(operation, {});
  }
  return std::nullopt;
}

}  // namespace gpuvp::bridge::cpu
