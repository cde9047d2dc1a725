// Stands in for libcudart, so that `gpuvp measure` can be tested with no GPU. A fill takes as many milliseconds of the
// card's clock as its value says, and nothing else takes any, so spans are the same however busy the host is.

#include <cuda_runtime_api.h>

namespace {

float card_milliseconds = 0;

}  // namespace

struct CUevent_st {  // NOLINT(readability-identifier-naming)
  float milliseconds = 0;
};

cudaError_t cudaMalloc(void** /*pointer*/, size_t /*size*/) { return cudaSuccess; }
cudaError_t cudaFree(void* /*pointer*/) { return cudaSuccess; }
cudaError_t cudaMemcpy(void* /*to*/, const void* /*from*/, size_t /*size*/, cudaMemcpyKind /*kind*/) {
  return cudaSuccess;
}
cudaError_t cudaDeviceSynchronize() { return cudaSuccess; }
cudaError_t cudaEventSynchronize(cudaEvent_t /*event*/) { return cudaSuccess; }

cudaError_t cudaMemset(void* /*to*/, int value, size_t /*size*/) {
  card_milliseconds += static_cast<float>(value);
  return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  *event = new CUevent_st;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t /*stream*/) {
  event->milliseconds = card_milliseconds;
  return cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  *milliseconds = end->milliseconds - start->milliseconds;
  return cudaSuccess;
}
