#include "apps/gpuvp/stop_request.h"

#include <sys/mman.h>
#include <sys/time.h>

#include <algorithm>
#include <csignal>
#include <new>

namespace gpuvp::apps {
namespace {

struct SharedState {
  std::atomic<bool> stop = false;
  std::atomic<int> signal = 0;
};

constexpr int stop_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGALRM};

/// A signal handler can reach nothing but a global.
SharedState* shared = nullptr;

void on_signal(int signal) {
  int none = 0;
  shared->signal.compare_exchange_strong(none, signal);
  shared->stop = true;
}

void set_alarm(std::chrono::microseconds delay) {
  const itimerval timer{.it_value = {.tv_sec = delay / 1s, .tv_usec = (delay % 1s).count()}};
  ::setitimer(ITIMER_REAL, &timer, nullptr);
}

}  // namespace

StopRequest::StopRequest() {
  void* page = ::mmap(nullptr, sizeof(SharedState), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) throw std::bad_alloc();
  shared = new (page) SharedState;
  for (const int number : stop_signals) {
    // nohup has chosen to ignore a hang-up.
    if (std::signal(number, on_signal) == SIG_IGN && number == SIGHUP) std::signal(number, SIG_IGN);
  }
}

void StopRequest::request_after(Time wall_clock_time) const {
  set_alarm(std::max(std::chrono::ceil<std::chrono::microseconds>(wall_clock_time), 1us));
}

StopRequest::~StopRequest() {
  set_alarm({});
  for (const int number : stop_signals) std::signal(number, SIG_DFL);
  ::munmap(shared, sizeof(SharedState));
}

const std::atomic<bool>* StopRequest::flag() const { return &shared->stop; }

int StopRequest::signal() const { return shared->signal; }

bool StopRequest::timed_out() const { return signal() == SIGALRM; }

}  // namespace gpuvp::apps
