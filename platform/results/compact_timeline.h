#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/event_sink.h"

namespace gpuvp::platform {

/// The spans of a whole run for report.html, at about ten bytes each. Whenever they outgrow the budget the resolution
/// is lowered: the spans of a track that fit within it together are replaced by their sums.
///
/// A span is a row of LEB128 numbers, with times in nanoseconds, which page/spans.js reads:
///
///     2 * kind,      gap since the last span, length, the numbers among its details
///     2 * kind + 1,  gap since the last span, length, how many it sums, their total length
class CompactTimeline {
 public:
  /// It takes a third more in the page, which is to stay under 20 MB.
  static constexpr Bytes default_budget = 12_MiB;

  explicit CompactTimeline(Bytes budget = default_budget);

  /// Tracks are numbered from 0, in the order of these calls.
  void add_track(std::string_view group, std::string_view name);
  void add_span(TrackId track, std::string_view name, Time start, Time end, std::initializer_list<SpanDetail> details);

  /// Everything, as JSON.
  std::string finish();

 private:
  /// What spans have in common: a name, and all of their details but the numbers.
  struct Kind {
    std::string json;
    std::size_t numbers = 0;
    bool is_kernel = false;
  };

  struct Span {
    std::size_t kind = 0;
    std::int64_t start = 0, end = 0;
    std::uint64_t count = 1;
    std::int64_t busy = 0;
  };

  struct Track {
    std::string group, name;
    std::string bytes;
    std::uint64_t written = 0;
    std::int64_t written_until = 0;
    // Spans that are not written yet, since more may join them: their sums by kind, and the numbers of a lone one.
    std::vector<Span> open;
    std::string open_numbers;
    std::int64_t open_until = 0;
  };

  std::size_t kind_of(std::string_view name, std::initializer_list<SpanDetail> details);
  void add(Track& track, const Span& span, std::string_view numbers);
  void join(Track& track, const Span& span) const;
  void close(Track& track);
  void write(Track& track, const Span& span, std::string_view numbers);
  void coarsen();
  void rewrite(Track& track);

  Bytes budget_, used_;
  Bytes room_for_names_;
  std::int64_t resolution_ = 0;
  std::uint64_t tracks_left_out_ = 0;
  std::vector<Track> tracks_;
  std::vector<Kind> kinds_;
  std::unordered_map<std::string, std::size_t> kinds_by_key_;
  std::string key_, numbers_;  // scratch
};

}  // namespace gpuvp::platform
