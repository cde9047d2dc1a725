// What every reader and writer promises: see docs/limits.md.
#include <fmt/core.h>
#include <zlib.h>

#include <csignal>
#include <map>

#include "tests/support/errors.h"
#include "tests/support/paths.h"
#include "tests/support/workspace.h"

namespace gpuvp::tests {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

std::string repeated(std::string_view text, std::size_t count) {
  std::string all;
  for (std::size_t done = 0; done < count; ++done) all += text;
  return all;
}

class FileLimits : public testing::Test {
 protected:
  FileLimits() {
    work_.write("frame.json", read_file(source_path("apps/labs/8-sharing/starter/frame.json"), 1_MiB));
    work_.write("lab.yaml", "duration: 2s\ntenants: {a: {trace: frame.json, gpu_memory: 1GiB}}\n");
  }

  std::string refusal(const Words& arguments) const {
    const Outcome outcome = work_.gpuvp(arguments);
    EXPECT_NE(outcome.exit_code, 0);
    return outcome.err;
  }

  /// A limit on the size of a file fails a write as a full disk does. What gpuvp prints goes through a pipe.
  std::string with_room_for(int blocks, const std::string& arguments) const {
    const std::string script = fmt::format(R"((ulimit -f {}; "$0" {} 2>&1; echo "exit $?") | cat)", blocks, arguments);
    return work_.execute({"sh", "-c", script, build_path("bin/gpuvp")}).out;
  }

  /// Hidden ones too.
  std::map<fs::path, std::string> files_in(const fs::path& folder) const {
    std::map<fs::path, std::string> files;
    for (const fs::directory_entry& entry : fs::directory_iterator(work_.path(folder))) {
      files[entry.path().filename()] = entry.is_regular_file() ? work_.read(entry.path()) : "";
    }
    return files;
  }

