#include "apps/labs/2-driver/starter/jobs.h"
#include "apps/labs/marker.h"

namespace gpuvp::apps {
namespace {

/// Of one job, on average.
struct Cost {
  Time device, elapsed, core;
};

Cost run_jobs(Marker& marker, std::string_view method, bool are_long) {
  const Trial& trial = marker.run_harness(fmt::format("{} {}", method, are_long ? "long" : "short"));
  const jobs::List list = jobs::make(are_long, marker.seed());
  require(trial.answers(jobs::right_answer(list)),
          "by_{} returns wrong divisors. `result` is only valid once `status` says `done`.", method);
  std::uint32_t steps = 0;
  for (const jobs::Operands& job : list) steps += gcd::solve(job.a, job.b).subtractions;
  require(trial.printed_number("device steps") == steps, "by_{} should give each job to the device, once.", method);
  const auto count = static_cast<Time::rep>(list.size());
  return {Time{steps * std::chrono::nanoseconds(gcd::step_nanoseconds)} / count,
          trial.measured_time("tenants.main.finish_seconds") / count,
          trial.measured_time("tenants.main.core_seconds.total") / count};
}

void require_quick(Marker& marker, std::string_view method) {
  const Cost cost = run_jobs(marker, method, false);
  require(cost.elapsed < 2us,
          "A short job takes by_{} {}, and should take under 2 us. Going to sleep and waking costs "
          "more than such a job.",
          method, to_text(cost.elapsed));
}

void require_thrifty(Marker& marker, std::string_view method) {
  const Cost cost = run_jobs(marker, method, true);
  require(cost.core < 12us,
          "by_{} holds the core for {} of a long job's {}, and should need under 12 us. A thread that "
          "sleeps in read() leaves the core to others.",
          method, to_text(cost.core), to_text(cost.elapsed));
  require(cost.elapsed < cost.device + 8us,
          "by_{} returns {} after a long job's end. The interrupt would wake it within "
          "8 us, which a timed sleep cannot.",
          method, to_text(cost.elapsed - cost.device));
}

}  // namespace

void check_driver(Marker& marker) {
  marker.goal("Polling is right, and quick on short jobs", [&] {
    run_jobs(marker, "polling", true);
    require_quick(marker, "polling");
  });
  marker.goal("The interrupt is right, and frees the core on long jobs", [&] {
    run_jobs(marker, "interrupt", false);
    require_thrifty(marker, "interrupt");
  });
  marker.goal("Both together are quick on short jobs, and free the core on long ones", [&] {
    require_quick(marker, "both");
    require_thrifty(marker, "both");
  });
}

}  // namespace gpuvp::apps
