#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <list>
#include <utility>

#include "base/random.h"
#include "models/cache/memory_system.h"
#include "models/cache/sharing_log.h"

namespace gpuvp::tests {
namespace {

using namespace models;
using Source = CoherentTags::Source;

constexpr bool load = false;
constexpr bool store = true;

/// Small, so that random accesses meet and evict each other. The L2's sets are no power of two.
constexpr CacheConfig tiny{.l1 = {{512}, 2, 1ns}, .l2 = {{1536}, 4, 10ns}};

LineState state_in(TagArray& tags, std::uint64_t line) {
  const CacheWay* way = tags.find(line);
  return way == nullptr ? LineState::invalid : way->state;
}

TEST(Mesi, GoesThroughItsStates) {
  using enum LineState;
  struct Step {
    unsigned core;
    bool write;
    Source source;
    bool coherence_miss;
    std::array<LineState, 3> states;
  };
  constexpr Step steps[] = {
      {0, load, Source::memory, false, {exclusive, invalid, invalid}},
      {0, store, Source::l1, false, {modified, invalid, invalid}},
      {1, load, Source::other_core, true, {shared, shared, invalid}},
      {2, load, Source::l2, false, {shared, shared, shared}},
      {1, store, Source::other_core, true, {invalid, modified, invalid}},
      {2, store, Source::other_core, true, {invalid, invalid, modified}},
      {0, load, Source::other_core, true, {shared, invalid, shared}},
      {1, load, Source::l2, true, {shared, shared, shared}},
  };
  CoherentTags tags(tiny, 3);
  for (const Step& step : steps) {
    SCOPED_TRACE(&step - steps);
    const CoherentTags::Outcome outcome = tags.access(step.core, 5, step.write);
    EXPECT_EQ(outcome.source, step.source);
    EXPECT_EQ(outcome.coherence_miss, step.coherence_miss);
    for (unsigned core = 0; core < 3; ++core) EXPECT_EQ(state_in(tags.l1(core), 5), step.states[core]);
  }
}

class RandomAccesses : public testing::TestWithParam<int> {
 protected:
  RandomStream random{static_cast<std::uint64_t>(GetParam()), "caches"};
};
INSTANTIATE_TEST_SUITE_P(Seeds, RandomAccesses, testing::Range(0, 3));

/// The tags hold no data, so this numbers each line's versions, and keeps the one that each core has seen.
struct VersionedLines {
  static constexpr unsigned cores = 5;
  static constexpr std::uint64_t lines = 40;

  void core_access(unsigned core, std::uint64_t line, bool write) {
    tags.access(core, line, write);
    seen[core][line] = version[line] += write ? 1 : 0;
    ASSERT_GE(state_in(tags.l1(core), line), write ? LineState::modified : LineState::shared);
  }

  void device_access(std::uint64_t first, std::uint64_t last, bool write) {
    tags.device_access(first, last, write);
    for (std::uint64_t line = first; line <= last; ++line) {
      version[line] += write ? 1 : 0;
      for (unsigned core = 0; core < cores; ++core) ASSERT_LE(state_in(tags.l1(core), line), LineState::shared);
    }
  }

  void check(std::uint64_t line) {
    int copies = 0;
    bool owned = false;
    for (unsigned core = 0; core < cores; ++core) {
      const LineState state = state_in(tags.l1(core), line);
      if (state == LineState::invalid) continue;
      ASSERT_EQ(seen[core][line], version[line]);
      owned |= state != LineState::shared;
      ++copies;
    }
    ASSERT_TRUE(copies == 1 || !owned);
  }

