#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "platform/guest/cuda/host_tasks.h"
#include "platform/guest/cuda/runtime.h"

/// What can be put into a stream. stream_ordered_calls.cpp gives each its names in CUDA's interface.
namespace gpuvp::guest {

using StreamPointer = std::shared_ptr<Stream>;

/// Whether a copy or a fill has "Async" in its name. When it really returns depends on its memory too.
enum class Form : std::uint8_t { plain, async };

/// Rows of bytes, each `pitch` after the last.
struct Rows {
  const void* start = nullptr;
  std::size_t pitch = 0;
};

struct Extent {
  std::size_t width = 0, height = 1;
};

// transfers.cpp
void copy(Call& call, const StreamPointer& stream, Form form, Rows to, Rows from, Extent extent, cudaMemcpyKind kind);
void copy_3d(Call& call, const StreamPointer& stream, Form form, const cudaMemcpy3DParms* parameters);
void fill(Call& call, const StreamPointer& stream, Form form, Rows to, int value, Extent extent);
void fill_3d(Call& call, const StreamPointer& stream, Form form, cudaPitchedPtr to, int value, cudaExtent extent);
/// The device's address of `size` bytes at `offset` in a variable.
void* in_symbol(Call& call, const void* symbol, std::size_t offset, std::size_t size);

// kernels.cpp
void launch(Call& call, const StreamPointer& stream, const void* function, dim3 grid, dim3 block, void** arguments,
            std::size_t dynamic_shared);
void check_launch_attributes(Call& call, const cudaLaunchConfig_t& configuration);

// events.cpp
void record(Call& call, const StreamPointer& stream, cudaEvent_t handle);
void wait_for_event(Call& call, const StreamPointer& stream, cudaEvent_t handle);

// streams.cpp
void run_on_host(Call& call, const StreamPointer& stream, HostTasks::Work work);
cudaError_t query(Call& call, const StreamPointer& stream);

// memory.cpp
void* allocate_on_device(Call& call, Context& context, std::size_t size);
void free_in_stream_order(Call& call, const StreamPointer& stream, void* pointer);

}  // namespace gpuvp::guest
