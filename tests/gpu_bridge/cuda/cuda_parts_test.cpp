// The parts of the cuda back end that need no GPU. The contract suite tests the whole on one.

#include <fcntl.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "base/random.h"
#include "gpu_bridge/cuda/captured_output.h"
#include "gpu_bridge/cuda/card_lock.h"
#include "gpu_bridge/cuda/device_memory.h"
#include "gpu_bridge/cuda/pin_variables.h"
#include "tests/support/errors.h"

namespace gpuvp::tests {
namespace {

using namespace bridge;
using namespace bridge::cuda;

constexpr DeviceAddress window = device_window_start;
constexpr std::uint64_t granule_size = 1024;

/// A card that checks how it is used.
class FakeCard : public CardMemory {
 public:
  std::uint64_t granule() const override { return granule_size; }

  void back(AddressRange range) override {
    if (granules.size() + range.size() / granule_size > capacity) throw RequestError("out of memory");
    EXPECT_EQ(range.start % granule_size + range.end % granule_size, 0);
    for (DeviceAddress at = range.start; at < range.end; at += granule_size) EXPECT_TRUE(granules.insert(at).second);
    blocks.insert(range);
  }
  void release(AddressRange range) override {
    EXPECT_EQ(blocks.erase(range), 1);
    granules.erase(granules.lower_bound(range.start), granules.lower_bound(range.end));
  }
  void zero(AddressRange range) override { zeroed.push_back(range); }

