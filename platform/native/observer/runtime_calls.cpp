// The functions of the CUDA runtime that the observer stands in for. Each passes its call on.

#include <algorithm>

#include "platform/native/observer/observer.h"

using namespace gpuvp::platform::observer;

extern "C" cudaError_t __cudaLaunchKernel(cudaKernel_t, dim3, dim3, void**, size_t, cudaStream_t);

namespace {

template <class Call>
cudaError_t submit(cudaStream_t stream, Operation operation, Call call) {
  if (operation == Operation::on_host) return call();
  before_operation(stream, operation);
  const cudaError_t status = call();
  if (status == cudaSuccess) after_operation(stream, operation);
  return status;
}

template <class Call>
cudaError_t launch(const Launch& kernel, Call call) {
  return submit(kernel.stream, Operation::on_sms, [&] { return time_kernel(kernel) ? cudaSuccess : call(); });
}

Operation async_copy(cudaMemcpyKind kind) {
  if (kind == cudaMemcpyHostToHost) return Operation::on_host;
  return kind == cudaMemcpyDeviceToDevice ? Operation::on_sms : Operation::copy;
}

Operation plain_copy(cudaMemcpyKind kind) {
  return kind == cudaMemcpyDeviceToHost ? Operation::read_back : async_copy(kind);
}

void refuse_graphs() {
  if (page().task != Task::count_steps) give_up("it uses a CUDA graph, whose kernels cannot be timed one by one");
}

cudaError_t created(cudaStream_t* stream, cudaError_t status) {
  if (status == cudaSuccess) stream_created(*stream);
  return status;
}

cudaError_t waited(Waits Page::*kind, cudaError_t status) {
  count_wait(kind);
  return status;
}

}  // namespace

#define PASS_ON(function, ...) [&] { return REAL(function)(__VA_ARGS__); }

#pragma GCC visibility push(default)
extern "C" {

cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments, size_t shared,
                               cudaStream_t stream) {
  return launch({kernel, true, grid, block, arguments, shared, stream},
                PASS_ON(__cudaLaunchKernel, kernel, grid, block, arguments, shared, stream));
}

cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared,
                             cudaStream_t stream) {
  return launch({kernel, false, grid, block, arguments, shared, stream},
                PASS_ON(cudaLaunchKernel, kernel, grid, block, arguments, shared, stream));
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* how, const void* kernel, void** arguments) {
  const bool cooperative = std::any_of(how->attrs, how->attrs + how->numAttrs, [](const cudaLaunchAttribute& each) {
    return each.id == cudaLaunchAttributeCooperative && each.val.cooperative != 0;
  });
  return launch(
      {kernel, false, how->gridDim, how->blockDim, arguments, how->dynamicSmemBytes, how->stream, cooperative},
      PASS_ON(cudaLaunchKernelExC, how, kernel, arguments));
}

cudaError_t cudaLaunchCooperativeKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared,
                                        cudaStream_t stream) {
  return launch({kernel, false, grid, block, arguments, shared, stream, true},
                PASS_ON(cudaLaunchCooperativeKernel, kernel, grid, block, arguments, shared, stream));
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  refuse_graphs();
  return REAL(cudaStreamBeginCapture)(stream, mode);
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t stream) {
  refuse_graphs();
  return REAL(cudaGraphLaunch)(graph, stream);
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t size, cudaMemcpyKind kind) {
  return submit(nullptr, plain_copy(kind), PASS_ON(cudaMemcpy, to, from, size, kind));
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t size, cudaMemcpyKind kind, cudaStream_t stream) {
  return submit(stream, async_copy(kind), PASS_ON(cudaMemcpyAsync, to, from, size, kind, stream));
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                         cudaMemcpyKind kind) {
  return submit(nullptr, plain_copy(kind), PASS_ON(cudaMemcpy2D, to, to_pitch, from, from_pitch, width, height, kind));
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                              size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return submit(stream, async_copy(kind),
                PASS_ON(cudaMemcpy2DAsync, to, to_pitch, from, from_pitch, width, height, kind, stream));
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* copy) {
  return submit(nullptr, plain_copy(copy->kind), PASS_ON(cudaMemcpy3D, copy));
}

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* copy, cudaStream_t stream) {
  return submit(stream, async_copy(copy->kind), PASS_ON(cudaMemcpy3DAsync, copy, stream));
}

cudaError_t cudaMemcpyToSymbol(const void* to, const void* from, size_t size, size_t offset, cudaMemcpyKind kind) {
  return submit(nullptr, plain_copy(kind), PASS_ON(cudaMemcpyToSymbol, to, from, size, offset, kind));
}

cudaError_t cudaMemcpyToSymbolAsync(const void* to, const void* from, size_t size, size_t offset, cudaMemcpyKind kind,
                                    cudaStream_t stream) {
  return submit(stream, async_copy(kind), PASS_ON(cudaMemcpyToSymbolAsync, to, from, size, offset, kind, stream));
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* from, size_t size, size_t offset, cudaMemcpyKind kind) {
  return submit(nullptr, plain_copy(kind), PASS_ON(cudaMemcpyFromSymbol, to, from, size, offset, kind));
}

cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* from, size_t size, size_t offset, cudaMemcpyKind kind,
                                      cudaStream_t stream) {
  return submit(stream, async_copy(kind), PASS_ON(cudaMemcpyFromSymbolAsync, to, from, size, offset, kind, stream));
}

cudaError_t cudaMemset(void* to, int value, size_t size) {
  return submit(nullptr, Operation::on_sms, PASS_ON(cudaMemset, to, value, size));
}

cudaError_t cudaMemsetAsync(void* to, int value, size_t size, cudaStream_t stream) {
  return submit(stream, Operation::on_sms, PASS_ON(cudaMemsetAsync, to, value, size, stream));
}

cudaError_t cudaMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
  return submit(nullptr, Operation::on_sms, PASS_ON(cudaMemset2D, to, pitch, value, width, height));
}

cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height, cudaStream_t stream) {
  return submit(stream, Operation::on_sms, PASS_ON(cudaMemset2DAsync, to, pitch, value, width, height, stream));
}

cudaError_t cudaMemset3D(cudaPitchedPtr to, int value, cudaExtent extent) {
  return submit(nullptr, Operation::on_sms, PASS_ON(cudaMemset3D, to, value, extent));
}

cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent extent, cudaStream_t stream) {
  return submit(stream, Operation::on_sms, PASS_ON(cudaMemset3DAsync, to, value, extent, stream));
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) { return created(stream, REAL(cudaStreamCreate)(stream)); }

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return created(stream, REAL(cudaStreamCreateWithFlags)(stream, flags));
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return created(stream, REAL(cudaStreamCreateWithPriority)(stream, flags, priority));
}

cudaError_t cudaDeviceSynchronize() { return waited(&Page::device_waits, REAL(cudaDeviceSynchronize)()); }

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return waited(&Page::stream_waits, REAL(cudaStreamSynchronize)(stream));
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return waited(&Page::stream_waits, REAL(cudaEventSynchronize)(event));
}

cudaError_t cudaDeviceReset() {
  context_ends();
  return REAL(cudaDeviceReset)();
}
}
#pragma GCC visibility pop
