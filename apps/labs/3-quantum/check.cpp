#include "apps/labs/3-quantum/starter/workload.h"
#include "apps/labs/marker.h"

namespace gpuvp::apps {

void check_quantum(Marker& marker) {
  std::optional<Trial> trial;
  const auto figure = [&](std::string_view name) {
    if (!trial) trial = marker.run_on_host("platform.cpp");
    require(trial->answers(workload::right_answer(marker.seed())),
            "The processor read wrong values. A DMI pointer is good only until the memory calls "
            "invalidate_direct_mem_ptr, which it may do whenever you wait.");
    return trial->printed_number(name);
  };

  marker.goal("The program takes the same simulated time as before", [&] {
    const double taken = figure("simulated ns");
    const std::int64_t exact = workload::nanoseconds_after(workload::rounds);
    require(taken == exact,
            "It took {} ns, and not {}. Count each step once, DMI accesses too, and have catch_up wait "
            "for what is left.",
            taken, exact);
  });
  marker.goal("The kernel runs under 2500 cycles", [&] {
    const double cycles = figure("kernel cycles");
    require(cycles < 2500,
            "It ran {} cycles, since each wait is one. Add the steps' times up, and wait only when they "
            "reach a quantum. If you do, make the quantum longer.",
            cycles);
  });
  marker.goal("No tick of the timer is seen over 5 us from its time", [&] {
    const double error = figure("worst tick error ns");
    require(error <= 5000,
            "One was off by {} ns. While the processor runs ahead, the timer cannot run, so the error "
            "grows with the quantum.",
            error);
  });
  marker.goal("The memory gets under 100 calls", [&] {
    const double calls = figure("transactions");
    require(calls < 100, "It got {}. Ask for a DMI pointer, and keep it until it is invalidated.", calls);
  });
}

}  // namespace gpuvp::apps
