#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/event_sink.h"
#include "platform/debug/emit/waveforms.h"

namespace gpuvp::platform {

/// Makes busy signals of the spans that pass through it on their way to the timeline.
class Activity : public EventSink {
 public:
  Activity(Waveforms& waveforms, EventSink& timeline) : waveforms_(waveforms), timeline_(timeline) {}

  TrackId track(std::string_view group, std::string_view name) override;
  void span(TrackId track, std::string_view name, Time start, Time end,
            std::initializer_list<SpanDetail> details) override;
  void notice(std::string_view text) override { timeline_.notice(text); }

 private:
  /// The signals that a track's spans hold high.
  struct Track {
    TrackId in_timeline{};
    std::optional<Waveforms::Signal> always, while_polling;
    std::vector<Waveforms::Signal> during_kernels;
  };

  Waveforms& waveforms_;
  EventSink& timeline_;
  std::vector<Track> tracks_;
};

}  // namespace gpuvp::platform
