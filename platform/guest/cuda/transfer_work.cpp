// Checks copies and fills, and finds what has to carry them out.
#include <cstring>

#include "platform/guest/cuda/operations.h"

namespace gpuvp::guest {
namespace {

/// One end of a transfer.
struct Place {
  enum class Memory : std::uint8_t { pageable, pinned, managed, device };  // only the last is not on the host

  Memory memory = Memory::pageable;
  Context* owner = nullptr;

  bool is_device() const { return memory == Memory::device; }
  bool is_managed() const { return memory == Memory::managed; }
  bool is_pageable() const { return memory == Memory::pageable; }
};

/// Also notes that `user` works on the memory, so that freeing it waits for that GPU.
Place locate(Call& call, const Context& user, Rows rows, Extent extent) {
  const std::uint64_t address = address_of(rows.start);
  require(address != 0);
  require(extent.height == 1 || extent.width <= rows.pitch, cudaErrorInvalidPitchValue);
  std::uint64_t size = 0;
  require(!__builtin_mul_overflow(extent.height - 1, rows.pitch, &size) &&
          !__builtin_add_overflow(size, extent.width, &size));

  Allocation* allocation = call.runtime.allocations.find(address);
  if (allocation == nullptr) {
    require((address < abi::device_window_start || address >= abi::device_window_end) && size < abi::device_window_end);
    return {};
  }
  require(allocation->holds(address, size));
  if (allocation->context != &user) allocation->used_by_another_gpu = true;
  if (allocation->is_managed()) return {Place::Memory::managed, allocation->context};
  return {allocation->is_on_device() ? Place::Memory::device : Place::Memory::pinned, allocation->context};
}

void check_kind(cudaMemcpyKind kind, Place to, Place from) {
  require(static_cast<unsigned>(kind) <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
  if (kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice) require(!to.is_pageable());
  if (kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice) require(!from.is_pageable());
}

abi::Direction direction_of(Place to, Place from) {
  if (!from.is_device()) return abi::Direction::to_device;
  if (!to.is_device()) return abi::Direction::to_host;
  return to.owner == from.owner ? abi::Direction::on_device : abi::Direction::to_peer;
}

char* row_of(Rows rows, std::size_t row) {
  return static_cast<char*>(const_cast<void*>(rows.start)) + row * rows.pitch;
}

Extent joined(Extent extent) { return {extent.width * extent.height}; }

void fill_row(char* row, unsigned value, std::size_t width, unsigned element_size) {
  if (element_size == 1) {
    std::memset(row, static_cast<int>(value), width);
  } else {
    for (std::size_t at = 0; at < width; at += element_size) std::memcpy(row + at, &value, element_size);
  }
}

/// The slices of a box in pitched memory, as few as possible: where they follow each other they are rows of one.
struct Box {
  Box(cudaPitchedPtr memory, cudaPos position, cudaExtent extent)
      : slice_pitch(memory.pitch * memory.ysize), has_no_gaps(extent.height == memory.ysize) {
    const bool is_one_row = extent.height == 1 && extent.depth == 1 && position.y == 0 && position.z == 0;
    require(position.x + extent.width <= memory.pitch || (is_one_row && memory.pitch == 0), cudaErrorInvalidPitchValue);
    require(extent.depth <= 1 || position.y + extent.height <= memory.ysize);
    first = {row_of({memory.ptr, memory.pitch}, position.z * memory.ysize + position.y) + position.x, memory.pitch};
  }

  Rows slice(std::size_t z) const { return {row_of({first.start, slice_pitch}, z), first.pitch}; }

  Rows first;
  std::size_t slice_pitch;
  bool has_no_gaps;
};

}  // namespace

Transfer plan_copy(Call& call, const Context& context, Rows to, Rows from, Extent extent, cudaMemcpyKind kind) {
  const Place target = locate(call, context, to, extent), source = locate(call, context, from, extent);
  check_kind(kind, target, source);
  if (to.pitch == extent.width && from.pitch == extent.width) extent = joined(extent);

  if (!target.is_device() && !source.is_device()) {
    const auto move_rows = [=] {
      for (std::size_t row = 0; row < extent.height; ++row)
        std::memmove(row_of(to, row), row_of(from, row), extent.width);
    };
    // To the program, managed memory is the device's. Any other copy from host to host makes it wait.
    return HostTransfer{move_rows,
                        (target.is_managed() || source.is_managed()) && !target.is_pageable() && !source.is_pageable()};
  }
  return abi::Copy{.direction = direction_of(target, source),
                   .pageable = target.is_pageable() || source.is_pageable(),
                   .to = address_of(to.start),
                   .from = address_of(from.start),
                   .width = extent.width,
                   .height = extent.height,
                   .to_pitch = to.pitch,
                   .from_pitch = from.pitch};
}

Transfer plan_fill(Call& call, const Context& context, Rows to, unsigned value, Extent extent, unsigned element_size) {
  const Place target = locate(call, context, to, extent);
  require(!target.is_pageable());
  if (to.pitch == extent.width) extent = joined(extent);

  if (!target.is_device()) {
    return HostTransfer{[=] {
      for (std::size_t row = 0; row < extent.height; ++row)
        fill_row(row_of(to, row), value, extent.width, element_size);
    }};
  }
  return abi::Fill{.value = value,
                   .to = address_of(to.start),
                   .width = extent.width,
                   .height = extent.height,
                   .pitch = to.pitch,
                   .element_size = element_size};
}

cudaMemcpy3DParms copy_parameters(Rows to, Rows from, Extent extent, cudaMemcpyKind kind) {
  const auto pitched = [&](Rows rows) -> cudaPitchedPtr {
    return {const_cast<void*>(rows.start), extent.height == 1 ? extent.width : rows.pitch, extent.width, extent.height};
  };
  return {.srcPtr = pitched(from), .dstPtr = pitched(to), .extent = {extent.width, extent.height, 1}, .kind = kind};
}

CopyWork copy_work(Call& call, const Context& context, const cudaMemcpy3DParms& parameters) {
  if (parameters.srcArray != nullptr || parameters.dstArray != nullptr) refuse(call, "a copy with a CUDA array");
  const auto [width, height, depth] = parameters.extent;
  CopyWork work{parameters};
  if (width == 0 || height == 0 || depth == 0) return work;
  const Box to(parameters.dstPtr, parameters.dstPos, parameters.extent);
  const Box from(parameters.srcPtr, parameters.srcPos, parameters.extent);
  const std::size_t at_once = to.has_no_gaps && from.has_no_gaps ? depth : 1;
  for (std::size_t z = 0; z < depth; z += at_once) {
    work.transfers.push_back(
        plan_copy(call, context, to.slice(z), from.slice(z), {width, height * at_once}, parameters.kind));
  }
  return work;
}

FillWork fill_work(Call& call, const Context& context, const cudaMemsetParams& parameters) {
  const auto& [to, pitch, value, element_size, width, height] = parameters;
  require(element_size == 1 || element_size == 2 || element_size == 4);
  require(width > 0 && width < abi::device_window_end && height > 0 && address_of(to) % element_size == 0);
  return {parameters, plan_fill(call, context, {to, pitch}, value, {width * element_size, height}, element_size)};
}

std::vector<std::pair<Rows, Extent>> slices_of(cudaPitchedPtr memory, cudaExtent extent) {
  const Box box(memory, {}, extent);
  const std::size_t at_once = box.has_no_gaps ? extent.depth : 1;
  std::vector<std::pair<Rows, Extent>> slices;
  for (std::size_t z = 0; z < extent.depth; z += at_once)
    slices.emplace_back(box.slice(z), Extent{extent.width, extent.height * at_once});
  return slices;
}

}  // namespace gpuvp::guest
