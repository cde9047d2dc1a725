#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <string>
#include <thread>

#include "platform/native/observer/observer.h"

namespace gpuvp::platform::observer {
namespace {

using namespace std::chrono_literals;

Page& map_page() {
  const char* path = std::getenv(page_variable);
  const int file = path != nullptr ? ::open(path, O_RDWR | O_CLOEXEC) : -1;
  void* memory = ::mmap(nullptr, sizeof(Page), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (memory == MAP_FAILED) ::_exit(EXIT_FAILURE);  // gpuvp is gone
  ::close(file);
  return *static_cast<Page*>(memory);
}

}  // namespace

Page& page() {
  static Page& shared = map_page();
  return shared;
}

void give_up(std::string_view reason) {
  reason.copy(page().failure.data(), page().failure.size() - 1);
  ::_exit(EXIT_FAILURE);
}

void* runtime_function(const char* name) {
  if (void* next = ::dlsym(RTLD_NEXT, name)) return next;
  // Python loads its modules' libraries out of that search's sight.
  for (const char* file : {"libcudart.so.13", "libcudart.so.12", "libcudart.so.11.0"}) {
    void* library = ::dlopen(file, RTLD_LAZY | RTLD_NOLOAD);
    if (void* function = library != nullptr ? ::dlsym(library, name) : nullptr) return function;
  }
  give_up(std::string("its CUDA runtime has no ") + name);
}

void await_window() {
  // A core that has just slept is slow, and so is waking on time.
  constexpr auto spin = 20ms;
  Page& shared = page();
  shared.arrived = true;
  for (;;) {
    const Instant now = Clock::now(), opens = shared.opens;
    const bool is_over = now >= shared.closes.load();
    if (now >= opens && !is_over) return;
    if (is_over || opens > now + spin) std::this_thread::sleep_for(1ms);
  }
}

void count_wait(Waits Page::*kind) {
  Page& shared = page();
  if (shared.task != Task::count_steps) return;
  const Instant now = Clock::now();
  if (now < shared.opens.load() || now >= shared.closes.load()) return await_window();
  if (now < shared.counts_from.load()) return;
  Waits& waits = shared.*kind;
  if (waits.count++ == 0) waits.first = now;
  waits.last = now;
}

}  // namespace gpuvp::platform::observer