  std::size_t capacity = SIZE_MAX;
  std::set<DeviceAddress> granules;
  std::set<AddressRange> blocks;
  std::vector<AddressRange> zeroed;
};

TEST(DeviceMemory, BacksAndClearsAMappingOnceWhenItIsFirstUsed) {
  FakeCard card;
  DeviceMemory memory(card);
  memory.map(window, {100 * granule_size});
  EXPECT_TRUE(card.blocks.empty());
  memory.use(window + 8, {4});
  memory.use_all();
  const AddressRange whole{window, window + 100 * granule_size};
  EXPECT_EQ(card.blocks, std::set{whole});
  EXPECT_EQ(card.zeroed, std::vector{whole});
}

TEST(DeviceMemory, KeepsNothingOfAMappingThatDidNotFit) {
  FakeCard card;
  card.capacity = 4;
  DeviceMemory memory(card);
  memory.map(window + 256, {4 * granule_size});
  EXPECT_THROW(memory.use_all(), RequestError);
  EXPECT_TRUE(card.granules.empty());
  card.capacity = 5;
  memory.use_all();
  EXPECT_EQ(card.granules.size(), 5);
}

TEST(DeviceMemory, HoldsExactlyTheGranulesUnderItsMappings) {
  FakeCard card;
  DeviceMemory memory(card);
  RandomStream random(1, "mappings");
  std::map<DeviceAddress, DeviceAddress> live;
  for (int step = 0; step < 2000; ++step) {
    const DeviceAddress start = window + allocation_alignment * random.below(64);
    const DeviceAddress end = start + (random.below(2) == 0 ? 1 + random.below(300) : 256 * (1 + random.below(12)));
    if (live.erase(start) > 0) {
      memory.unmap(start);
    } else if (std::ranges::any_of(live, [&](auto other) { return start < other.second && other.first < end; })) {
      EXPECT_THROW(memory.map(start, {end - start}), RequestError);
    } else {
      memory.map(start, {end - start});
      live[start] = end;
    }
    memory.use_all();

    std::set<DeviceAddress> needed;
    for (const auto& [from, to] : live) {
      for (DeviceAddress at = round_down(from, granule_size); at < to; at += granule_size) needed.insert(at);
    }
    ASSERT_EQ(card.granules, needed);
  }
}

std::string pinned(const std::string& body) {
  const VariableAddresses addresses = {{"x", 0x100}, {"ret", 0x200}};
  return pin_variables(".entry k() {" + body + "}", addresses);
}

TEST(PinVariables, GivesEachAddressARegister) {
  EXPECT_EQ(pinned("\nld.global.u32 %r, [x+8];\nmov.u64 %rd, x;\nst.u32 [ret+-0x10], %r;\n"),
            ".entry k() { .reg .b64 %gpuvp_100; mov.u64 %gpuvp_100, 0x100; .reg .b64 %gpuvp_108; mov.u64 %gpuvp_108, "
            "0x108; .reg .b64 %gpuvp_1f0; mov.u64 %gpuvp_1f0, 0x1f0;\n"
            "ld.global.u32 %r, [%gpuvp_108];\nmov.u64 %rd, %gpuvp_100;\nst.u32 [%gpuvp_1f0], %r;\n}");
}

TEST(PinVariables, LeavesWhatOnlyLooksLikeAVariable) {
  for (const std::string body : {"mov.u32 %r, %tid.x; ret;", "mov.u64 %rd, x1; // , x }\n/* [x] */ .pragma \", x\";",
                                 "{ .reg .b32 t, x; add.u32 t, t, x; }"}) {
    EXPECT_EQ(pinned(body), ".entry k() {" + body + "}");
  }
  const std::string outside = ".extern .func f(); .global .u64 p[2] = {x, x}; .global .u32 x;";
  EXPECT_EQ(pin_variables(outside, {{"x", 1}}), outside);
}

TEST(PinVariables, FindsAVariableAgainAfterTheScopeThatHidIt) {
  EXPECT_TRUE(contains(pinned("{ .reg .b32 x; } ld.v2.u32 {%r0, %r1}, [x];"), "{%r0, %r1}, [%gpuvp_100];}"));
}

TEST(PinVariables, TakesAnObjectsOwnDeviceVariablesFirst) {
  const std::vector<ModuleVariable> variables = {{.info = {"twin", 1}, .object = 0},
                                                 {.info = {"twin", 2}, .object = 1},
                                                 {.info = {"other", 3}, .object = 0},
                                                 {.info = {"constant", 4}, .is_constant = true},
                                                 {.info = {"$str", 5}}};
  EXPECT_EQ(variables_to_pin(variables, 0), (VariableAddresses{{"twin", 1}, {"other", 3}}));
  EXPECT_EQ(variables_to_pin(variables, 1), (VariableAddresses{{"twin", 2}, {"other", 3}}));
}

TEST(CapturedOutput, GivesEachTextOnce) {
  std::vector<std::string> taken;
  {
    CapturedOutput captured(stdout);
    for (const char* text : {"a long line\n", "", "short"}) {
      std::fputs(text, stdout);
      taken.push_back(captured.take());
    }
  }
  EXPECT_EQ(taken, (std::vector<std::string>{"a long line\n", "", "short"}));
}

TEST(CardLock, KeepsTheCardForAClientUntilItPausesOrItsTurnIsOver) {
  const TemporaryFolder folder;
  // How long after client 1 began to use the card it is that `next` gets it.
  const auto wait_of = [&](std::uint64_t next, CardLock::Turns turns, const std::string& content = {}) {
    const std::filesystem::path file = folder.path() / "card";
    replace_file(file, content);
    const auto start = std::chrono::steady_clock::now();
    for (const std::uint64_t client : {std::uint64_t{1}, next}) {
      CardLock card(FileDescriptor(::open(file.c_str(), O_RDWR)), client, turns);
      const std::lock_guard turn(card);
    }
    return std::chrono::steady_clock::now() - start;
  };
  EXPECT_GE(wait_of(2, {.longest_gap = 30ms, .length = 10min}), 30ms);
  EXPECT_GE(wait_of(2, {.longest_gap = 10min, .length = 30ms}), 30ms);
  EXPECT_LT(wait_of(1, {.longest_gap = 2min, .length = 2min}), 1min);
  EXPECT_LT(wait_of(1, {.longest_gap = 2min, .length = 2min}, std::string(100, '\x7F')), 1min);
}

}  // namespace
}  // namespace gpuvp::tests