  Workspace work_;
};

TEST_F(FileLimits, RefusesEachKindOfFilePastItsSize) {
  const std::tuple<std::string, Words, std::string> readers[] = {
      {"huge.yaml", {"run", "huge.yaml"}, "1 MiB"},
      {"huge.yaml", {"run", "lab.yaml", "--set", "gpu.model=huge.yaml"}, "1 MiB"},
      {"huge.yaml", {"validate", "lab.yaml", "--set", "tenants.a.native=work", "--against", "huge.yaml"}, "24 MiB"},
      {"huge.so", {"run", "lab.yaml", "--set", "plugins=huge.so"}, "1 GiB"},
      {"huge", {"run", "huge"}, "2 GiB"},
      {"huge", {"cc", "@huge"}, "16 MiB"},
      {"huge", {"serve", "--listen", "127.0.0.1:0", "--backend", "cpu", "--token-file", "huge"}, "1 KiB"},
  };
  for (const auto& [name, arguments, limit] : readers) {
    work_.write(name, "");
    fs::resize_file(work_.path(name), (3_GiB).count);
    EXPECT_TRUE(contains(refusal(arguments), name + ": larger than the limit of " + limit));
  }
}

TEST_F(FileLimits, RefusesSmallFilesThatExpandHugely) {
  gzFile piece = gzopen(work_.path("piece.gz").c_str(), "wb");
  const std::string numbers = repeated("1" + std::string(62, ' ') + ",", 1 << 14);
  gzwrite(piece, numbers.data(), numbers.size());
  gzclose(piece);
  gzFile start = gzopen(work_.path("start.gz").c_str(), "wb");
  gzputs(start, "[");
  gzclose(start);
  work_.write("huge.json.gz", work_.read("start.gz") + repeated(work_.read("piece.gz"), 1000));
  EXPECT_TRUE(contains(refusal({"inspect", "huge.json.gz"}), "unpacks to more than the limit of 200 times its size"));

  work_.write("cases.yaml",
              fmt::format("gpu: [{}]\ntenants: {{a: {{trace: frame.json}}}}\ncases: {{wide: {{gpu.model: [{}]}}}}",
                          repeated("{count: 0},", 2000), repeated("x,", 2000)));
  EXPECT_TRUE(
      contains(refusal({"run", "cases.yaml", "--set", "case=wide"}), "the overrides expand to more than the limit"));

  work_.write("events.yaml",
              fmt::format("nodes: 1024\nevents: [{}]", repeated("{at: 1s, node: 0-1023, action: fail},", 2000)));
  EXPECT_TRUE(contains(refusal({"run", "events.yaml"}), "events, counting each node's"));

  for (int level = 0; level < 7; ++level) {
    work_.write(fmt::format("options{}", level), repeated(fmt::format("@options{} ", level + 1), 100));
  }
  EXPECT_TRUE(contains(refusal({"cc", "@options0"}), "over the limit of 16 MiB or 10000 files in all"));
}

TEST_F(FileLimits, AFullDiskLeavesEarlierResultsAsTheyWere) {
  ASSERT_EQ(work_.gpuvp({"run", "lab.yaml"}).exit_code, 0);
  ASSERT_EQ(work_.gpuvp({"sweep", "lab.yaml", "--vary", "seed=1,2", "--out", "sweep"}).exit_code, 0);
  const auto of_run = files_in("gpuvp-results"), of_sweep = files_in("sweep");
  // For nothing, and for the figures alone.
  for (const int blocks : {0, 32}) {
    const std::string output = with_room_for(blocks, "run lab.yaml --set duration=1s");
    EXPECT_TRUE(contains(output, "could not be saved in gpuvp-results, which is as it was"));
    EXPECT_TRUE(contains(output, "mean step"));
    EXPECT_TRUE(contains(output, "exit 1"));
    EXPECT_TRUE(files_in("gpuvp-results") == of_run);

    EXPECT_TRUE(contains(with_room_for(blocks, "sweep lab.yaml --vary seed=2 --out sweep"), "could not be saved"));
    EXPECT_TRUE(files_in("sweep") == of_sweep);
  }
}

TEST_F(FileLimits, AFullDiskLeavesOtherFilesWholeOrAbsent) {
  work_.write("verdicts.xml", "<testsuite name='last night'/>");
  work_.write("hello.c", "int main() { return 0; }");
  ASSERT_EQ(work_.gpuvp({"run", "hello.c", "--backend", "cpu", "--record", "hello.rec"}).exit_code, 0);
  const auto before = files_in("");
  EXPECT_TRUE(contains(with_room_for(0, "validate lab.yaml --against absent.yaml --junit verdicts.xml"),
                       "verdicts.xml: cannot write it"));
  EXPECT_TRUE(contains(with_room_for(0, "run hello.c --backend cpu --record hello.rec"), "exit 125"));
  EXPECT_TRUE(files_in("") == before);

  fs::create_directory(work_.path("empty"));
  EXPECT_TRUE(contains(
      work_.execute({"sh", "-c", R"((cd empty; ulimit -f 0; "$0" lab start 1 2>&1) | cat)", build_path("bin/gpuvp")})
          .out,
      "cannot write it"));
  for (const auto& entry : fs::recursive_directory_iterator(work_.path("empty"))) EXPECT_TRUE(entry.is_directory());
}

TEST_F(FileLimits, AFullDiskFailsACommandThatPrintsItsResult) {
  const Outcome outcome =
      work_.execute({"sh", "-c", R"("$0" inspect frame.json --json >/dev/full)", build_path("bin/gpuvp")});
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_TRUE(contains(outcome.err, "No space left on device"));
}

TEST_F(FileLimits, AKillLeavesEarlierResultsAndTheNextRunTidiesUp) {
  ASSERT_EQ(work_.gpuvp({"run", "lab.yaml"}).exit_code, 0);
  const auto before = files_in("gpuvp-results");
  const pid_t process = work_.start({build_path("bin/gpuvp"), "run", "lab.yaml", "--set", "duration=50d"});
  while (descendants_of(process).empty()) ::usleep(10'000);
  const pid_t simulation = descendants_of(process).front();
  ::kill(-process, SIGKILL);
  work_.wait_for(process);
  // It has a working folder until it is dead.
  for (std::error_code gone; fs::exists(fmt::format("/proc/{}/cwd", simulation), gone);) ::usleep(10'000);

  auto after = files_in("gpuvp-results");
  EXPECT_EQ(std::erase_if(after, [](const auto& file) { return file.first.string().starts_with(".gpuvp-draft"); }), 1);
  EXPECT_TRUE(after == before);
  ASSERT_EQ(work_.gpuvp({"run", "lab.yaml"}).exit_code, 0);
  EXPECT_TRUE(files_in("gpuvp-results") == before);
}

}  // namespace
}  // namespace gpuvp::tests
