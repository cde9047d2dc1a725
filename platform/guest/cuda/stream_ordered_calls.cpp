// The calls that take a stream, or use the default one. default_stream.h says why this file is compiled twice.
#include "platform/guest/cuda/default_stream.h"

using namespace gpuvp::guest;

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define __cudaLaunchKernel __cudaLaunchKernel_ptsz
#endif

namespace {

cudaError_t copy_in(const char* name, cudaStream_t handle, Form form, Rows to, Rows from, Extent extent,
                    cudaMemcpyKind kind) {
  return in_stream(name, handle, [&](Call& call, auto stream) { copy(call, stream, form, to, from, extent, kind); });
}

cudaError_t fill_in(const char* name, cudaStream_t handle, Form form, Rows to, int value, Extent extent) {
  return in_stream(name, handle, [&](Call& call, auto stream) { fill(call, stream, form, to, value, extent); });
}

cudaError_t copy_to_symbol(const char* name, cudaStream_t handle, Form form, const void* symbol, const void* from,
                           size_t size, size_t offset, cudaMemcpyKind kind) {
  return in_stream(name, handle, [&](Call& call, auto stream) {
    copy(call, stream, form, {symbol_as_target(call, symbol, offset, size, kind)}, {from}, {size}, kind);
  });
}

cudaError_t copy_from_symbol(const char* name, cudaStream_t handle, Form form, void* to, const void* symbol,
                             size_t size, size_t offset, cudaMemcpyKind kind) {
  return in_stream(name, handle, [&](Call& call, auto stream) {
    copy(call, stream, form, {to}, {symbol_as_source(call, symbol, offset, size, kind)}, {size}, kind);
  });
}

cudaError_t copy_3d_to_peer(const char* name, cudaStream_t handle, Form form, const cudaMemcpy3DPeerParms* parameters) {
  return in_stream(name, handle, [&](Call& call, auto stream) {
    const auto& [from_array, from_position, from, from_device, to_array, to_position, to, to_device, extent] =
        given(parameters);
    call.device(from_device);
    call.device(to_device);
    const cudaMemcpy3DParms box{from_array, from_position,           from, to_array, to_position, to,
                                extent,     cudaMemcpyDeviceToDevice};
    copy_3d(call, stream, form, &box);
  });
}

}  // namespace

cudaError_t cudaMemcpy(void* to, const void* from, size_t size, cudaMemcpyKind kind) {
  return copy_in(__func__, nullptr, Form::plain, {to}, {from}, {size}, kind);
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t size, cudaMemcpyKind kind, cudaStream_t handle) {
  return copy_in(__func__, handle, Form::async, {to}, {from}, {size}, kind);
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                         cudaMemcpyKind kind) {
  return copy_in(__func__, nullptr, Form::plain, {to, to_pitch}, {from, from_pitch}, {width, height}, kind);
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                              size_t height, cudaMemcpyKind kind, cudaStream_t handle) {
  return copy_in(__func__, handle, Form::async, {to, to_pitch}, {from, from_pitch}, {width, height}, kind);
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* parameters) {
  return in_stream(__func__, nullptr, [&](Call& call, auto stream) { copy_3d(call, stream, Form::plain, parameters); });
}

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* parameters, cudaStream_t handle) {
  return in_stream(__func__, handle, [&](Call& call, auto stream) { copy_3d(call, stream, Form::async, parameters); });
}

cudaError_t cudaMemcpy3DPeer(const cudaMemcpy3DPeerParms* parameters) {
  return copy_3d_to_peer(__func__, nullptr, Form::plain, parameters);
}

cudaError_t cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms* parameters, cudaStream_t handle) {
  return copy_3d_to_peer(__func__, handle, Form::async, parameters);
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t size, size_t offset, cudaMemcpyKind kind) {
  return copy_to_symbol(__func__, nullptr, Form::plain, symbol, from, size, offset, kind);
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t size, size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t handle) {
  return copy_to_symbol(__func__, handle, Form::async, symbol, from, size, offset, kind);
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t size, size_t offset, cudaMemcpyKind kind) {
  return copy_from_symbol(__func__, nullptr, Form::plain, to, symbol, size, offset, kind);
}

cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t size, size_t offset, cudaMemcpyKind kind,
                                      cudaStream_t handle) {
  return copy_from_symbol(__func__, handle, Form::async, to, symbol, size, offset, kind);
}

cudaError_t cudaMemset(void* to, int value, size_t size) {
  return fill_in(__func__, nullptr, Form::plain, {to}, value, {size});
}

cudaError_t cudaMemsetAsync(void* to, int value, size_t size, cudaStream_t handle) {
  return fill_in(__func__, handle, Form::async, {to}, value, {size});
}

cudaError_t cudaMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
  return fill_in(__func__, nullptr, Form::plain, {to, pitch}, value, {width, height});
}

cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height, cudaStream_t handle) {
  return fill_in(__func__, handle, Form::async, {to, pitch}, value, {width, height});
}

cudaError_t cudaMemset3D(cudaPitchedPtr to, int value, cudaExtent extent) {
  return in_stream(__func__, nullptr,
                   [&](Call& call, auto stream) { fill_3d(call, stream, Form::plain, to, value, extent); });
}

cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent extent, cudaStream_t handle) {
  return in_stream(__func__, handle,
                   [&](Call& call, auto stream) { fill_3d(call, stream, Form::async, to, value, extent); });
}

cudaError_t cudaMallocAsync(void** pointer, size_t size, cudaStream_t handle) {
  return in_stream(__func__, handle, [&](Call& call, auto stream) {
    result(pointer) = nullptr;
    *pointer = allocate_in_stream_order(call, stream, current_pool(call, stream->context), size);
  });
}

cudaError_t cudaMallocFromPoolAsync(void** pointer, size_t size, cudaMemPool_t pool, cudaStream_t handle) {
  return in_stream(__func__, handle, [&](Call& call, auto stream) {
    result(pointer) = nullptr;
    *pointer = allocate_in_stream_order(call, stream, find_pool(call, pool), size);
  });
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t handle) {
  return in_stream(__func__, handle, [&](Call& call, auto stream) { free_in_stream_order(call, stream, pointer); });
}

/// The host may use managed memory at any time here, so there is nothing to arrange.
cudaError_t cudaStreamAttachMemAsync(cudaStream_t handle, void* pointer, size_t /*size*/, unsigned /*flags*/) {
  return in_stream(__func__, handle, [&](Call& call, auto /*stream*/) {
    const Allocation* allocation = call.runtime.allocations.find(address_of(pointer));
    require(allocation != nullptr && allocation->is_managed());
  });
}

cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments, size_t dynamic_shared,
                             cudaStream_t handle) {
  return in_stream(__func__, handle, [&](Call& call, auto stream) {
    launch(call, stream, {function, grid, block, arguments, dynamic_shared});
  });
}

cudaError_t cudaLaunchCooperativeKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                                        size_t dynamic_shared, cudaStream_t handle) {
  return in_stream(__func__, handle, [&](Call& call, auto stream) {
    launch(call, stream, {function, grid, block, arguments, dynamic_shared, true});
  });
}

extern "C" cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments,
                                          size_t dynamic_shared, cudaStream_t handle) {
  return cudaLaunchKernel(kernel, grid, block, arguments, dynamic_shared, handle);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* settings, const void* function, void** arguments) {
  if (settings == nullptr) return remember(cudaErrorInvalidValue);
  return in_stream(__func__, settings->stream, [&](Call& call, auto stream) {
    KernelCall kernel{function, settings->gridDim, settings->blockDim, arguments, settings->dynamicSmemBytes};
    require(settings->numAttrs == 0 || settings->attrs != nullptr);
    for (const cudaLaunchAttribute& attribute : std::span(settings->attrs, settings->numAttrs)) {
      if (asks_for_cooperation(call, attribute)) kernel.cooperative = true;
    }
    launch(call, stream, kernel);
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t handle, cudaHostFn_t function, void* data) {
  return in_stream(__func__, handle, [&](Call& call, auto stream) {
    require(function != nullptr);
    const HostWork work{{function, data}};
    is_captured(call, stream) ? capture(call, *stream, work) : run_on_host(call, stream, host_task(work));
  });
}

cudaError_t cudaStreamAddCallback(cudaStream_t handle, cudaStreamCallback_t callback, void* data, unsigned flags) {
  return in_stream(__func__, handle, [&](Call& call, auto stream) {
    require(callback != nullptr && flags == 0);
    forbid_capture(call, stream);
    run_on_host(call, stream, [=](cudaError_t status) { callback(handle, status, data); });
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t handle) {
  return in_stream(__func__, handle, [&](Call& call, auto stream) { record(call, stream, event, false); });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t handle, unsigned flags) {
  if (flags > cudaEventRecordExternal) return remember(cudaErrorInvalidValue);
  return in_stream(__func__, handle,
                   [&](Call& call, auto stream) { record(call, stream, event, flags == cudaEventRecordExternal); });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t event, unsigned flags) {
  if (flags > cudaEventWaitExternal) return remember(cudaErrorInvalidValue);
  return in_stream(__func__, handle, [&](Call& call, auto stream) {
    wait_for_event(call, stream, event, flags == cudaEventWaitExternal);
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t handle) {
  return in_stream(__func__, handle, [&](Call& call, auto stream) {
    forbid_capture(call, stream);
    forbid_beside_capture(call);
    call.synchronize(stream);
    trim_pools(call);
    call.spend(stream->context, query_cost);
  });
}

cudaError_t cudaStreamQuery(cudaStream_t handle) { return in_stream(__func__, handle, query); }

cudaError_t cudaStreamGetFlags(cudaStream_t handle, unsigned* flags) {
  return in_stream(__func__, handle, [&](Call& /*call*/, auto stream) { result(flags) = stream->flags; });
}

cudaError_t cudaStreamGetPriority(cudaStream_t handle, int* priority) {
  return in_stream(__func__, handle, [&](Call& /*call*/, auto stream) { result(priority) = stream->priority; });
}

cudaError_t cudaStreamGetId(cudaStream_t handle, unsigned long long* id) {
  return in_stream(__func__, handle, [&](Call& /*call*/, auto stream) { result(id) = stream->label; });
}

#if CUDART_VERSION >= 12080
cudaError_t cudaStreamGetDevice(cudaStream_t handle, int* device) {
  return in_stream(__func__, handle, [&](Call& /*call*/, auto stream) { result(device) = stream->context.device(); });
}
#endif
