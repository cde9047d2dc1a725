// Uses two of the labs' devices as a Linux program would. It prints each expectation that fails.
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/time.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <initializer_list>

#include "../../../apps/labs/1-device/starter/gcd_registers.h"

#define EXPECT(condition) ((condition) ? 0 : std::printf("line %d: %s\n", __LINE__, #condition))

namespace {

struct Device {
  explicit Device(const char* path)
      : file(open(path, O_RDWR)), page(mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)) {}

  volatile std::uint32_t& at(gcd::Register offset) const { return static_cast<std::uint32_t*>(page)[offset / 4]; }

  /// A job of 100 us.
  void start(std::uint32_t unmask = 1) const {
    EXPECT(at(gcd::result) <= 3);
    at(gcd::a) = 30'000;
    at(gcd::b) = 3;
    at(gcd::control) = gcd::interrupt_enable;
    at(gcd::start) = 1;
    EXPECT(write(file, &unmask, sizeof unmask) == sizeof unmask);
  }

  /// The count of interrupts, or minus errno.
  int wait() const {
    int count = 0;
    return read(file, &count, sizeof count) == sizeof count ? count : -errno;
  }

  int file;
  void* page;
};

long microseconds(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return now.tv_nsec / 1000;
}

bool holds(const char* path, const char* text) {
  char found[64] = "";
  return read(open(path, O_RDONLY), found, sizeof found - 1) > 0 && std::strcmp(found, text) == 0;
}

void alarm_soon(int flags) {
  struct sigaction action {};
  action.sa_handler = [](int) {};
  action.sa_flags = flags;
  sigaction(SIGALRM, &action, nullptr);
  const itimerval soon{.it_value = {0, 20}};
  setitimer(ITIMER_REAL, &soon, nullptr);
}

void try_read(const Device& device) {
  const long start = microseconds(CLOCK_MONOTONIC);
  const long used = microseconds(CLOCK_THREAD_CPUTIME_ID);
  device.start();
  EXPECT(device.wait() == 1 && device.at(gcd::status) == gcd::done);
  EXPECT(microseconds(CLOCK_MONOTONIC) - start >= 100 && microseconds(CLOCK_MONOTONIC) - start < 110);
  EXPECT(microseconds(CLOCK_THREAD_CPUTIME_ID) - used < 10);

  device.start();
  alarm_soon(0);
  EXPECT(device.wait() == -EINTR);
  alarm_soon(SA_RESTART);
  EXPECT(device.wait() == 2);

  // A masked line interrupts once it is unmasked, since it is still high.
  device.start(0);
  usleep(200);
  fcntl(device.file, F_SETFL, O_NONBLOCK);
  EXPECT(device.wait() == -EAGAIN);
  fcntl(device.file, F_SETFL, 0);
  const int unmask = 1;
  EXPECT(write(device.file, &unmask, sizeof unmask) == sizeof unmask && device.wait() == 3);
}

void try_poll_and_select(const Device& quiet, const Device& device) {
  pollfd both[] = {{quiet.file, POLLIN, 0}, {device.file, POLLIN, 0}};
  EXPECT(poll(both, 2, 1) == 0);
  device.start();
  EXPECT(poll(both, 2, -1) == 1 && both[0].revents == 0 && both[1].revents == POLLIN && device.wait() == 1);

  device.start();
  for (const long patience : {10, 1000}) {
    fd_set set{};
    FD_SET(quiet.file, &set);
    FD_SET(device.file, &set);
    timeval timeout{0, patience};
    const int ready = patience > 100 ? 1 : 0;
    EXPECT(select(device.file + 1, &set, nullptr, nullptr, &timeout) == ready);
    EXPECT(!FD_ISSET(quiet.file, &set) && FD_ISSET(device.file, &set) == ready);
  }
}

void try_refusals(const Device& device) {
  char bytes[8];
  EXPECT(open("/dev/uio2", O_RDWR) < 0);
  EXPECT(read(device.file, bytes, sizeof bytes) < 0 && errno == EINVAL);
  EXPECT(mmap(nullptr, 8192, PROT_READ, MAP_SHARED, device.file, 0) == MAP_FAILED && errno == EINVAL);
  EXPECT(mmap(nullptr, 4096, PROT_READ, MAP_SHARED, device.file, 4096) == MAP_FAILED && errno == EINVAL);
}

}  // namespace

int main(int argc, char** argv) {
  const Device first("/dev/uio0");
  const Device second("/dev/uio1");
  const auto is = [&](const char* word) { return argc > 1 && std::strcmp(argv[1], word) == 0; };
  if (is("masked")) return first.start(0), first.wait();
  if (is("refused")) first.at(gcd::identity) = 1;

  EXPECT(holds("/sys/class/uio/uio1/name", "gcd\n"));
  EXPECT(holds("/sys/class/uio/uio0/maps/map0/addr", "0x0000010000001000\n"));
  EXPECT(holds("/sys/class/uio/uio0/maps/map0/size", "0x0000000000001000\n"));
  EXPECT(first.at(gcd::identity) == gcd::identity_value);
  try_read(first);
  try_poll_and_select(first, second);
  try_refusals(first);
  EXPECT(munmap(first.page, 4096) == 0);
  std::puts("done");
}
