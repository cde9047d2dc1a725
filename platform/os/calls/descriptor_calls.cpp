#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "platform/os/calls/file_abi.h"
#include "platform/os/calls/system_call.h"
#include "platform/os/calls/uio_calls.h"
#include "platform/os/process/process.h"

namespace gpuvp::platform {
namespace {

using models::Access;

/// Files behave as if they were all in the page cache.
constexpr Bandwidth file_copy_rate{5e9};

struct Buffer {
  std::uint64_t address, size;
};

OpenFile& file_of(const SystemCall& call) { return *call.process.descriptors().at(call.integer(0)); }

/// Offers `move` each piece of the buffers, until it takes less than a whole one.
template <class Move>
std::int64_t transfer(const SystemCall& call, std::span<const Buffer> buffers, Access access, Move move) {
  std::vector<std::span<std::byte>> pieces;
  for (const Buffer& buffer : buffers)
    std::ranges::copy(call.memory.pieces(buffer.address, buffer.size, access), std::back_inserter(pieces));
  std::uint64_t total = 0;
  for (const std::span<std::byte> piece : pieces) {
    const std::size_t moved = move(piece, total);
    total += moved;
    if (moved < piece.size()) break;
  }
  call.charge(file_copy_rate.time_of({total}));
  return static_cast<std::int64_t>(total);
}

std::int64_t read_into(const SystemCall& call, std::span<const Buffer> buffers) {
  OpenFile& file = file_of(call);
  return transfer(call, buffers, Access::write,
                  [&](std::span<std::byte> piece, std::uint64_t) { return file.read(piece); });
}

std::int64_t write_from(const SystemCall& call, std::span<const Buffer> buffers) {
  OpenFile& file = file_of(call);
  try {
    return transfer(call, buffers, Access::read,
                    [&](std::span<std::byte> piece, std::uint64_t) { return file.write(piece); });
  } catch (const ErrnoError& error) {
    if (error.number == EPIPE) call.process.signals().send(call.thread, SIGPIPE);
    throw;
  }
}

std::vector<Buffer> one_buffer(const SystemCall& call) { return {{call[1], call[2]}}; }

std::int64_t read_buffer(const SystemCall& call) {
  auto* device = dynamic_cast<UioFile*>(&file_of(call));
  return device != nullptr ? read_uio(call, *device) : read_into(call, one_buffer(call));
}

std::int64_t write_buffer(const SystemCall& call) {
  const auto* device = dynamic_cast<UioFile*>(&file_of(call));
  return device != nullptr ? write_uio(call, *device) : write_from(call, one_buffer(call));
}

std::vector<Buffer> listed_buffers(const SystemCall& call) {
  if (call.integer(2) < 0 || call.integer(2) > UIO_MAXIOV) throw ErrnoError(EINVAL);
  std::vector<Buffer> buffers(call.integer(2));
  call.memory.read(call[1], std::as_writable_bytes(std::span(buffers)));
  return buffers;
}

std::int64_t read_at(const SystemCall& call) {
  const int file = file_of(call).host_descriptor();
  return transfer(call, one_buffer(call), Access::write, [&](std::span<std::byte> piece, std::uint64_t done) {
    return checked(::pread(file, piece.data(), piece.size(), static_cast<off_t>(call[3] + done)));
  });
}

std::int64_t write_at(const SystemCall& call) {
  const int file = file_of(call).host_descriptor();
  return transfer(call, one_buffer(call), Access::read, [&](std::span<std::byte> piece, std::uint64_t done) {
    return checked(::pwrite(file, piece.data(), piece.size(), static_cast<off_t>(call[3] + done)));
  });
}

std::int64_t close_file(const SystemCall& call) {
  file_of(call);
  call.process.descriptors().replace(call.integer(0), nullptr);
  return 0;
}

std::int64_t seek(const SystemCall& call) {
  return file_of(call).seek(static_cast<std::int64_t>(call[1]), call.integer(2));
}

std::int64_t truncate_file(const SystemCall& call) {
  return checked(::ftruncate(file_of(call).host_descriptor(), static_cast<off_t>(call[1])));
}

std::int64_t change_mode(const SystemCall& call) {
  // A file that is open only for reading may be the real one, even in a run alone.
  if (file_of(call).path.empty()) return 0;
  const std::filesystem::path path = call.process.files().for_changing(file_of(call).path, FileSystem::LastLink::keep);
  return checked(::chmod(path.c_str(), call.integer(1) & 0777));
}

std::int64_t file_status(const SystemCall& call) {
  call.memory.put(call[1], FileStatus(file_of(call).status()));
  return 0;
}

std::int64_t duplicate(const SystemCall& call) {
  return call.process.descriptors().add(call.process.descriptors().at(call.integer(0)));
}

std::int64_t duplicate_to(const SystemCall& call) {
  call.process.descriptors().replace(call.integer(1), call.process.descriptors().at(call.integer(0)));
  return call.integer(1);
}

std::int64_t control_descriptor(const SystemCall& call) {
  DescriptorTable& descriptors = call.process.descriptors();
  const std::shared_ptr<OpenFile> file = descriptors.at(call.integer(0));
  switch (call.integer(1)) {
    case F_DUPFD:
    case F_DUPFD_CLOEXEC:
      return descriptors.add(file, call.integer(2));
    case F_GETFL:
      return file->flags;
    case F_SETFL:
      file->flags = (file->flags & ~O_NONBLOCK) | (call.integer(2) & O_NONBLOCK);
      return 0;
    // There is no exec.
    case F_GETFD:
    case F_SETFD:
      return 0;
    default:
      throw ErrnoError(EINVAL);
  }
}

std::int64_t control_device(const SystemCall& call) {
  if (dynamic_cast<GpuDeviceFile*>(&file_of(call)) == nullptr) throw ErrnoError(ENOTTY);
  return control_gpu(call);
}

std::int64_t list_directory(const SystemCall& call) {
  struct [[gnu::packed]] EntryHeader {
    std::uint64_t inode, next_position;
    std::uint16_t size;
    unsigned char type;
  };

  auto* directory = dynamic_cast<Directory*>(&file_of(call));
  if (directory == nullptr) throw ErrnoError(ENOTDIR);
  std::uint64_t used = 0;
  while (const Directory::Entry* entry = directory->peek()) {
    const std::span name(entry->name.c_str(), entry->name.size() + 1);
    const auto size = static_cast<std::uint16_t>(round_up(sizeof(EntryHeader) + name.size(), 8));
    if (used + size > static_cast<std::uint32_t>(call[2])) return used > 0 ? static_cast<std::int64_t>(used) : -EINVAL;
    call.memory.put(call[1] + used, EntryHeader{entry->inode, directory->advance(), size, entry->type});
    call.memory.write(call[1] + used + sizeof(EntryHeader), std::as_bytes(name));
    used += size;
  }
  return static_cast<std::int64_t>(used);
}

constexpr SystemCallEntry entries[] = {
    {23, duplicate},             // dup
    {24, duplicate_to},          // dup3
    {25, control_descriptor},    // fcntl
    {29, control_device, 20ns},  // ioctl: it stands in for what NVIDIA's libraries do without a system call
    {46, truncate_file},         // ftruncate
    {52, change_mode},           // fchmod
    {57, close_file},            // close
    {61, list_directory},        // getdents64
    {62, seek},                  // lseek
    {63, read_buffer},           // read
    {64, write_buffer},          // write
    {65, [](const SystemCall& call) { return read_into(call, listed_buffers(call)); }},   // readv
    {66, [](const SystemCall& call) { return write_from(call, listed_buffers(call)); }},  // writev
    {67, read_at},                                                                        // pread64
    {68, write_at},                                                                       // pwrite64
    {71, decline},                                                                        // sendfile
    {80, file_status},                                                                    // fstat
    {81, succeed},                                                                        // sync
    {82, succeed},                                                                        // fsync
    {83, succeed},                                                                        // fdatasync
    {88, succeed},   // utimensat: every file has the same date
    {223, succeed},  // fadvise64
    {285, decline},  // copy_file_range
};

}  // namespace

std::span<const SystemCallEntry> descriptor_calls() { return entries; }

}  // namespace gpuvp::platform
