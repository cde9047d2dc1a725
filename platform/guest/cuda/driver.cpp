#include "platform/guest/cuda/driver.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <vector>

#include "platform/guest/cuda/errors.h"

namespace gpuvp::guest {
namespace {

/// Never destroyed, like the rest of the runtime.
std::vector<pid_t>& unnumbered_threads() {
  static auto* const threads = new std::vector<pid_t>;
  return *threads;
}

}  // namespace

int Driver::gpu_count() {
  if (gpu_count_ == 0) {
    driver::Description description{.version = driver::version};
    if (::ioctl(file(), driver::describe, &description) != 0) {
      report(
          "this program was built for another version of gpuvp, or was not started by it. Build it with gpuvp cc, "
          "and start it with gpuvp run",
          driver::Severity::failure);
      throw CudaError{cudaErrorInsufficientDriver};
    }
    gpu_count_ = static_cast<int>(description.gpu_count);
  }
  require(gpu_count_ > 0, cudaErrorNoDevice);
  return gpu_count_;
}

volatile std::uint64_t* Driver::open_context(int gpu) {
  driver::Context context{.gpu = static_cast<std::uint64_t>(gpu)};
  if (::ioctl(file(), driver::open_context, &context) != 0) {
    throw CudaError{errno == ENOMEM ? cudaErrorMemoryAllocation : cudaErrorInitializationError};
  }
  return static_cast<std::uint64_t*>(pointer_to(context.registers));
}

void Driver::close_context(int gpu) {
  driver::Context context{.gpu = static_cast<std::uint64_t>(gpu)};
  ::ioctl(file(), driver::close_context, &context);
}

void Driver::wait(const driver::Wait& wait) const {
  const auto* word = static_cast<const std::uint64_t*>(pointer_to(wait.address));
  while (__atomic_load_n(word, __ATOMIC_ACQUIRE) < wait.value) {
    require(::ioctl(file_, driver::wait, &wait) == 0 || errno == EINTR, cudaErrorUnknown);
  }
}

void Driver::spend(std::int64_t picoseconds) const {
  const driver::Spend spend{static_cast<std::uint64_t>(picoseconds)};
  ::ioctl(file_, driver::spend, &spend);
}

void Driver::report(const std::string& text, driver::Severity severity) {
  const driver::Report report{address_of(text.c_str()), severity};
  if (::ioctl(file(), driver::report, &report) != 0) std::fprintf(stderr, "gpuvp: %s\n", text.c_str());
}

int Driver::file() {
  if (file_ < 0) file_ = ::open(driver::device_path, O_RDWR | O_CLOEXEC);
  return file_;
}

std::uint32_t thread_number() {
  thread_local const std::uint32_t number = [] {
    const pid_t own = ::gettid();
    return own - ::getpid() - std::ranges::count_if(unnumbered_threads(), [&](pid_t other) { return other < own; });
  }();
  return number;
}

void leave_out_of_thread_numbers(pid_t thread) { unnumbered_threads().push_back(thread); }

}  // namespace gpuvp::guest
