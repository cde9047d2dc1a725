#include "gpu_bridge/replay/replay.h"

#include <fcntl.h>
#include <gtest/gtest.h>

#include <functional>

#include "base/draft_file.h"
#include "base/random.h"
#include "gpu_bridge/cpu/cpu_backend.h"
#include "gpu_bridge/replay/recorder.h"
#include "gpu_bridge/replay/recording.h"
#include "tests/gpu_bridge/replay/sample_program.h"
#include "tests/support/errors.h"
#include "tests/support/paths.h"

namespace gpuvp::tests {
namespace {

using namespace bridge;
using replay::Recording;
using Words = SampleProgram::Words;
using Script = std::function<void(SampleProgram&)>;

constexpr DeviceAddress buffer = SampleProgram::buffer, managed = SampleProgram::managed;
constexpr DeviceAddress other_managed = SampleProgram::other_managed;
const Words whole_answer{11, 12, 13, 14, 0x01010101, 105, 5};

std::string replaced(std::string_view whole, std::string_view part, std::string_view with) {
  return std::string(whole).replace(whole.find(part), part.size(), with);
}

class Replay : public testing::Test {
 protected:
  void record(const Script& script) {
    const DraftFile draft(file);
    replay::Recorder recorder(draft.descriptor(), "cpu", "");
    const auto session = recorder.record(make_cpu_backend(), {"main"});
    SampleProgram program(*session);
    script(program);
    recorder.finish();
    draft.publish();
  }

  void play(const Script& script, std::string_view code = SampleProgram::ptx, const std::string& tenant = "main") {
    const Recording recording(file);
    const auto session = open_replay(recording, {tenant}, [&](const std::string& text) { notices.push_back(text); });
    SampleProgram program(*session, code);
    script(program);
  }

  std::string divergence(const Script& script, std::string_view code = SampleProgram::ptx) {
    return message_of<Divergence>([&] { play(script, code); });
  }

  static void whole(SampleProgram& program) { EXPECT_EQ(program.run_whole(), whole_answer); }

