#include "platform/results/timeline.h"

#include <gtest/gtest.h>

#include "tests/support/errors.h"
#include "tests/support/json.h"

namespace gpuvp::tests {
namespace {

using platform::Timeline;

TEST(Timeline, WritesNamedTracksAndSpansInMicroseconds) {
  const TemporaryFolder folder;
  Timeline timeline(folder.path() / "timeline.json");
  timeline.span(timeline.track("GPU 0", "stream \"1\""), "k<\xff>", 1500ns, 4us, {{"blocks", 8}});
  timeline.finish();

  const Json json(read_file(folder.path() / "timeline.json", 1_MiB));
  EXPECT_EQ(json.text("/traceEvents/0/args/name"), "GPU 0");
  EXPECT_EQ(json.text("/traceEvents/1/args/name"), "stream \"1\"");
  EXPECT_EQ(json.number("/traceEvents/2/tid"), json.number("/traceEvents/1/tid"));
  EXPECT_EQ(json.number("/traceEvents/2/ts"), 1.5);
  EXPECT_EQ(json.number("/traceEvents/2/dur"), 2.5);
  EXPECT_EQ(json.number("/traceEvents/2/args/blocks"), 8);
}

TEST(Timeline, StopsAtItsLimitWithANoticeAndStaysValid) {
  const TemporaryFolder folder;
  Timeline timeline(folder.path() / "timeline.json", 4_KiB);
  const TrackId track = timeline.track("CPU", "core 0");
  for (int i = 0; i < 1000; ++i) timeline.span(track, "work", i * 1us, (i + 1) * 1us, {});
  timeline.finish();

  EXPECT_GT(Json(read_file(folder.path() / "timeline.json", 5_KiB)).size("/traceEvents"), 40);
  ASSERT_EQ(timeline.notices().size(), 1);
  EXPECT_TRUE(contains(timeline.notices()[0], "limit of 4 KiB"));
}

TEST(Timeline, AFullDiskCostsOnlyTheTimeline) {
  Timeline timeline("/dev/full");
  timeline.finish();
  EXPECT_TRUE(contains(timeline.notices().at(0), "No space left"));
}

}  // namespace
}  // namespace gpuvp::tests
