#pragma once

#include <cuda_runtime_api.h>

namespace gpuvp::guest {

/// Ends the runtime call that is under way, with this code.
struct CudaError {
  cudaError_t code;
};

inline void require(bool condition, cudaError_t otherwise = cudaErrorInvalidValue) {
  if (!condition) throw CudaError{otherwise};
}

/// Where a call puts a result.
template <class Value>
Value& result(Value* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

/// What a call is given by its address.
template <class Value>
const Value& given(const Value* pointer) {
  return result(pointer);
}

/// Makes `code` the calling thread's last error, and returns it.
cudaError_t remember(cudaError_t code);

}  // namespace gpuvp::guest
