#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "platform/os/files/open_file.h"

/// A program's standard streams look the same wherever they lead, so that it runs the same. One that has to wait for a
/// terminal or a pipe throws Interrupted once `stop` is true.
namespace gpuvp::platform {

/// Either descriptor may be absent.
struct OutputDestinations {
  FileDescriptor user;  ///< its errors are the program's
  FileDescriptor log;   ///< is given up at its first error
  std::function<void(int)> on_log_error;
};

std::shared_ptr<OpenFile> output_stream(OutputDestinations destinations, const std::atomic<bool>& stop);
std::shared_ptr<OpenFile> input_stream(FileDescriptor source, const std::atomic<bool>& stop);

}  // namespace gpuvp::platform
