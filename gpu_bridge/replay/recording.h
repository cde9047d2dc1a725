#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "gpu_bridge/replay/recording_format.h"

namespace gpuvp::bridge::replay {

/// An open recording. Nothing in it changes, so sessions and forked runs share one.
class Recording {
 public:
  /// Throws an InputError that names the file and what is wrong with it.
  explicit Recording(const std::filesystem::path& path);

  const BlockFile& file() const { return file_; }
  const Index& index() const { return index_; }

 private:
  BlockFile file_;
  Index index_;
};

/// Reads one process's operations. Each call throws an InputError if the recording is damaged.
class OperationReader {
 public:
  OperationReader(const Recording& recording, const ProcessIndex& process)
      : file_(recording.file()), process_(process), content_(file_) {}

  std::uint64_t count(std::uint64_t stream) const;
  /// `number` is below the stream's count.
  Operation read(std::uint64_t stream, std::uint64_t number);
  ContentReader& content() { return content_; }

 private:
  const BlockFile& file_;
  const ProcessIndex& process_;
  ContentReader content_;
};

struct ProcessTotals {
  std::uint64_t streams = 0;
  std::uint64_t kernels = 0, copies = 0, fills = 0;
  std::uint64_t failures = 0;  ///< kernels that faulted, and operations that were refused
  Time measured{};             ///< the kernels' times on the card; the `cpu` back end leaves counters instead
  Bytes uploaded, downloaded;
};

ProcessTotals add_up(const Recording& recording, const ProcessIndex& process);

}  // namespace gpuvp::bridge::replay
