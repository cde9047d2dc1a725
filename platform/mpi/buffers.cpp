#include "platform/mpi/buffers.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "models/gpu/device/executor.h"
#include "platform/os/process/process.h"

namespace gpuvp::platform::mpi {
namespace {

/// A longer message from or to GPU memory is surely a slip, and would have to rest in the host's.
constexpr Bytes largest_on_gpu = 16_GiB;

/// Stands in for the host's side of a GPU copy, from address 0.
class Bounce : public models::HostMemory {
 public:
  explicit Bounce(std::span<std::byte> bytes) : bytes_(bytes) {}

  void read(std::uint64_t address, std::span<std::byte> bytes) override {
    std::memcpy(bytes.data(), &bytes_[address], bytes.size());
  }
  void write(std::uint64_t address, std::span<const std::byte> bytes) override {
    std::memcpy(&bytes_[address], bytes.data(), bytes.size());
  }

 private:
  std::span<std::byte> bytes_;
};

/// To a recording, each request is a stream of its own, since requests may complete in any order.
std::uint64_t stream_label(const Posted& request) { return std::uint64_t{0xFF} << 56 | request.serial; }

[[noreturn]] void refuse(const Posted& request, std::string_view cause) {
  throw Error(fmt::format("the {} bytes at {:#x} that it {} {}", request.size, request.address,
                          request.call == mpi_abi::Call::send ? "sends" : "receives into", cause));
}

void copy_on_gpu(const Rank& rank, const Posted& request, const abi::Copy& copy, std::span<const std::byte> upload,
                 Bounce download) {
  try {
    rank.executor->copy(copy, upload, stream_label(request), download);
  } catch (const models::ContextFault& fault) {
    if (fault.kind() != abi::Fault::launch_failure) throw;
    refuse(request, fmt::format("cannot be reached on the GPU: {}", fault.what()));
  }
}

std::vector<std::span<std::byte>> host_pieces(const Rank& rank, const Posted& request) {
  const bool sends = request.call == mpi_abi::Call::send;
  try {
    return rank.process->memory().pieces(request.address, request.size,
                                         sends ? models::Access::read : models::Access::write);
  } catch (const ErrnoError&) {
    refuse(request, sends ? "are not all its memory" : "are not all memory that it may write");
  }
}

}  // namespace

bool is_on_gpu(const Posted& request) {
  return request.size > 0 && request.address >= driver::host_visible_window_end &&
         request.address < abi::device_window_end;
}

models::Endpoint endpoint_of(const Rank& rank, const Posted& request) {
  models::Endpoint end{rank.place.node, rank.place.process};
  if (is_on_gpu(request)) end.gpu = rank.place.gpus[request.gpu];
  return end;
}

void check_buffer(const Rank& rank, const Posted& request) {
  if (!is_on_gpu(request)) {
    host_pieces(rank, request);
  } else if (request.gpu >= rank.place.gpus.size() || request.size > largest_on_gpu.count) {
    refuse(request, fmt::format("are on no GPU of its own, or over the limit of {}", to_text(largest_on_gpu)));
  }
}

std::vector<std::byte> read_buffer(const Rank& rank, const Posted& send) {
  std::vector<std::byte> bytes;
  if (is_on_gpu(send)) {
    bytes.resize(send.size);
    copy_on_gpu(rank, send, {.direction = abi::Direction::to_host, .from = send.address, .width = send.size}, {},
                Bounce(bytes));
  } else {
    for (const std::span<std::byte> piece : host_pieces(rank, send))
      bytes.insert(bytes.end(), piece.begin(), piece.end());
  }
  return bytes;
}

void write_buffer(const Rank& rank, const Posted& receive, std::span<const std::byte> bytes) {
  bytes = bytes.first(std::min(bytes.size(), receive.size));
  if (is_on_gpu(receive))
    return copy_on_gpu(rank, receive, {.to = receive.address, .width = bytes.size()}, bytes, Bounce({}));
  for (const std::span<std::byte> piece : host_pieces(rank, receive)) {
    const std::size_t count = std::min(piece.size(), bytes.size());
    std::copy_n(bytes.begin(), count, piece.begin());
    bytes = bytes.subspan(count);
  }
}

void copy_buffer(const Rank& receiver, const Posted& receive, const Rank& sender, const Posted& send) {
  if (is_on_gpu(send) || is_on_gpu(receive)) return write_buffer(receiver, receive, read_buffer(sender, send));
  Posted rest = receive;
  for (const std::span<std::byte> piece : host_pieces(sender, send)) {
    write_buffer(receiver, rest, piece);
    rest.address += std::min(piece.size(), rest.size);
    rest.size -= std::min(piece.size(), rest.size);
  }
}

}  // namespace gpuvp::platform::mpi
