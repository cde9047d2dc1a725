#pragma once

#include <cuda_runtime_api.h>

#include <string_view>

#include "platform/native/observer/page.h"

/// The library that `gpuvp measure` preloads. runtime_calls.cpp stands in for the CUDA runtime's functions, and tells
/// the rest of each call. As part of someone else's process, it has global state and throws nothing.
namespace gpuvp::platform::observer {

// process.cpp
Page& page();
/// Ends the process, and leaves the reason for gpuvp.
[[noreturn]] void give_up(std::string_view reason);
/// The function of NVIDIA's runtime.
void* runtime_function(const char* name);
/// Returns once the window is open.
void await_window();
void count_wait(Waits Page::*kind);

#define REAL(function)                                                                                   \
  ([] {                                                                                                  \
    static const auto real =                                                                             \
        reinterpret_cast<decltype(&::function)>(gpuvp::platform::observer::runtime_function(#function)); \
    return real;                                                                                         \
  }())

// program.cpp
enum class Operation : std::uint8_t {
  on_sms,     ///< a kernel or a fill
  copy,       ///< may outlast its call
  read_back,  ///< a copy that is done when its call returns
  on_host,    ///< none of the GPU's business
};

struct Launch {
  const void* kernel = nullptr;
  bool is_handle = false;  ///< whether `kernel` is a cudaKernel_t, and not the address of a function
  dim3 grid, block;
  void** arguments = nullptr;
  std::size_t dynamic_shared = 0;
  cudaStream_t stream = nullptr;
  bool cooperative = false;
};

void stream_created(cudaStream_t stream);
void before_operation(cudaStream_t stream, Operation operation);
void after_operation(cudaStream_t stream, Operation operation);
/// Runs the kernel by itself and keeps its time. False if it has not run, so that the runtime must be asked.
bool time_kernel(const Launch& launch);
/// Reads the events, which go with the context.
void context_ends();

}  // namespace gpuvp::platform::observer
