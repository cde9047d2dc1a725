// Random kernels give what each of their threads would compute alone, whatever the passes and quick ways make of them.

#include <fmt/core.h>

#include <functional>

#include "base/random.h"
#include "tests/gpu_bridge/cpu/test_device.h"
#include "tests/support/errors.h"

namespace gpuvp::tests {
namespace {

using std::uint32_t;

/// One thread's registers %v0, %v1 and so on. The first are its indices, and then come those that are written often.
using Registers = std::vector<uint32_t>;
constexpr uint32_t index_count = 3, variable_count = 4, register_count = 400;

/// The buffer holds a table from this word on.
constexpr uint32_t table_start = 4096, table_size = 8192;
uint32_t table_entry(uint32_t index) { return index * 0x9E3779B1; }

/// The same statements twice over.
struct Code {
  std::string ptx;
  std::function<void(Registers&)> run;
};

class Generator {
 public:
  explicit Generator(std::uint64_t seed) : random_(seed, "kernel") {}

  /// `known` are the registers that are set on every way here.
  Code statements(int depth, std::vector<uint32_t> known) {
    std::string ptx;
    std::vector<std::function<void(Registers&)>> parts;
    for (auto count = 2 + random_.below(6); count > 0; --count) {
      Code part = depth > 0 && random_.below(3) == 0 ? nested(depth - 1, known) : assignment(known);
      ptx += part.ptx;
      parts.push_back(std::move(part.run));
    }
    return {ptx, [parts](Registers& values) {
              for (const auto& part : parts) part(values);
            }};
  }

 private:
  uint32_t below(std::size_t bound) { return static_cast<uint32_t>(random_.below(bound)); }
  uint32_t pick(const std::vector<uint32_t>& known) {
    return below(2) == 0 ? known.back() : known[below(known.size())];
  }

  Code assignment(std::vector<uint32_t>& known) {
    const uint32_t a = pick(known), b = pick(known), number = below(6);
    const uint32_t to = below(3) == 0 ? index_count + below(variable_count) : fresh_++;
    known.push_back(to);
    const auto code = [&](std::string_view text, auto compute) {
      return Code{fmt::format(fmt::runtime(text), to, a, b, number, fresh_++, 4 * (table_start + number)),
                  [=](Registers& values) { values[to] = compute(values[a], values[b], number); }};
    };
    switch (below(8)) {
      case 0:
        return code("mov.u32 %v{0}, %v{1};", [](auto x, auto, auto) { return x; });
      case 1:
        return code("add.u32 %v{0}, %v{1}, %v{2};", [](auto x, auto y, auto) { return x + y; });
      case 2:
        return code("add.u32 %v{0}, %v{1}, {3};", [](auto x, auto, auto n) { return x + n; });
      case 3:
        return code("mul.lo.u32 %v{0}, %v{1}, %v{2};", [](auto x, auto y, auto) { return x * y; });
      case 4:
        return code("shl.b32 %v{0}, %v{1}, {3};", [](auto x, auto, auto n) { return x << n; });
      case 5:
        return code("shr.u32 %v{0}, %v{1}, {3};", [](auto x, auto, auto n) { return x >> n; });
      case 6:
        return code(
            "and.b32 %v{4}, %v{1}, 4095; mul.wide.s32 %w{4}, %v{4}, 4; add.u64 %x{4}, %out, %w{4};"
            "ld.global.u32 %v{0}, [%x{4}+{5}];",
            [](auto x, auto, auto n) { return table_entry(x % 4096 + n); });
      default:
        return code(
            "and.b32 %r0, %v{1}, 4095; cvt.u64.u32 %d0, %r0; shl.b64 %d1, %d0, 2; and.b32 %r0, %v{2}, 0;"
            "add.u64 %d1, %d1, %out; add.u64 %d0, %d1, {5}; ld.u32 %v{0}, [%d0];",
            [](auto x, auto, auto n) { return table_entry(x % 4096 + n); });
    }
  }

  /// A loop that each thread goes round up to three times, or not at all.
  Code nested(int depth, const std::vector<uint32_t>& known) {
    const uint32_t source = pick(known), counter = fresh_++, mask = below(2) == 0 ? 1 : 3;
    const Code body = statements(depth, known);
    return {fmt::format("and.b32 %v{0}, %v{1}, {2}; HEAD{0}: setp.eq.u32 %q{0}, %v{0}, 0; @%q{0} bra END{0}; {3}"
                        "sub.u32 %v{0}, %v{0}, 1; bra HEAD{0}; END{0}:",
                        counter, source, mask, body.ptx),
            [=](Registers& values) {
              for (uint32_t rounds = values[source] & mask; rounds > 0; --rounds) body.run(values);
            }};
  }

