#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/child_process.h"
#include "base/files.h"
#include "platform/native/measurement.h"
#include "platform/native/observer/page.h"

namespace gpuvp::platform {

/// One real process of a tenant, with the observer in it. observer/page.h says when it is held.
class NativeTenant {
 public:
  using Instant = observer::Instant;

  NativeTenant(std::string name, HostCommand command, observer::Task task, const observer::StreamLengths& streams = {});

  const std::string& name() const { return name_; }
  const observer::Page& page() const { return *page_; }

  // Each of these throws an Error if the process has ended instead.
  bool has_arrived() { return reached(page_->arrived); }
  bool has_finished() { return reached(page_->finished); }
  void require_running();

  /// Lets it run from `opens` until `closes`. A command's waits are counted anew, once it has had time to settle.
  void open_window(Instant opens, Instant closes = Instant::max());
  /// Lets a program that has finished exit.
  void release() { page_->may_exit = true; }
  /// Throws an Error if it fails.
  void await_exit(const std::atomic<bool>* stop);

  // Of a program that has finished.
  Time span() const { return page_->last_end - page_->first_start; }
  std::vector<StreamKernels> kernel_times() const;
  /// Of a command: the mean time between its waits of that kind in the window. None if they were too few to tell.
  std::optional<Time> interval(bool whole_device) const;

 private:
  struct Unmap {
    void operator()(observer::Page* page) const;
  };

  bool reached(const std::atomic<bool>& mark);
  [[noreturn]] void fail(int exit_code) const;

  std::string name_;
  TemporaryFolder folder_;
  std::filesystem::path page_file_ = absolute(folder_.path()) / "page";
  std::unique_ptr<observer::Page, Unmap> page_;
  std::optional<ChildProcess> process_;
};

}  // namespace gpuvp::platform
