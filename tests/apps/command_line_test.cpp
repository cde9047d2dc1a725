#include <gtest/gtest.h>

#include "tests/support/errors.h"
#include "tests/support/workspace.h"

namespace gpuvp::tests {
namespace {

TEST(CommandLine, NamesASlipAndTheWayOut) {
  const std::pair<std::vector<std::string>, std::string> slips[] = {
      {{}, "Usage: gpuvp COMMAND"},
      {{"swep"}, R"(unknown command "swep". Did you mean "sweep"?)"},
      {{"lab.yaml"}, "as in: gpuvp run lab.yaml"},
      {{"sweep"}, "SCENARIO is required. See: gpuvp sweep --help"},
      {{"sweep", "lab.yaml", "--vary", "seed=1", "gpu.count=2"}, R"("gpu.count=2" is one argument too many)"},
      {{"run", "lab.yaml", "--sett", "seed=1"}, R"(unknown option "--sett". Did you mean "--set"?)"},
      {{"run", "lab.yaml", "--out"}, "--out: it needs a value"},
      {{"run", "lab.yaml", "--out", "a", "--out", "b"}, "--out: it may be given only once"},
      {{"validate", "lab.yaml", "--repeats", "-1"}, R"(--repeats: expected a whole number from 1, and found "-1")"},
      {{"validate", "lab.yaml", "--repeats", "01001"}, "--repeats: expected 3 to 1000, and found 1001"},
  };
  const Workspace workspace;
  for (const auto& [arguments, message] : slips) {
    const Outcome outcome = workspace.gpuvp(arguments);
    EXPECT_EQ(outcome.exit_code, 2) << message;
    EXPECT_TRUE(contains(outcome.err, message));
  }
}

}  // namespace
}  // namespace gpuvp::tests
