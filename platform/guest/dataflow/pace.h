#pragma once

namespace gpuvp::dataflow {

/// How long something takes over a task of one component, as lately measured.
///
/// What was found slow gets no tasks, and so would never be found to have recovered. So after a rest it is due for a
/// trial. Trials have their cost, so the rests grow for as long as the trials bring nothing better.
class Pace {
 public:
  bool is_known() const { return seconds_ > 0; }
  double seconds() const { return seconds_; }
  bool is_due(double now) const { return !is_known() || now - measured_at_ > rest_ * seconds_; }

  void record(double seconds, double now) {
    constexpr double shortest = 1e-9, weight_of_latest = 0.5, growth = 4;
    if (seconds < shortest) seconds = shortest;
    const bool was_trial = is_due(now - seconds);
    rest_ = was_trial && is_known() && seconds > seconds_ / 2 ? rest_ * growth : first_rest;
    seconds_ = was_trial ? seconds : seconds_ + weight_of_latest * (seconds - seconds_);
    measured_at_ = now;
  }

 private:
  static constexpr double first_rest = 8;  ///< in its own tasks' times

  double seconds_ = 0;
  double measured_at_ = 0;
  double rest_ = first_rest;
};

/// What a rank can do for one component, with cores and GPU together.
struct Capacity {
  double tasks_per_second = 0;
  double task_seconds = 0;  ///< on the faster of the two
  bool has_measured_cores = false;
};

}  // namespace gpuvp::dataflow
