#include <algorithm>
#include <stdexcept>

#include "lane.h"

// Weak, and not from CUDA's header: the library builds without the Toolkit, and a program without kernels needs no
// runtime.
extern "C" {
[[gnu::weak]] int cudaGetDeviceCount(int* count);
[[gnu::weak]] int cudaGetDevice(int* device);
[[gnu::weak]] int cudaSetDevice(int device);
[[gnu::weak]] int cudaGetLastError();
[[gnu::weak]] const char* cudaGetErrorString(int error);
[[gnu::weak]] int cudaMalloc(void** address, std::size_t size);
[[gnu::weak]] int cudaFree(void* address);
[[gnu::weak]] int cudaMallocHost(void** address, std::size_t size);
[[gnu::weak]] int cudaFreeHost(void* address);
[[gnu::weak]] int cudaMemcpyAsync(void* to, const void* from, std::size_t size, int kind, void* stream);
[[gnu::weak]] int cudaMemsetAsync(void* address, int value, std::size_t size, void* stream);
[[gnu::weak]] int cudaStreamCreateWithFlags(void** stream, unsigned flags);
[[gnu::weak]] int cudaStreamDestroy(void* stream);
[[gnu::weak]] int cudaEventCreateWithFlags(void** event, unsigned flags);
[[gnu::weak]] int cudaEventDestroy(void* event);
[[gnu::weak]] int cudaEventRecord(void* event, void* stream);
[[gnu::weak]] int cudaEventSynchronize(void* event);
}

namespace gpuvp::dataflow {
namespace {

constexpr int host_to_device = 1, device_to_host = 2;
constexpr unsigned stream_default = 0, event_blocking_sync = 1, event_disable_timing = 2;

void check(int status) {
  if (status != 0) throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
}

/// As cudaMalloc aligns.
std::size_t aligned(std::size_t size) { return (size + 255) / 256 * 256; }

/// A stream, and a buffer in pinned memory with its twin on the GPU. Both hold the inputs and then the output. With two
/// such lanes, one transfers while the other computes.
class GpuLane final : public Lane {
 public:
  explicit GpuLane(int device) {
    check(cudaSetDevice(device));
    // Such a stream comes after what the program has uploaded on the default one.
    check(cudaStreamCreateWithFlags(&stream_, stream_default));
    // The thread sleeps while it waits, and leaves its core to others.
    check(cudaEventCreateWithFlags(&done_, event_blocking_sync | event_disable_timing));
  }

  ~GpuLane() override {
    free_buffers();
    cudaEventDestroy(done_);
    cudaStreamDestroy(stream_);
  }

  void make_room(const Task& task) override {
    std::size_t size = task.order.output_bytes + sizeof(Receipt);
    for (const Item& input : task.inputs) size += aligned(input.bytes.size);
    if (size <= room_) return;
    free_buffers();
    room_ = size + size / 2;
    check(cudaMallocHost(&pinned_, room_));
    check(cudaMalloc(&on_gpu_, room_));
  }

  std::byte* run(const Stage& stage, const Task& task) override {
    auto* const pinned = static_cast<std::byte*>(pinned_);
    auto* const on_gpu = static_cast<std::byte*>(on_gpu_);
    std::vector<Bytes> inputs;
    std::size_t offset = 0;
    for (const Item& input : task.inputs) {
      std::copy_n(input.bytes.data, input.bytes.size, pinned + offset);
      inputs.push_back({on_gpu + offset, input.bytes.size});
      offset += aligned(input.bytes.size);
    }
    const Bytes output{on_gpu + offset, task.order.output_bytes};

    check(cudaMemsetAsync(output.data, 0, output.size, stream_));
    check(cudaMemcpyAsync(on_gpu, pinned, offset, host_to_device, stream_));
    stage.gpu(task.order.item, inputs.data(), output, static_cast<Stream>(stream_));
    check(cudaGetLastError());
    check(cudaMemcpyAsync(pinned + offset, output.data, output.size, device_to_host, stream_));
    check(cudaEventRecord(done_, stream_));
    check(cudaEventSynchronize(done_));
    return pinned + offset;
  }

 private:
  void free_buffers() {
    if (room_ == 0) return;
    cudaFreeHost(pinned_);
    cudaFree(on_gpu_);
  }

  void *stream_ = nullptr, *done_ = nullptr;
  void *pinned_ = nullptr, *on_gpu_ = nullptr;
  std::size_t room_ = 0;
};

}  // namespace

std::unique_ptr<Lane> make_gpu_lane(int device) { return std::make_unique<GpuLane>(device); }

int current_gpu() {
  if (cudaGetDeviceCount == nullptr) return -1;
  int count = 0, device = 0;
  if (cudaGetDeviceCount(&count) == 0 && count > 0 && cudaGetDevice(&device) == 0) return device;
  cudaGetLastError();  // which is not the program's
  return -1;
}

}  // namespace gpuvp::dataflow
