#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "base/event_sink.h"
#include "base/files.h"
#include "base/json_writer.h"
#include "platform/results/compact_timeline.h"

namespace gpuvp::platform {

/// Writes spans to a file in Chrome's trace format as they come, and keeps the notices.
class Timeline : public EventSink {
 public:
  /// Viewers grow slow beyond this. Later spans are dropped, with a notice.
  static constexpr Bytes default_size_limit = 64_MiB;

  /// `compact` gets every span, also those beyond the limit.
  explicit Timeline(const std::filesystem::path& path, Bytes size_limit = default_size_limit,
                    CompactTimeline* compact = nullptr);

  TrackId track(std::string_view group, std::string_view name) override;
  void span(TrackId track, std::string_view name, Time start, Time end,
            std::initializer_list<SpanDetail> details) override;
  void notice(std::string_view text) override;

  /// Ends the file. If any of it could not be written, it is left with no events, and there is a notice.
  void finish();
  const std::vector<std::string>& notices() const { return notices_; }

 private:
  void write_name(std::string_view kind, std::size_t group, std::size_t track, std::string_view name);
  void flush();

  std::filesystem::path path_;
  FileDescriptor file_;
  int write_error_ = 0;
  const Bytes size_limit_;
  CompactTimeline* compact_;
  Bytes written_;
  bool full_ = false;
  JsonWriter json_{JsonWriter::Layout::compact};
  std::string line_;  // scratch
  std::map<std::string, std::size_t, std::less<>> groups_;
  std::map<std::pair<std::size_t, std::string>, TrackId> tracks_;
  std::vector<std::size_t> group_of_track_;
  std::vector<std::string> notices_;
};

}  // namespace gpuvp::platform
