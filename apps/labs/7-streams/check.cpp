#include <algorithm>

#include "apps/labs/7-streams/starter/problem.h"
#include "apps/labs/marker.h"

namespace gpuvp::apps {
namespace {

/// The longer of the harness's time and the GPU's own count of when it was at work.
double microseconds_of(const Trial& trial) {
  const double at_work =
      trial.measured("tenants.main.gpu_seconds.running") + trial.measured("tenants.main.gpu_seconds.copying");
  return std::max(trial.printed_number("microseconds"), at_work * 1e6);
}

}  // namespace

void check_streams(Marker& marker) {
  const std::uint64_t right_answer = problem::right_answer(marker.seed());
  const auto mine = [&]() -> const Trial& {
    const Trial& trial = marker.run_harness("mine");
    require(trial.answers(right_answer),
            "The output was wrong or unfinished when `process` returned. Do the chunks cover "
            "a count that they do not divide? Are a chunk's steps in one stream? Do you wait at the end?");
    const double bytes = 2.0 * problem::sample_count(marker.seed()) * sizeof(double);
    require(trial.measured("tenants.main.copied_bytes") >= bytes, "Copy all samples to the GPU, and back.");
    return trial;
  };
  const auto in_turn = [&] { return microseconds_of(marker.run_harness("in-turn")); };

  marker.goal("The output is right", mine);
  marker.goal("The copies run at the link's full speed", [&] {
    const double taken = microseconds_of(mine());
    require(taken < 1.1 * in_turn(),
            "It takes {:.0f} us, where pinned memory needs {:.0f} us with no overlap at all. The "
            "CPU has to copy pageable memory through a buffer of the driver's.",
            taken, in_turn());
  });
  marker.goal("Copies and kernels overlap, and save a quarter of the time", [&] {
    const double taken = microseconds_of(mine());
    require(taken < 0.75 * in_turn(),
            "It takes {:.0f} us, and should take under {:.0f} us. Only work in different "
            "streams overlaps, and only if it is queued with calls that do not wait. See the timeline.",
            taken, 0.75 * in_turn());
  });
}

}  // namespace gpuvp::apps
