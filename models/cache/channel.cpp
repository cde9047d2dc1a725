#include "models/cache/channel.h"

#include <algorithm>

namespace gpuvp::models {
namespace {

/// Bandwidth is kept to over about this long. Within it, the order of requests is not known anyway.
constexpr Time shortest_period = 32ns;
constexpr std::size_t calendar_periods = 8192;

}  // namespace

Channel::Channel(Time per_line)
    : per_line_(std::max(per_line, Time{1})),
      lines_per_period_(shortest_period / per_line_ + 1),
      period_(lines_per_period_ * per_line_),
      calendar_(calendar_periods) {}

Time Channel::book(Time time) {
  for (std::int64_t number = time / period_;; ++number) {
    Period& period = calendar_[static_cast<std::size_t>(number) % calendar_periods];
    if (period.number != number) period = {number, 0};
    if (period.lines == lines_per_period_) continue;
    return std::max(Time{}, number * period_ + period.lines++ * per_line_ - time);
  }
}

}  // namespace gpuvp::models
