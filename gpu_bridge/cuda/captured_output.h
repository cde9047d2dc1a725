#pragma once

#include <cstdio>
#include <string>

#include "base/files.h"

namespace gpuvp::bridge::cuda {

/// Diverts one of this process's standard streams while it lives. The driver prints a kernel's printf and assert
/// text there, and offers it in no other way.
class CapturedOutput {
 public:
  explicit CapturedOutput(std::FILE* stream);
  CapturedOutput(const CapturedOutput&) = delete;
  CapturedOutput& operator=(const CapturedOutput&) = delete;
  ~CapturedOutput();

  /// What was written since the last call.
  std::string take();

 private:
  std::FILE* stream_;
  FileDescriptor original_;
  FileDescriptor file_;
};

}  // namespace gpuvp::bridge::cuda