  CoherentTags tags{tiny, cores};
  std::array<int, lines> version{};
  std::array<std::array<int, lines>, cores> seen{};
};

TEST_P(RandomAccesses, LeaveOneWriterOrManyReadersAndNoStaleCopy) {
  VersionedLines memory;
  for (int round = 0; round < 3000 && !HasFailure(); ++round) {
    const std::uint64_t line = random.below(VersionedLines::lines);
    const bool write = random.below(3) == 0;
    if (random.below(40) == 0) {
      memory.device_access(line, line + random.below(VersionedLines::lines - line), write);
    } else {
      memory.core_access(random.below(VersionedLines::cores), line, write);
    }
    for (std::uint64_t each = 0; each < VersionedLines::lines; ++each) memory.check(each);
  }
}

TEST_P(RandomAccesses, HitWhereAListOfRecentLinesSaysSo) {
  constexpr std::uint64_t sets = 4;
  CoherentTags tags(tiny, 1);
  std::array<std::list<std::uint64_t>, sets> recent;
  for (int round = 0; round < 3000; ++round) {
    const std::uint64_t line = random.below(16);
    std::list<std::uint64_t>& set = recent[line % sets];
    ASSERT_EQ(tags.access(0, line, random.below(2) == 0).source == Source::l1, set.remove(line) == 1);
    set.push_front(line);
    if (set.size() > tiny.l1.ways) set.pop_back();
  }
}

TEST_P(RandomAccesses, LeaveTheL2OnceForEachDirtyLine) {
  constexpr std::uint64_t sets = 6;
  SharedCache l2(tiny.l2, tiny.line);
  std::array<std::list<std::uint64_t>, sets> recent;
  std::array<bool, 60> dirty{};
  for (int round = 0; round < 3000; ++round) {
    const std::uint64_t line = random.below(dirty.size() - 10);
    const bool write = random.below(2) == 0;
    if (random.below(20) == 0) {
      const std::uint64_t last = line + random.below(10);
      l2.flush(line, last, write);
      for (std::uint64_t each = line; each <= last; ++each) {
        dirty[each] = false;
        if (write) recent[each % sets].remove(each);
      }
      continue;
    }
    std::list<std::uint64_t>& set = recent[line % sets];
    const SharedCache::Outcome outcome = l2.use(line, write);
    ASSERT_EQ(outcome.hit, set.remove(line) == 1);
    set.push_front(line);
    dirty[line] |= write;
    ASSERT_EQ(outcome.evicted_dirty, set.size() > tiny.l2.ways && std::exchange(dirty[set.back()], false));
    if (set.size() > tiny.l2.ways) set.pop_back();
  }
}

TEST_P(RandomAccesses, AreAllAccountedFor) {
  MemorySystem caches(tiny, 3);
  std::array<Time, 3> clocks{};
  for (int round = 0; round < 3000; ++round) {
    const unsigned core = random.below(3);
    clocks[core] += caches.access(core, random.below(40), random.below(2) == 0, clocks[core]).stall;
  }
  std::uint64_t accesses = 0;
  for (unsigned core = 0; core < 3; ++core) {
    const CacheCounters counters = caches.counters(core);
    EXPECT_EQ(counters.stalled, clocks[core]);
    EXPECT_LE(counters.l2_misses, counters.l1_misses);
    EXPECT_LE(counters.coherence_misses, counters.l1_misses);
    EXPECT_LT(counters.bus_wait + counters.memory_wait, counters.stalled);
    accesses += counters.loads + counters.stores;
  }
  EXPECT_EQ(accesses, 3000U);
}

TEST_P(RandomAccesses, NeverGetMoreThanAChannelsBandwidth) {
  Channel channel(5ns);
  std::vector<Time> starts;
  for (int request = 0; request < 2000; ++request) {
    const Time time = static_cast<int>(random.below(4000)) * Time{1ns};
    starts.push_back(time + channel.book(time));
  }
  std::ranges::sort(starts);
  for (std::size_t first = 0; first + 200 < starts.size(); ++first)
    ASSERT_GT(starts[first + 200] - starts[first], 950ns);
  EXPECT_LT(starts.back(), 10'100ns);
}

TEST(Channel, DoesNotMakeACoreWaitForAnothersFuture) {
  Channel channel(5ns);
  for (int request = 0; request < 100; ++request) channel.book(3us);
  EXPECT_GT(channel.book(3us), 450ns);
  EXPECT_EQ(channel.book(1us), 0ns);
}

TEST(MemorySystem, HandsALineToOneCoreAtATime) {
  MemorySystem caches(tiny, 3);
  EXPECT_EQ(caches.access(0, 7, store, 0us).stall, tiny.memory_latency);
  EXPECT_EQ(caches.access(0, 7, load, 1us).stall, tiny.l1.latency);
  EXPECT_FALSE(caches.is_contended(0, 7, store, 1us));
  EXPECT_EQ(caches.access(1, 7, store, 2us).stall, tiny.transfer_latency);
  EXPECT_EQ(caches.access(2, 7, store, 2us).stall, 2 * tiny.transfer_latency);
  EXPECT_TRUE(caches.is_contended(0, 7, store, 3us));
  EXPECT_FALSE(caches.is_contended(0, 7, store, 1ms));
}

TEST(MemorySystem, ForgetsJustTheLinesThatADeviceWrites) {
  MemorySystem caches(tiny, 1);
  for (std::uint64_t line = 0; line < 4; ++line) caches.access(0, line, store, 0us);
  caches.device_access(127, {2}, store);
  const auto stall = [&](int line) { return caches.access(0, line, load, (line + 1) * 1us).stall; };
  EXPECT_EQ((std::array{stall(0), stall(1), stall(2), stall(3)}), (std::array<Time, 4>{1ns, 80ns, 80ns, 1ns}));
  EXPECT_EQ(caches.counters(0).coherence_misses, 0U);
}

/// Two cores in turn add to the parts of a line that they are given.
SharedLine after_turns(SharedLine::Parts first, SharedLine::Parts second) {
  SharedLine line;
  for (unsigned turn = 0; turn < 100; ++turn) {
    for (const bool write : {load, store}) line.record(turn % 2, turn % 2 == 0 ? first : second, write, true);
  }
  return line;
}

TEST(SharingLog, TellsTrueSharingFromFalse) {
  EXPECT_EQ(after_turns(0x0f, 0xf0).true_transfers, 0U);
  EXPECT_GE(after_turns(0x0f, 0x18).true_transfers, 196U);
  EXPECT_EQ(after_turns(0x0f, 0x18).transfers, 200U);

  // Both read a constant that lies beside the first core's counter.
  SharedLine line;
  for (int turn = 0; turn < 10; ++turn) {
    line.record(0, 0x1, load, false);
    line.record(0, 0x2, store, true);
    line.record(1, 0x1, load, true);
  }
  EXPECT_EQ(line.true_transfers, 0U);
}

TEST(SharingLog, StaysSmallAndKeepsTheBusyLines) {
  SharingLog log;
  log.at(0).transfers = 5;
  for (std::uint64_t line = 1; line < 20'000; ++line) log.at(line * 64).transfers = 1;
  EXPECT_LE(log.lines().size(), 16'384U);
  EXPECT_NE(log.find(0), nullptr);
}

}  // namespace
}  // namespace gpuvp::tests
