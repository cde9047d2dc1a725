#include "gpu_bridge/remote/socket.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sched.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstring>

namespace gpuvp::bridge {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto check_period = 50ms;
constexpr auto longest_farewell = 1s;

}  // namespace

Socket::Socket(FileDescriptor descriptor, Patience patience) : descriptor_(std::move(descriptor)), patience_(patience) {
  ::fcntl(descriptor_.get(), F_SETFL, 0);  // whoever connected or accepted it may have made it non-blocking
  if (patience_.stop == nullptr && patience_.limit == never) return;
  const timeval period{.tv_usec = check_period / 1us};
  ::setsockopt(descriptor_.get(), SOL_SOCKET, SO_RCVTIMEO, &period, sizeof period);
}

std::size_t Socket::receive(std::span<std::byte> room) const {
  if (patience_.spin > Time::zero()) {
    for (const auto start = Clock::now(); Clock::now() - start < patience_.spin; ::sched_yield()) {
      const ssize_t count = ::recv(descriptor_.get(), room.data(), room.size(), MSG_DONTWAIT);
      if (count > 0) return count;
      if (count == 0 || errno != EAGAIN) break;
    }
  }
  for (Time waited{};; go_on_waiting(waited, errno == EAGAIN)) {
    const ssize_t count = ::recv(descriptor_.get(), room.data(), room.size(), 0);
    if (count > 0) return count;
    if (count == 0 || (errno != EAGAIN && errno != EINTR)) throw ConnectionClosed();
  }
}

std::size_t Socket::send(std::span<const std::byte> head, std::span<const std::byte> tail) const {
  std::array parts{iovec{const_cast<std::byte*>(head.data()), head.size()},
                   iovec{const_cast<std::byte*>(tail.data()), tail.size()}};
  const msghdr message{.msg_iov = parts.data(), .msg_iovlen = parts.size()};
  const ssize_t count = ::sendmsg(descriptor_.get(), &message, MSG_DONTWAIT | MSG_NOSIGNAL);
  if (count >= 0) return count;
  if (errno != EAGAIN && errno != EINTR) throw ConnectionClosed();
  return 0;
}

bool Socket::await_room(bool or_input) const {
  pollfd wanted{.fd = descriptor_.get(), .events = static_cast<short>(or_input ? POLLOUT | POLLIN : POLLOUT)};
  for (Time waited{};;) {
    const int ready = ::poll(&wanted, 1, check_period / 1ms);
    if (ready > 0) return (wanted.revents & POLLIN) != 0;
    go_on_waiting(waited, ready == 0);
  }
}

void Socket::finish() const {
  const auto is_set = [](const std::atomic<bool>* flag) { return flag != nullptr && *flag; };
  ::shutdown(descriptor_.get(), SHUT_WR);
  const auto deadline = Clock::now() + longest_farewell;
  std::array<std::byte, 1 << 14> unwanted;
  pollfd input{.fd = descriptor_.get(), .events = POLLIN};
  while (Clock::now() < deadline && !is_set(patience_.stop) && !is_set(patience_.found_silent)) {
    if (::poll(&input, 1, check_period / 1ms) > 0 && ::recv(input.fd, unwanted.data(), unwanted.size(), 0) <= 0) return;
  }
}

void Socket::go_on_waiting(Time& waited, bool period_ran_out) const {
  if (patience_.stop != nullptr && *patience_.stop) throw Interrupted();
  if (period_ran_out) waited += check_period;
  if (waited < patience_.limit && (patience_.found_silent == nullptr || !*patience_.found_silent)) return;
  if (patience_.found_silent != nullptr) *patience_.found_silent = true;
  throw Silence();
}

std::pair<FileDescriptor, FileDescriptor> socket_pair() {
  int ends[2];
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
    throw UnavailableError(fmt::format("cannot make a socket pair: {}", std::strerror(errno)));
  }
  return {FileDescriptor(ends[0]), FileDescriptor(ends[1])};
}

}  // namespace gpuvp::bridge
