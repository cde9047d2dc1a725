#include "gpu_bridge/cuda/card_lock.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <thread>

#include "base/error.h"

namespace gpuvp::bridge::cuda {
namespace {

using Clock = std::chrono::steady_clock;

/// What the file holds. It is only advice: without it, or with garbage, kernels still run one at a time.
struct Turn {
  std::uint64_t client = 0;
  Clock::time_point start, last_use;
};

Turn read_turn(int file) {
  Turn turn;
  return ::pread(file, &turn, sizeof turn, 0) == sizeof turn ? turn : Turn{};
}

void write_turn(int file, const Turn& turn) {
  [[maybe_unused]] const auto count = ::pwrite(file, &turn, sizeof turn, 0);
}

bool is_recent(Clock::time_point time, std::chrono::nanoseconds span) {
  const Clock::time_point now = Clock::now();
  return time <= now && time > now - span;
}

}  // namespace

FileDescriptor CardLock::open(std::string_view card_id) {
  // Not under $TMPDIR, which differs between users.
  const std::string path = fmt::format("/tmp/gpuvp-card-{}.lock", card_id);
  const auto failure = [&](std::string_view cause) {
    return UnavailableError(
        fmt::format("{}: cannot open the file by which workers take turns on the GPU: {}", path, cause));
  };
  constexpr int flags = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
  constexpr mode_t open_to_all = 0666;
  FileDescriptor file(::open(path.c_str(), flags | O_RDWR | O_CREAT | O_EXCL, open_to_all));
  if (file) ::fchmod(file.get(), open_to_all);  // whatever the umask
  if (!file && errno == EEXIST) file = FileDescriptor(::open(path.c_str(), flags | O_RDWR));
  if (!file && errno == EACCES) file = FileDescriptor(::open(path.c_str(), flags | O_RDONLY));
  struct stat status {};
  if (!file || ::fstat(file.get(), &status) != 0) throw failure(std::strerror(errno));
  if (!S_ISREG(status.st_mode) || status.st_nlink != 1) throw failure("it is a link, or no plain file. Remove it");
  return file;
}

CardLock::CardLock(std::string_view card_id) : CardLock(open(card_id), ::getpid(), {}) {}

CardLock::CardLock(FileDescriptor file, std::uint64_t client, Turns turns)
    : file_(std::move(file)), client_(client), turns_(turns) {}

void CardLock::lock() {
  for (;;) {
    if (TEMP_FAILURE_RETRY(::flock(file_.get(), LOCK_EX)) != 0) {
      throw UnavailableError(fmt::format("cannot wait for a turn on the GPU: {}", std::strerror(errno)));
    }
    const Turn turn = read_turn(file_.get());
    if (turn.client == client_) return;
    if (!is_recent(turn.start, turns_.length) || !is_recent(turn.last_use, turns_.longest_gap)) break;
    ::flock(file_.get(), LOCK_UN);
    std::this_thread::sleep_for(1ms);
  }
  write_turn(file_.get(), {client_, Clock::now(), Clock::now()});
}

void CardLock::unlock() {
  Turn turn = read_turn(file_.get());
  turn.last_use = Clock::now();
  write_turn(file_.get(), turn);
  ::flock(file_.get(), LOCK_UN);
}

}  // namespace gpuvp::bridge::cuda
