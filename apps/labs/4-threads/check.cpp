#include "apps/labs/4-threads/starter/primes.h"
#include "apps/labs/marker.h"

namespace gpuvp::apps {

void check_threads(Marker& marker) {
  const std::uint64_t right_answer = primes::answer_of(primes::search_alone(2, primes::end_for(marker.seed())));
  const auto search = [&](int threads) -> const Trial& {
    const Trial& trial = marker.run_harness(std::to_string(threads));
    require(trial.answers(right_answer),
            "With {} threads the counts are wrong. Examine each number once, and let no two "
            "threads count in one tally.",
            threads);
    return trial;
  };
  const auto time_with = [&](int threads) { return search(threads).measured("tenants.main.finish_seconds"); };

  marker.goal("The counts are right with 1, 3 and 4 threads", [&] {
    for (const int threads : {1, 3, 4}) search(threads);
  });
  marker.goal("No cache line moves between cores over 1000 times", [&] {
    const Trial& trial = search(4);
    const double transfers = trial.measured("tenants.main.contended_lines.0.transfers");
    const bool is_true_sharing = trial.measured_text("tenants.main.contended_lines.0.sharing") == "true";
    require(transfers <= 1000, "The line at {} moved {} times. {}",
            trial.measured_text("tenants.main.contended_lines.0.name"), transfers,
            is_true_sharing ? "The threads use the same variable there, so padding will not help. Have them go to it "
                              "less often: with larger chunks, say."
                            : "Cores own memory by whole lines of 64 bytes, so what two threads write often has to be "
                              "in different lines.");
  });
  marker.goal("Four threads are 3.4 times as fast as one", [&] {
    const double speed_up = std::min(time_with(0), time_with(1)) / time_with(4);
    const double cores_busy = search(4).measured("tenants.main.core_seconds.total") / time_with(4);
    require(speed_up >= 3.4, "They are {:.2f} times as fast, and keep {:.1f} cores busy. {}", speed_up, cores_busy,
            cores_busy < 3.4 ? "Some threads end early: which numbers does each get, and which take long?"
                             : "So the cores spend their time on something else than dividing.");
  });
}

}  // namespace gpuvp::apps
