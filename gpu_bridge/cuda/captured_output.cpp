#include "gpu_bridge/cuda/captured_output.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/error.h"

namespace gpuvp::bridge::cuda {
namespace {

void check(bool succeeded) {
  if (!succeeded) throw UnavailableError(fmt::format("cannot capture what kernels print: {}", std::strerror(errno)));
}

}  // namespace

CapturedOutput::CapturedOutput(std::FILE* stream)
    : stream_(stream),
      original_(::fcntl(::fileno(stream), F_DUPFD_CLOEXEC, 0)),
      file_(::memfd_create("gpuvp-output", MFD_CLOEXEC)) {
  std::fflush(stream_);
  check(file_ && ::dup2(file_.get(), ::fileno(stream_)) >= 0);
}

CapturedOutput::~CapturedOutput() {
  std::fflush(stream_);
  ::dup2(original_.get(), ::fileno(stream_));
}

std::string CapturedOutput::take() {
  std::fflush(stream_);
  const off_t size = ::lseek(file_.get(), 0, SEEK_CUR);
  check(size >= 0);
  if (size == 0) return {};
  std::string text(size, '\0');
  check(::pread(file_.get(), text.data(), text.size(), 0) == size);
  check(::lseek(file_.get(), 0, SEEK_SET) == 0);
  return text;
}

}  // namespace gpuvp::bridge::cuda
