#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "base/event_sink.h"
#include "base/files.h"

namespace gpuvp::platform {

/// A file of results that is written piece by piece. If it cannot be, it is left empty and there is a notice, so that a
/// full disk does not cost the run its summary.
class OutputFile {
 public:
  OutputFile(const std::filesystem::path& path, EventSink& notices);
  ~OutputFile() { flush(); }

  void write(std::string_view text);
  void flush();
  Bytes size() const { return size_; }

 private:
  void fail();

  const std::string name_;
  EventSink& notices_;
  FileDescriptor file_;
  std::string pending_;
  Bytes size_;
};

}  // namespace gpuvp::platform
