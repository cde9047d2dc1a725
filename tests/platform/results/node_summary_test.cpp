#include "platform/results/node_summary.h"

#include <gtest/gtest.h>

#include "tests/support/errors.h"

namespace gpuvp::tests {
namespace {

TEST(ActivityCsv, GivesEachNodesLoadAndTheImbalanceAsFractions) {
  const platform::ActivitySample samples[] = {
      {0s, {{}, {}}},
      {1s, {{.rank_seconds = 1, .communication_seconds = 0.75}, {.rank_seconds = 1, .communication_seconds = 0.25}}}};
  const std::string csv = platform::activity_csv(samples);
  EXPECT_TRUE(contains(csv, ",load,load_imbalance\n"));
  EXPECT_TRUE(contains(csv, ",0.5,0.5\n"));
  EXPECT_TRUE(contains(csv, ",1.5,0.5\n"));
}

}  // namespace
}  // namespace gpuvp::tests
