#pragma once

#include <span>
#include <vector>

#include "platform/results/node_results.h"

namespace gpuvp::platform {

/// Samples at even steps, which double as a run goes on, so that any run has about 100 to 200 of them.
class ActivityLog {
 public:
  Time next_due() const { return samples_.empty() ? Time{} : later_by(samples_.back().time, step_); }

  /// At `next_due()`, or at the end of the run.
  void add(ActivitySample sample) {
    if (!samples_.empty() && samples_.back().time == sample.time) samples_.pop_back();
    samples_.push_back(std::move(sample));
    if (samples_.size() <= most_steps) return;
    for (std::size_t kept = 1; kept <= most_steps / 2; ++kept) samples_[kept] = std::move(samples_[2 * kept]);
    samples_.resize(most_steps / 2 + 1);
    step_ *= 2;
  }

  std::span<const ActivitySample> samples() const { return samples_; }

 private:
  static constexpr std::size_t most_steps = 200;

  Time step_ = 10us;
  std::vector<ActivitySample> samples_;
};

}  // namespace gpuvp::platform