  RandomStream random_;
  uint32_t fresh_ = index_count + variable_count;
};

TEST(Optimiser, KeepsWhatRandomKernelsCompute) {
  constexpr uint32_t blocks = 3, threads = 72;
  for (const bool use_avx2 : {true, false}) {
    TestDevice device({.host_threads = 1, .use_avx2 = use_avx2});
    const Words table = words_of(table_size, table_entry);
    device.backend->write(TestDevice::buffer + std::size_t{4} * table_start, std::as_bytes(std::span(table)));
    for (std::uint64_t seed = 0; seed < 300; ++seed) {
      const Code code = Generator(seed).statements(2, {3, 4, 5, 6, 0, 1, 2});
      const std::string text = fmt::format(
          ".reg .b32 %v<{0}>; .reg .b64 %w<{0}>, %x<{0}>; .reg .pred %q<{0}>;"
          "mov.u32 %v0, %t; mov.u32 %v1, %b; mov.u32 %v2, %i; mov.u32 %v3, %t; mov.u32 %v4, 5; {1}"
          "mad.lo.u32 %r1, %v3, 31, %v4; mad.lo.u32 %r1, %r1, 31, %v5; mad.lo.u32 %r1, %r1, 31, %v6;"
          "st.u32 [%mine], %r1;",
          2 * register_count, code.ptx);
      device.run(text, {blocks}, {threads});
      const auto expected = [&](uint32_t index) {
        Registers values = {index % threads, index / threads, index, index % threads, 5};
        values.resize(std::size_t{2} * register_count);
        code.run(values);
        return ((values[3] * 31 + values[4]) * 31 + values[5]) * 31 + values[6];
      };
      ASSERT_EQ(device.words(std::size_t{blocks} * threads), words_of(blocks * threads, expected)) << text;
    }
  }
}

TEST(Optimiser, MovesVectorsAndNarrowElementsInEveryShape) {
  const std::vector<std::pair<std::string, uint32_t>> moves = {{"u8 %r2", 1},
                                                               {"u16 %r2", 2},
                                                               {"u32 %r2", 4},
                                                               {"u64 %d2", 8},
                                                               {"v2.u32 {%r2, %r3}", 8},
                                                               {"v4.u8 {%r2, %r3, %r4, %r5}", 4},
                                                               {"v4.u32 {%r2, %r3, %r4, %r5}", 16},
                                                               {"v2.u64 {%d2, %d3}", 16}};
  const std::vector<std::string> shapes = {"mov.u32 %r0, %i;", "xor.b32 %r0, %i, 8;", "shr.u32 %r0, %i, 3;",
                                           "xor.b32 %r0, %i, 5;",
                                           "mov.u32 %r0, %i; setp.lt.u32 %p0, %t, 9; @%p0 exit;"};
  for (const auto& [move, size] : moves) {
    const std::string type = move.substr(0, move.find(' ')), registers = move.substr(type.size());
    for (const std::string& shape : shapes) {
      const std::string code =
          shape + fmt::format(
                      ".shared .align 16 .b8 s[512]; mad.lo.u32 %r1, %t, {2}, s; mad.wide.u32 %d0, %r0, {2}, %out;"
                      "ld.{0} {1}, [%d0]; st.shared.{0} [%r1], {1}; ld.shared.{0} {1}, [%r1]; st.{0} [%d0+65536], {1};",
                      type, registers, size);
      const auto result = [&](bool use_avx2) {
        TestDevice device({.host_threads = 1, .use_avx2 = use_avx2});
        const Words table = words_of(table_size, table_entry);
        device.backend->write(TestDevice::buffer, std::as_bytes(std::span(table)));
        device.run(code, {100});
        return device.words(32768);
      };
      ASSERT_TRUE(result(true) == result(false)) << code;
    }
  }
}

TEST(Optimiser, StillFindsTheOneLaneThatStrays) {
  const auto fault = [](const std::string& address) {
    const auto result = TestDevice().launch(address + "ld.global.u32 %r1, [%d0];", {40000});
    return result.fault ? result.fault->detail : "";
  };
  EXPECT_TRUE(contains(fault("add.u32 %r0, %i, 1; mad.wide.u32 %d0, %r0, 4, %out;"), "block 32767, thread 31"));
  const std::string at_5000 = "setp.eq.u32 %p0, %i, 5000;";
  EXPECT_TRUE(contains(fault(at_5000 + "selp.u32 %r0, 0x40000000, %t, %p0; mad.wide.s32 %d0, %r0, 4, %out;"),
                       "block 156, thread 8"));
  EXPECT_TRUE(
      contains(fault(at_5000 + "selp.u32 %r0, -1, %t, %p0; mad.wide.u32 %d0, %r0, 4, %mine;"), "block 156, thread 8"));
  EXPECT_TRUE(contains(fault(at_5000 + "selp.u64 %d0, 2, 0, %p0; add.u64 %d0, %d0, %mine;"), "not a multiple of 4"));
}

}  // namespace
}  // namespace gpuvp::tests