  TemporaryFolder folder;
  std::filesystem::path file = folder.path() / "run.rec";
  std::vector<std::string> notices;
};

TEST_F(Replay, OpensVersion1) {
  file = source_path("tests/gpu_bridge/replay/version1.rec");
  play(whole);
  const Recording recording(file);
  const replay::ProcessTotals totals = add_up(recording, recording.index().processes.at({"main"}));
  EXPECT_EQ(totals.kernels, 2);
  EXPECT_EQ(totals.copies, 3);
  EXPECT_EQ(totals.fills, 1);
  EXPECT_EQ(totals.downloaded, Bytes{24});
}

TEST_F(Replay, GivesBackCostsAndFaults) {
  LaunchResult good, bad;
  record([&](SampleProgram& program) {
    good = program.add(1, buffer, 1, 64);
    bad = program.add(1, buffer + SampleProgram::buffer_size.count, 1);
  });
  play([&](SampleProgram& program) {
    EXPECT_EQ(std::get<KernelCounters>(program.add(1, buffer, 1, 64).cost), std::get<KernelCounters>(good.cost));
    const LaunchResult again = program.add(1, buffer + SampleProgram::buffer_size.count, 1);
    ASSERT_TRUE(again.fault && bad.fault);
    EXPECT_EQ(again.fault->detail, bad.fault->detail);
  });
}

TEST_F(Replay, RefusesWhatTheBackEndRefused) {
  const auto refusal = [](SampleProgram& program) {
    return message_of<RequestError>([&] { program.download(1, buffer - 4096, 1); });
  };
  std::string recorded;
  record([&](SampleProgram& program) { recorded = refusal(program); });
  play([&](SampleProgram& program) { EXPECT_EQ(refusal(program), recorded); });
}

/// Each stream works on words of its own, and all add to one managed counter.
TEST_F(Replay, GivesTheSameAnswersHoweverStreamsInterleaveAndCopiesAreCut) {
  constexpr std::uint32_t streams = 4, rounds = 5, length = 50'000;
  const auto interleaved = [](std::uint64_t seed) {
    return [seed](SampleProgram& program) {
      RandomStream random(seed, "order");
      std::array<std::uint32_t, streams> done{};
      for (std::uint32_t left = streams * rounds * 4; left > 0;) {
        const auto stream = static_cast<std::uint32_t>(random.below(streams));
        if (done[stream] == rounds * 4) continue;
        const std::uint32_t step = done[stream]++, value = 1000 * stream + step / 4;
        const DeviceAddress own = buffer + std::uint64_t{4} * length * stream;
        Words expected(length, value);
        ++expected[0];
        if (step % 4 == 0) program.upload(stream, own, Words(length, value), 1000 + random.below(length));
        if (step % 4 == 1) program.add(stream, own, 1);
        if (step % 4 == 2) program.add(stream, managed, 77);
        if (step % 4 == 3) {
          EXPECT_TRUE(program.download(stream, own, length, 1000 + random.below(length)) == expected);
        }
        --left;
      }
      EXPECT_EQ(program.managed_words[0], 77 * streams * rounds);
    };
  };
  record(interleaved(0));
  for (std::uint64_t seed = 1; seed <= 5; ++seed) play(interleaved(seed));
  EXPECT_LT(file_size(file), 40'000) << "4 MB of downloads were not compressed";
}

TEST_F(Replay, SaysWhereAndHowAProgramDeparts) {
  record(whole);
  const auto after_upload = [&](const Script& script) {
    return divergence([&](SampleProgram& program) {
      program.upload(1, buffer, {1, 2, 3, 4});
      script(program);
    });
  };
  EXPECT_EQ(after_upload([](SampleProgram& program) { program.add(1, buffer, 11, 4); }),
            "kernel add<<<1,4>>>, operation 2 of its stream, departs from the recording " + file.string() +
                ": its argument 2 differs. Record this run again with --record");
  EXPECT_TRUE(contains(after_upload([](SampleProgram& program) { program.add(1, buffer, 10, 8); }),
                       "what was recorded there is kernel add<<<1,4>>>"));
  EXPECT_TRUE(contains(after_upload([](SampleProgram& program) { program.download(1, buffer, 4); }),
                       "a copy of 16 bytes from the GPU at 0x4040000000, operation 2"));
  EXPECT_TRUE(contains(after_upload([](SampleProgram& program) { program.fill(2, buffer + 256, 2, {8}); }),
                       "is a fill of 8 bytes at 0x4040000100 with 0x01"));
  EXPECT_TRUE(contains(after_upload([](SampleProgram& program) { program.add(3, buffer, 1); }), "never used"));
  EXPECT_TRUE(contains(divergence([](SampleProgram& program) {
                         program.upload(1, buffer, {1, 2, 3, 5});
                       }),
                       "its bytes differ"));
  EXPECT_TRUE(contains(divergence([](SampleProgram& program) {
                         program.run_whole();
                         program.add(1, buffer, 10, 4);
                       }),
                       "that stream ended after 3"));
  EXPECT_TRUE(contains(message_of<Divergence>([&] { play(whole, SampleProgram::ptx, "other"); }),
                       "this tenant is not in it, only \"main\""));
}

TEST_F(Replay, IgnoresArgumentBytesThatTheKernelDoesNotRead) {
  record([](SampleProgram& program) { program.add(1, managed, 3, 1, 0xAAAA); });
  play([](SampleProgram& program) {
    program.add(1, managed, 3, 1, 0xBBBB);
    EXPECT_EQ(program.managed_words[0], 3);
  });
}

TEST_F(Replay, NoticesChangedCodeButNotAMovedSource) {
  record(whole);
  const std::string moved = replaced(
      replaced(replaced(SampleProgram::ptx, "/home/one", "/build/two"), "11111111", "33333333"), "1 12 3", "1 40 3");
  play(whole, moved);
  EXPECT_TRUE(notices.empty());

  const std::string changed = replaced(SampleProgram::ptx, "atom.global.add", "atom.global.max");
  EXPECT_TRUE(contains(divergence(whole, changed), "the program's device code has changed"));

  play(whole, replaced(changed, "V13.0.88", "V13.1.2"));
  ASSERT_EQ(notices.size(), 1);
  EXPECT_TRUE(contains(notices[0], "another nvcc (V13.0.88, now V13.1.2)"));
}

TEST_F(Replay, ChecksWhatTheHostWroteToManagedMemory) {
  const auto two_threads = [](bool overlapping, std::uint32_t input) {
    return [=](SampleProgram& program) {
      program.host_writes(managed, 1);
      if (overlapping) program.host_writes(other_managed, 999);  // half-way to its value
      program.add(1, managed, 1);
      program.host_writes(other_managed, input);
      program.add(2, other_managed, 1);
      EXPECT_EQ(program.managed_words[0], 2);
      EXPECT_EQ(program.other_managed_words[0], input + 1);
    };
  };
  record(two_threads(false, 7));
  play(two_threads(true, 7));
  EXPECT_TRUE(
      contains(divergence(two_threads(false, 8)), "other values to the managed or mapped memory at 0x4000100000"));

  // No kernel is passed the range, so any might reach it through a pointer in memory.
  const auto indirectly = [](std::uint32_t input) {
    return [=](SampleProgram& program) {
      program.host_writes(other_managed, input);
      program.add(1, buffer, 1);
    };
  };
  record(indirectly(1));
  EXPECT_TRUE(contains(divergence(indirectly(2)), "other values"));
}

TEST_F(Replay, DetectsAFileThatIsCutOffOrDamagedAnywhere) {
  record(whole);
  const std::string good = read_file(file, 1_MiB);
  const auto error_for = [&](const std::string& bytes) {
    replace_file(file, bytes);
    return message_of<InputError>([&] { const Recording recording(file); });
  };
  for (std::size_t size = 0; size < good.size(); ++size) {
    EXPECT_TRUE(contains(error_for(good.substr(0, size)), size < 8 ? "not a recording" : "cut off")) << size;
    std::string damaged = good;
    damaged[size] ^= 0x10;
    EXPECT_TRUE(contains(error_for(damaged), "run.rec: ")) << size;
  }
  EXPECT_TRUE(contains(error_for(replaced(good, "gpuvprec\1", "gpuvprec\2")), "is of version 2"));
}

TEST(Recorder, TellsOfAFailedWriteOnlyAtTheEnd) {
  const FileDescriptor full(::open("/dev/full", O_WRONLY));
  replay::Recorder recorder(full.get(), "cpu", "");
  const auto session = recorder.record(make_cpu_backend(), {"main"});
  EXPECT_EQ(SampleProgram(*session).run_whole(), whole_answer);
  EXPECT_EQ(message_of<Error>([&] { recorder.finish(); }), "No space left on device");
}

}  // namespace
}  // namespace gpuvp::tests
