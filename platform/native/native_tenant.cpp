#include "platform/native/native_tenant.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <sstream>

#include "base/error.h"
#include "platform/native/native_build.h"

namespace gpuvp::platform {
namespace {

using observer::Page;
using observer::Task;

constexpr std::uint64_t fewest_waits = 4;

Page* create_page(const std::filesystem::path& path) {
  replace_file(path, std::string(sizeof(Page), '\0'));
  const FileDescriptor file(::open(path.c_str(), O_RDWR | O_CLOEXEC));
  void* memory = ::mmap(nullptr, sizeof(Page), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (memory == MAP_FAILED) throw Error(fmt::format("{}: cannot map it: {}", path.string(), std::strerror(errno)));
  return new (memory) Page;
}

}  // namespace

void NativeTenant::Unmap::operator()(Page* page) const { ::munmap(page, sizeof *page); }

NativeTenant::NativeTenant(std::string name, HostCommand command, Task task, const observer::StreamLengths& streams)
    : name_(std::move(name)), page_(create_page(page_file_)) {
  page_->task = task;
  page_->streams = streams;
  // LD_PRELOAD cannot name a path with a space in it, and gpuvp's own may have one.
  const std::filesystem::path library = page_file_.parent_path() / "observer.so";
  create_symlink(support_file("observer.so"), library);
  const char* others = std::getenv("LD_PRELOAD");
  command.environment.push_back(fmt::format("LD_PRELOAD={}:{}", library.string(), others != nullptr ? others : ""));
  command.environment.push_back(fmt::format("{}={}", observer::page_variable, page_file_.string()));
  // Otherwise a kernel is loaded at its first launch, within the span.
  if (task != Task::count_steps) command.environment.emplace_back("CUDA_MODULE_LOADING=EAGER");
  process_.emplace(command, folder_.path() / "log");
}

void NativeTenant::require_running() {
  if (const std::optional<int> code = process_->exit_code()) fail(*code);
}

bool NativeTenant::reached(const std::atomic<bool>& mark) {
  if (!mark) require_running();
  return mark;
}

void NativeTenant::open_window(Instant opens, Instant closes) {
  constexpr int settling_parts = 10;
  page_->counts_from = opens + (closes - opens) / settling_parts;
  page_->device_waits.count = page_->stream_waits.count = 0;
  page_->opens = opens;
  page_->closes = closes;
}

void NativeTenant::await_exit(const std::atomic<bool>* stop) {
  if (const int code = process_->wait(stop); code != 0) fail(code);
}

std::vector<StreamKernels> NativeTenant::kernel_times() const {
  std::vector<StreamKernels> streams;
  std::istringstream lines(read_file(page_file_.string() + observer::kernel_file_suffix, 1_GiB));
  for (std::string line; std::getline(lines, line);) {
    std::istringstream numbers(line);
    numbers >> streams.emplace_back().digest;
    for (std::int64_t time = 0; numbers >> time;) streams.back().times.emplace_back(std::chrono::nanoseconds(time));
  }
  return streams;
}

std::optional<Time> NativeTenant::interval(bool whole_device) const {
  const observer::Waits& waits = whole_device ? page_->device_waits : page_->stream_waits;
  if (waits.count < fewest_waits) return {};
  return (waits.last.load() - waits.first.load()) / static_cast<std::int64_t>(waits.count - 1);
}

void NativeTenant::fail(int exit_code) const {
  const std::string output = process_->output();
  if (exit_code == ChildProcess::not_started) throw InputError(fmt::format("tenant \"{}\": {}", name_, output));
  std::string cause = page_->failure.data();
  if (cause.empty() && exit_code != 0) cause = fmt::format("it exited with code {}", exit_code);
  if (!cause.empty()) {
    throw Error(fmt::format("tenant \"{}\" failed on the real GPU: {}{}{}", name_, cause,
                            output.empty() ? "" : ". It printed:\n", output));
  }
  if (page_->task == Task::count_steps) {
    cause = page_->arrived ? "its command ended too soon. Make it repeat its step until it is stopped"
                           : "its command ended, and no wait for the GPU was seen. End each step with one, such as "
                             "torch.cuda.synchronize()";
  } else {
    cause = page_->arrived ? "it ended without its exit handlers, so its times are lost. Return from main"
                           : "no GPU operation was seen. If it has a `native` program, link that with -cudart shared";
  }
  throw InputError(fmt::format("tenant \"{}\" cannot be measured: {}", name_, cause));
}

}  // namespace gpuvp::platform
