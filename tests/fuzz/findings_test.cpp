#include <gtest/gtest.h>

#include <algorithm>

#include "base/files.h"
#include "tests/fuzz/targets.h"
#include "tests/support/paths.h"

namespace gpuvp::tests {
namespace {

TEST(Fuzzing, TheSeedsAreAcceptedAndWhatWasFoundIsRefused) {
  for (const FuzzTarget& target : fuzz_targets()) {
    for (const std::string& seed : target.seeds()) EXPECT_TRUE(target.accepts(seed)) << target.name;
  }
  // Each file is named TARGET-WHAT_WAS_WRONG. There is no folder until the first finding.
  const std::filesystem::path findings = source_path("tests/fuzz/findings");
  if (!exists(findings)) return;
  for (const auto& file : std::filesystem::directory_iterator(findings)) {
    const std::string name = file.path().filename();
    const auto target = std::ranges::find(fuzz_targets(), name.substr(0, name.find('-')), &FuzzTarget::name);
    ASSERT_NE(target, fuzz_targets().end()) << name;
    EXPECT_FALSE(target->accepts(read_file(file.path(), 1_MiB))) << name;
  }
}

}  // namespace
}  // namespace gpuvp::tests
