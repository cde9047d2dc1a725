#pragma once

// For the calls whose meaning depends on which stream is the default. Their files are compiled twice. The second time,
// as for a program built with --default-stream per-thread, the Toolkit's header adds _ptsz or _ptds to every name.
#include "platform/guest/cuda/operations.h"

namespace gpuvp::guest {

/// `body` takes the Call and the stream. Static, since it differs between the two compilations.
template <class Body>
static cudaError_t in_stream(const char* name, cudaStream_t handle, Body body) {
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
  if (handle == nullptr) handle = cudaStreamPerThread;
#endif
  return api(name, [&](Call& call) { return body(call, call.stream(handle)); });
}

}  // namespace gpuvp::guest
