#include <algorithm>

#include "apps/labs/marker.h"

namespace gpuvp::apps {
namespace {

/// The part of the run for which each batch job had the GPU, least first.
std::vector<double> batch_shares(const Trial& trial) {
  std::vector<double> shares;
  for (const int replica : {0, 1, 2}) {
    shares.push_back(trial.measured(fmt::format("tenants.batch-{}.gpu_seconds.running", replica)) /
                     trial.measured("simulated_seconds"));
  }
  std::ranges::sort(shares);
  return shares;
}

}  // namespace

void check_sharing(Marker& marker) {
  // The display's phase is not the handout's, so that no fixed timetable serves it.
  const std::string start = fmt::format("tenants.display.start={}us", marker.seed() % 16'000);
  const auto simulate = [&](const std::string& name) -> const Trial& {
    const Trial& trial = marker.simulate({"case=" + name, start});
    const double running = trial.measured("tenants.display.gpu_seconds.running");
    double total = running / trial.measured("simulated_seconds");
    for (const double share : batch_shares(trial)) total += share;
    require(total < 1.001 && (running == 0 || trial.measured("gpus.0.seconds.switching") >= running / 500),
            "The tenants ran side by side, or changed places at no cost. This GPU cannot do that: leave the grants to "
            "TakingTurns::decide.");
    return trial;
  };

  marker.goal("The display misses no frame beside three batch jobs", [&] {
    const Trial& trial = simulate("crowded");
    const double missed = trial.measured("tenants.display.missed_deadlines");
    require(missed == 0,
            "{} frames were late. A frame should not wait for the batch jobs' turns: `contender.due` tells "
            "it from them.",
            missed);
  });
  marker.goal("Switching takes under 4% of the GPU's time", [&] {
    const Trial& trial = simulate("crowded");
    const double lost = 1 - trial.measured("gpus.0.utilization");
    require(lost < 0.04,
            "No kernel ran for {:.1f}% of the time, in which there were {} switches. A batch job does not "
            "mind waiting, so why do they take such short turns?",
            100 * lost, trial.measured("gpus.0.switches"));
  });
  marker.goal("The batch jobs get equal shares", [&] {
    const std::vector<double> shares = batch_shares(simulate("crowded"));
    require(shares.front() > 0.85 * shares.back(),
            "One batch job had the GPU for {:.0f}% of the time, and another for "
            "{:.0f}%. Who goes next after a frame? Keep count of what each has had.",
            100 * shares.back(), 100 * shares.front());
  });
  marker.goal("A display that asks too much starves nobody", [&] {
    const Trial& trial = simulate("overloaded");
    const double least = batch_shares(trial).front();
    require(least > 0.1,
            "Beside an overloaded display, a batch job had the GPU for {:.0f}% of the time, and should have "
            "over 10%. A frame that is late already has no claim to go first.",
            100 * least);
    require(trial.measured("tenants.display.steps_per_second") > 5,
            "The overloaded display all but froze. It should still get its share, and draw over 5 frames a second.");
  });
}

}  // namespace gpuvp::apps
