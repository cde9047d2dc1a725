// The part of Warp that keeps frames and local memory.

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "gpu_bridge/cpu/warp.h"

namespace gpuvp::bridge::cpu {
namespace {

constexpr u32 call_depth_limit = 1024;

u32 local_start_after(const Frame* caller, const Function& callee) {
  return caller == nullptr ? 0 : static_cast<u32>(round_up(caller->local_end, callee.local_alignment));
}

}  // namespace

std::string Frame::source_line(const ptx::Instruction& instruction) const {
  const ptx::Instruction* place = &instruction;
  for (const Frame* frame = this; frame != nullptr; frame = frame->caller) {
    if (frame->function->unit->is_users_code(*place)) return frame->function->unit->source_line(*place);
    if (frame->caller != nullptr) place = frame->call->source;
  }
  return function->unit->source_line(instruction);
}

void Warp::open_frame(Frame& frame, const Function& function, LaneMask lanes, Frame* caller) {
  frame.function = &function;
  frame.lanes = lanes;
  frame.caller = caller;
  frame.depth = caller == nullptr ? 0 : caller->depth + 1;
  frame.local_start = local_start_after(caller, function);
  frame.local_end = frame.local_start + function.local_size;
  if (frame.registers.size() < function.register_rows) frame.registers.resize(function.register_rows);
  if (frame.local_end > local_stride_) grow_local_memory(frame.local_end);
}

void Warp::clear_frame(Frame& frame) {
  std::fill_n(frame.registers.begin(), frame.function->zeroed_rows, Row{});
  const u32 start = frame.caller == nullptr ? 0 : frame.caller->local_end;
  if (frame.local_end == start) return;
  for (const unsigned lane : LanesOf{frame.lanes}) std::memset(local_at(lane, start), 0, frame.local_end - start);
}

void Warp::grow_local_memory(u32 size) {
  const u32 stride = std::max(size, 2 * local_stride_);
  std::vector<std::byte> grown(std::size_t{stride} * warp_size);
  for (std::size_t lane = 0; lane < warp_size; ++lane)
    std::copy_n(local_at(lane, 0), local_stride_, &grown[lane * stride]);
  local_ = std::move(grown);
  local_stride_ = stride;
}

void Warp::copy_parameters(LaneMask lanes, const Frame& to, const std::vector<Parameter>& places, const Frame& from,
                           const std::vector<Parameter>& values) {
  for (std::size_t index = 0; index < std::min(places.size(), values.size()); ++index) {
    const Parameter place = places[index], value = values[index];
    const auto copy = [&](auto size) {
      for (const unsigned lane : LanesOf{lanes}) {
        std::memcpy(local_at(lane, to.local_start + place.offset), local_at(lane, from.local_start + value.offset),
                    size);
      }
    };
    // A size that the compiler knows saves a call for each lane.
    if (const u32 size = std::min(place.size, value.size); size == 4) {
      copy(std::integral_constant<u32, 4>());
    } else if (size == 8) {
      copy(std::integral_constant<u32, 8>());
    } else if (size != 0) {
      copy(size);
    }
  }
}

void Warp::call(const Step& step, LaneMask lanes, const Function& callee) {
  Frame& caller = *running_.frame;
  if (caller.depth >= call_depth_limit || local_start_after(&caller, callee) + callee.local_size > local_memory_limit) {
    fail(step, first_lane(lanes), KernelFault::Kind::illegal_address,
         fmt::format("overflowed its stack, {} calls deep", caller.depth));
  }
  if (free_frames_.empty()) free_frames_.push_back(frames_.emplace_back(std::make_unique<Frame>()).get());
  Frame& frame = *free_frames_.back();
  free_frames_.pop_back();
  open_frame(frame, callee, lanes, &caller);
  clear_frame(frame);
  frame.call = &step;
  frame.return_segment = segment_->next;
  copy_parameters(lanes, frame, callee.signature.arguments, caller, frame.call_signature().arguments);
  split_off({&frame, 0, lanes});
}

void Warp::return_from_call(const Step& step) {
  Frame& frame = *running_.frame;
  if (frame.caller == nullptr) {
    if (!step.guard.is_present) returned_ |= active_;
    return exit();
  }
  copy_parameters(active_, *frame.caller, frame.call_signature().results, frame, frame.function->signature.results);
  frame.lanes &= ~active_;
  if (frame.lanes == 0) free_frames_.push_back(&frame);
  split_off({frame.caller, frame.return_segment, active_});
}

}  // namespace gpuvp::bridge::cpu
