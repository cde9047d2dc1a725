#include "apps/labs/5-debugging/starter/ledger.h"
#include "apps/labs/marker.h"

namespace gpuvp::apps {

void check_debugging(Marker& marker) {
  using orders::Kind;
  // A race may hide in one interleaving, so each kind of order gets several.
  const auto try_interleavings = [&](Kind kind, std::string_view name, std::string_view advice) {
    for (const char* cpu : {"cpu={cores: 4, quantum: 700ns}", "cpu={cores: 3, quantum: 3us}"}) {
      const Trial& trial = marker.run_harness(name, {cpu});
      require(trial.answers(orders::right_answer(kind, marker.seed())), "The balances came out wrong. {}", advice);
    }
  };

  marker.goal("No deposit is lost", [&] {
    try_interleavings(Kind::deposits, "deposits", "What can another teller do between one's read and its write?");
  });
  marker.goal("Transfers end, and lose nothing", [&] {
    try_interleavings(Kind::transfers, "transfers", "Hold an account's lock from reading its balance to writing it.");
  });
  marker.goal("Deposits and transfers are safe together",
              [&] { try_interleavings(Kind::mixed, "mixed", "Both have to guard an account with the same lock."); });
  marker.goal("Tellers with different accounts work side by side", [&] {
    const auto time_on = [&](const char* cores) {
      const Trial& trial = marker.run_harness("apart", {cores});
      require(trial.answers(orders::right_answer(Kind::apart, marker.seed())), "The balances came out wrong.");
      return trial.measured("tenants.main.finish_seconds");
    };
    const double speed_up = time_on("cpu.cores=1") / time_on("cpu.cores=4");
    require(speed_up > 2.5,
            "Four cores are {:.1f} times as fast as one. One lock for the whole bank is safe, but then "
            "all tellers queue for it.",
            speed_up);
  });
}

}  // namespace gpuvp::apps
