#include "platform/results/compact_timeline.h"

#include <boost/beast/core/detail/base64.hpp>
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <map>
#include <random>

#include "tests/support/json.h"

namespace gpuvp::tests {
namespace {

using platform::CompactTimeline;

std::vector<std::int64_t> numbers_of(const Json& timeline, int track) {
  const std::string text = timeline.text(fmt::format("/tracks/{}/spans", track));
  std::string bytes(text.size(), '\0');
  bytes.resize(boost::beast::detail::base64::decode(bytes.data(), text.data(), text.size()).first);
  std::vector<std::int64_t> numbers;
  int shift = 0;
  for (const char byte : bytes) {
    if (shift == 0) numbers.push_back(0);
    numbers.back() |= std::int64_t{byte & 127} << shift;
    shift = (byte & 128) != 0 ? shift + 7 : 0;
  }
  return numbers;
}

struct Totals {
  std::map<std::string, std::pair<std::int64_t, std::int64_t>> count_and_length;  // by name
  std::int64_t end = 0;

  void add(const std::string& name, std::int64_t count, std::int64_t length) {
    count_and_length[name].first += count;
    count_and_length[name].second += length;
  }
};

/// Kernels, which here have one detail each, go under one name.
Totals totals_of(const Json& timeline, int track) {
  const std::vector<std::int64_t> numbers = numbers_of(timeline, track);
  Totals totals;
  for (auto next = numbers.begin(); next != numbers.end();) {
    const std::int64_t head = *next++, gap = *next++, length = *next++;
    const std::string name = timeline.text(fmt::format("/kinds/{}/name", head / 2));
    const bool is_kernel = name.starts_with("kernel");
    totals.end += gap + length;
    if (head % 2 == 1) {
      EXPECT_LE(next[1], length + 1) << "a sum fits in its place";
      totals.add(is_kernel ? "kernel" : name, next[0], next[1]);
      next += 2;
    } else {
      totals.add(is_kernel ? "kernel" : name, 1, length);
      next += is_kernel ? 1 : 0;
    }
  }
  return totals;
}

TEST(CompactTimeline, KeepsEverySpanWithinItsBudget) {
  CompactTimeline compact;
  compact.add_track("CPU", "an idle core");
  compact.add_track("GPU 0", "a: stream 1");
  compact.add_span(TrackId{1}, "k<\xff>", 1500ns, 4us, {{"blocks", 300}, {"time", "estimated"}});
  compact.add_span(TrackId{1}, "k<\xff>", 5us, 3600s, {{"blocks", 1}, {"time", "estimated"}});

  const Json json(compact.finish());
  EXPECT_EQ(json.number("/resolution_ns"), 0);
  ASSERT_EQ(json.size("/tracks"), 1);
  EXPECT_EQ(numbers_of(json, 0), (std::vector<std::int64_t>{4, 1500, 2500, 300, 4, 1000, 3'599'999'995'000, 1}));
  EXPECT_EQ(json.text("/kinds/2/name"), "k<\ufffd>");
  EXPECT_EQ(json.text("/kinds/2/details/time"), "estimated");
}

TEST(CompactTimeline, GetsCoarserButLosesNoTimeOfAnyTenant) {
  for (const unsigned seed : {1, 2, 3}) {
    constexpr Bytes budget = 4_KiB;
    CompactTimeline compact(budget);
    compact.add_track("CPU", "core 0");
    compact.add_track("GPU 0", "a: stream 1");
    std::mt19937 random(seed);
    Totals expected[2];
    for (int span = 0; span < 10'000; ++span) {
      const unsigned track = random() % 2;
      const auto length = static_cast<std::int64_t>(random() % (random() % 500 == 0 ? 3'000'000 : 5'000));
      const std::int64_t start = expected[track].end + static_cast<std::int64_t>(random() % 2'000);
      const std::int64_t end = expected[track].end = start + length;
      const std::string name = fmt::format("{} {}", track == 0 ? "tenant" : "kernel", random() % 5);
      expected[track].add(track == 0 ? name : "kernel", 1, length);
      track == 0 ? compact.add_span(TrackId{0}, name, start * 1ns, end * 1ns, {})
                 : compact.add_span(TrackId{1}, name, start * 1ns, end * 1ns, {{"blocks", span}});
    }

    const Json json(compact.finish());
    const std::size_t size = (json.text("/tracks/0/spans").size() + json.text("/tracks/1/spans").size()) / 4 * 3;
    EXPECT_GT(json.number("/resolution_ns"), 0);
    EXPECT_LT(size, budget.count + 100);
    EXPECT_GT(size, budget.count / 5) << "it is no coarser than it has to be";
    for (const int track : {0, 1}) {
      EXPECT_EQ(totals_of(json, track).count_and_length, expected[track].count_and_length);
      EXPECT_EQ(totals_of(json, track).end, expected[track].end);
    }
  }
}

TEST(CompactTimeline, IsBoundedWhateverTheNamesAndTracks) {
  CompactTimeline compact(16_KiB);
  for (std::uint32_t track = 0; track < 10'050; ++track) {
    compact.add_track("GPU 0", fmt::format("stream {}", track));
    compact.add_span(TrackId{track}, fmt::format("{:x<300}", track), track * 1us, (track + 1) * 1us, {{"blocks", 1}});
  }
  const std::string text = compact.finish();
  EXPECT_LT(text.size(), 2'000'000);
  EXPECT_EQ(Json(text).number("/tracks_left_out"), 50);
}

}  // namespace
}  // namespace gpuvp::tests
