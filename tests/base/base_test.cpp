#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "base/choices.h"
#include "base/error.h"
#include "base/files.h"
#include "base/histogram.h"
#include "base/random.h"
#include "base/units.h"
#include "tests/support/errors.h"

namespace gpuvp::tests {
namespace {

TEST(Units, ReadsQuantitiesAsPeopleWriteThem) {
  EXPECT_EQ(parse_time("2090us"), 2090us);
  EXPECT_EQ(parse_time("16.7 ms"), 16700us);
  EXPECT_EQ(parse_time("4\u00b5s"), 4us);
  EXPECT_EQ(parse_time(" 4\u202fms\u00a0"), 4ms);
  EXPECT_EQ(parse_time("0"), 0s);
  EXPECT_EQ(parse_bytes("1.5GiB"), 1536_MiB);
  EXPECT_EQ(parse_frequency("2.5 GHz").hertz, 2.5e9);
  EXPECT_EQ(parse_frequency("200/s").hertz, 200);
  EXPECT_EQ(parse_bandwidth("200Gb/s").bytes_per_second, 25e9);
  EXPECT_EQ(parse_bandwidth("200 Gbps").bytes_per_second, 25e9);
  EXPECT_EQ(parse_percentage("50%"), 0.5);
}

TEST(Units, NamesWhatIsWrongWithAQuantity) {
  const auto time_error = [](const char* text) { return message_of<InputError>([&] { parse_time(text); }); };
  EXPECT_EQ(time_error("10"), "\"10\" has no unit. Did you mean \"10ms\"?");
  EXPECT_EQ(time_error("10mss"), "unknown unit of time \"mss\". Did you mean \"ms\"?");
  EXPECT_TRUE(contains(time_error("2,5s"), "is not a time"));
  EXPECT_TRUE(contains(time_error("nan s"), "is not a time"));
  EXPECT_TRUE(contains(time_error("-1s"), "negative"));
  EXPECT_TRUE(contains(time_error("1e30s"), "too large"));
}

TEST(Units, PrintsInTheUnitThatSuits) {
  EXPECT_EQ(to_text(Time{2090us}), "2.09 ms");
  EXPECT_EQ(to_text(Time{20000s}), "20000 s");
  EXPECT_EQ(to_text(4_MiB), "4 MiB");
}

TEST(Units, TimeOutOfReachIsNever) {
  EXPECT_EQ(from_seconds(1e30), never);
  EXPECT_EQ(later_by(1s, never), never);
}

TEST(Choices, SuggestsTheNearestOrListsThemAll) {
  constexpr std::string_view policies[] = {"fifo", "mps", "time-slice"};
  EXPECT_EQ(unknown_choice("policy", "timeslcie", policies),
            "unknown policy \"timeslcie\". Did you mean \"time-slice\"?");
  EXPECT_EQ(unknown_choice("policy", "lottery", policies),
            "unknown policy \"lottery\". The choices are: fifo, mps, time-slice");
}

TEST(Choices, CutsALongWordBetweenTwoCharacters) {
  for (const std::size_t letters : {77, 78, 79}) {
    const std::string start(letters, 'a');
    EXPECT_EQ(unknown_choice("case", start + "\U0001f600 and more", {}), "unknown case \"" + start + "...\"");
  }
  EXPECT_EQ(unknown_choice("case", "a\xff\nb", {}), "unknown case \"a\ufffd b\"");
}

TEST(RandomStream, DependsOnSeedAndNameAlone) {
  EXPECT_EQ(RandomStream(1, "a").next(), RandomStream(1, "a").next());
  EXPECT_NE(RandomStream(1, "a").next(), RandomStream(1, "b").next());
  EXPECT_NE(RandomStream(1, "a").next(), RandomStream(2, "a").next());
}

TEST(TimeHistogram, AgreesWithSortedSamples) {
  RandomStream random(7, "samples");
  TimeHistogram histogram;
  std::vector<Time> samples;
  for (int i = 0; i < 10000; ++i) histogram.add(samples.emplace_back(from_seconds(random.exponential(0.005))));
  std::ranges::sort(samples);
  EXPECT_NEAR(to_seconds(histogram.mean()), 0.005, 0.0002);
  EXPECT_NEAR(to_seconds(histogram.percentile(0.5)) / to_seconds(samples[4999]), 1, 0.002);
  EXPECT_NEAR(to_seconds(histogram.percentile(0.99)) / to_seconds(samples[9899]), 1, 0.002);
  EXPECT_EQ(histogram.percentile(1), samples.back());
}

TEST(Files, ReadsWhatWasWrittenUpToALimit) {
  const TemporaryFolder folder;
  replace_file(folder.path() / "file", "content");
  EXPECT_EQ(read_file(folder.path() / "file", 1_KiB), "content");
  EXPECT_TRUE(contains(message_of<InputError>([&] { read_file(folder.path() / "file", Bytes{3}); }), "limit of 3 B"));
  EXPECT_TRUE(contains(message_of<InputError>([&] { read_file(folder.path(), 1_KiB); }), "Is a directory"));
  std::filesystem::create_symlink("gone", folder.path() / "link");
  EXPECT_TRUE(contains(message_of<InputError>([&] { read_file(folder.path() / "link", 1_KiB); }), "a link to gone"));
}

}  // namespace
}  // namespace gpuvp::tests
