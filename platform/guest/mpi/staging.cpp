#include "platform/guest/mpi/staging.h"

#include <bit>
#include <cstring>
#include <map>

#include "models/gpu/abi.h"
#include "platform/os/driver_abi.h"

// This library builds without the CUDA Toolkit, and must not pull the runtime into a program that has no use for it.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
[[gnu::weak]] int gpuvpPrepareForNetwork(const void* address, std::size_t size);
[[gnu::weak]] unsigned gpuvpCountResets();
[[gnu::weak]] int cudaGetDevice(int* device);
[[gnu::weak]] int cudaMallocHost(void** address, std::size_t size);
[[gnu::weak]] int cudaMemcpy2DAsync(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                                    std::size_t width, std::size_t height, int kind, void* stream);
[[gnu::weak]] int cudaStreamCreateWithFlags(void** stream, unsigned flags);
[[gnu::weak]] int cudaStreamSynchronize(void* stream);
}
// NOLINTEND(readability-identifier-naming)

namespace gpuvp::guest::mpi {
namespace {

constexpr int memcpy_default = 4;
constexpr unsigned stream_non_blocking = 1;

void check_cuda(int status) {
  if (status != 0)
    fail(MPI_ERR_BUFFER, "copying a buffer in GPU memory failed with CUDA error " + std::to_string(status));
}

/// What is slow to make, and so is kept for the next message.
struct Kept {
  unsigned resets = 0;
  std::map<int, void*> streams;  ///< by device
  std::map<std::byte*, std::size_t> pinned_sizes;
  std::multimap<std::size_t, std::byte*> free_pinned;
};

/// None of it outlasts cudaDeviceReset.
Kept& kept() {
  static auto* const all = new Kept;
  if (const unsigned resets = gpuvpCountResets(); resets != all->resets) *all = {resets};
  return *all;
}

/// Like any CUDA-aware MPI, it copies on a stream of its own, and does not wait for the program's kernels.
void* own_stream() {
  int device = 0;
  check_cuda(cudaGetDevice(&device));
  void*& stream = kept().streams[device];
  if (stream == nullptr) check_cuda(cudaStreamCreateWithFlags(&stream, stream_non_blocking));
  return stream;
}

/// Copies runs between a buffer and packed bytes. Like runs at a fixed distance, as a matrix's column has, go as one.
class GpuCopies {
 public:
  GpuCopies(std::byte* packed, bool packs) : packed_(packed), packs_(packs) {}

  void add(std::byte* address, std::size_t size) {
    const std::ptrdiff_t step = height_ == 0 ? 0 : address - (first_ + (height_ - 1) * pitch_);
    if (size != width_ || step < static_cast<std::ptrdiff_t>(size) ||
        (height_ > 1 && static_cast<std::size_t>(step) != pitch_)) {
      flush();
      first_ = address;
      width_ = pitch_ = size;
    } else {
      pitch_ = step;
    }
    ++height_;
  }

  void finish() {
    flush();
    check_cuda(cudaStreamSynchronize(stream_));
  }

 private:
  void flush() {
    if (height_ == 0) return;
    check_cuda(packs_ ? cudaMemcpy2DAsync(packed_, width_, first_, pitch_, width_, height_, memcpy_default, stream_)
                      : cudaMemcpy2DAsync(first_, pitch_, packed_, width_, width_, height_, memcpy_default, stream_));
    packed_ += width_ * std::exchange(height_, 0);
  }

  std::byte* packed_;
  bool packs_;
  void* stream_ = own_stream();
  std::byte* first_ = nullptr;
  std::size_t width_ = 0, height_ = 0, pitch_ = 0;
};

void move_runs(const Buffer& buffer, std::byte* packed, std::size_t size, bool packs) {
  if (size == 0) return;
  if (is_on_gpu(buffer.first_byte()) || is_on_gpu(packed)) {
    prepare_gpu_memory(is_on_gpu(packed) ? packed : buffer.first_byte(), 1);
    GpuCopies copies(packed, packs);
    buffer.for_each_run(size, [&](std::byte* run, std::size_t bytes) { copies.add(run, bytes); });
    return copies.finish();
  }
  buffer.for_each_run(size, [&](std::byte* run, std::size_t bytes) {
    std::memmove(packs ? packed : run, packs ? run : packed, bytes);
    packed += bytes;
  });
}

void free_pinned(std::byte* address) {
  Kept& all = kept();
  if (const auto known = all.pinned_sizes.find(address); known != all.pinned_sizes.end())
    all.free_pinned.emplace(known->second, address);
}

Scratch allocate_pinned(std::size_t size) {
  constexpr std::size_t smallest = 64 << 10;
  size = std::bit_ceil(std::max(size, smallest));
  void* address = nullptr;
  if (const auto spare = kept().free_pinned.extract(size)) {
    address = spare.mapped();
  } else {
    check_cuda(cudaMallocHost(&address, size));
    kept().pinned_sizes[static_cast<std::byte*>(address)] = size;
  }
  return {static_cast<std::byte*>(address), free_pinned};
}

}  // namespace

bool is_on_gpu(const void* address) {
  const auto number = reinterpret_cast<std::uint64_t>(address);
  return number >= driver::host_visible_window_end && number < abi::device_window_end;
}

int prepare_gpu_memory(const void* address, std::size_t size) {
  const int device = gpuvpPrepareForNetwork != nullptr ? gpuvpPrepareForNetwork(address, size) : -1;
  if (device < 0)
    fail(MPI_ERR_BUFFER, "a buffer in GPU memory is not within one allocation, or its GPU has had a fault");
  return device;
}

void pack(const Buffer& from, std::byte* packed) { move_runs(from, packed, from.size(), true); }

void unpack(const std::byte* packed, std::size_t size, const Buffer& into) {
  move_runs(into, const_cast<std::byte*>(packed), size, false);
}

Scratch allocate_scratch(std::size_t size, bool pinned) {
  if (pinned) return allocate_pinned(size);
  return {static_cast<std::byte*>(::operator new(size)), [](std::byte* given) { ::operator delete(given); }};
}

Contiguous::Contiguous(Buffer buffer, Where where) : buffer_(std::move(buffer)) {
  if (size() == 0) return;
  const bool on_gpu = is_on_gpu(buffer_.first_byte());
  if (on_gpu) prepare_gpu_memory(buffer_.first_byte(), buffer_.is_dense() ? size() : 1);
  if (!buffer_.is_dense() || where == Where::in_a_copy || (on_gpu && where == Where::on_the_host))
    copy_ = allocate_scratch(size(), on_gpu);
}

const Contiguous& Contiguous::load() const {
  if (copy_) pack(buffer_, copy_.get());
  return *this;
}

void Contiguous::store(std::size_t bytes) const {
  if (copy_) unpack(copy_.get(), bytes, buffer_);
}

}  // namespace gpuvp::guest::mpi
