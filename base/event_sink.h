#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <variant>

#include "base/units.h"

namespace gpuvp {

/// One row of the timeline: a core, a stream, a copy engine.
enum class TrackId : std::uint32_t {};

struct SpanDetail {
  std::string_view name;
  std::variant<std::int64_t, std::string_view> value;
};

/// Where models tell what happened. This base class drops it all, for runs that keep no timeline.
class EventSink {
 public:
  virtual ~EventSink() = default;

  /// The row `name` under the heading `group`, such as "core 0" under "CPU". The same names give the same row.
  virtual TrackId track(std::string_view /*group*/, std::string_view /*name*/) { return {}; }
  /// The spans of one track must not overlap.
  virtual void span(TrackId /*track*/, std::string_view /*name*/, Time /*start*/, Time /*end*/,
                    std::initializer_list<SpanDetail> /*details*/) {}
  /// Something that the user should know and that is no error. A text that comes again is shown once.
  virtual void notice(std::string_view /*text*/) {}
};

}  // namespace gpuvp
