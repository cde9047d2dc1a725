// gpuvp as its users get it: installed or packaged, and led by its help, its completion and the manual.
#include <gtest/gtest.h>

#include <set>
#include <sstream>

#include "tests/support/errors.h"
#include "tests/support/paths.h"
#include "tests/support/workspace.h"

namespace gpuvp::tests {
namespace {

class Installed : public testing::Test {
 protected:
  /// Runs commands as they would be typed, with the installed gpuvp on the PATH, up to the first that fails.
  Outcome shell(const std::string& script) const {
    return user.execute({"bash", "-ec", "PATH=$0/bin:$PATH\n" + script, prefix, source_path(""), build_path("")});
  }

  std::string output_of(const std::string& script) const {
    const Outcome outcome = shell(script);
    EXPECT_EQ(outcome.exit_code, 0) << script << "\n" << outcome.out << outcome.err;
    return outcome.out;
  }

  void install() const { output_of(CMAKE_COMMAND R"( --install "$2" --prefix first && mv first "$0")"); }

  /// Where the host allows it, an empty folder is mounted over the project and over its build.
  std::string output_without_the_project(const std::string& script) const {
    const std::string hidden = R"(unshare --map-root-user --mount bash -ec 'for folder in "$2" "$1"; do
      mount -t tmpfs none "$folder"; done; . ./script' "$0" "$1" "$2")";
    user.write("script", "export XDG_CACHE_HOME=$PWD/cache\n" + script);
    const bool can_hide = shell(R"(unshare --map-root-user --mount mount -t tmpfs none "$2")").exit_code == 0;
    return output_of(can_hide ? hidden : ". ./script");
  }

  void expect_that_it_works() const {
    output_without_the_project(R"(cp -r "$0/share/gpuvp/examples" .
      gpuvp run examples/traces/resnet50_and_matmul.yaml --set duration=200ms
      gpuvp lab start 2)");
    EXPECT_GT(user.summary().number("/tenants/resnet50/slowdown"), 1.5);
    EXPECT_TRUE(contains(user.read("gpuvp-results/report.html"), "resnet50"));
    EXPECT_TRUE(contains(user.read("lab2/gcd_registers.h"), "#pragma once"));
    if (!has_cuda_toolkit()) GTEST_SKIP() << "no CUDA Toolkit";
    user.write("a kernel.cu", R"(#include <cstdio>
      __global__ void greet() { printf("from thread %d\n", threadIdx.x); }
      int main() { greet<<<1, 1>>>(); return cudaDeviceSynchronize(); })");
    EXPECT_EQ(output_without_the_project("gpuvp run 'a kernel.cu' --backend cpu"), "from thread 0\n");
  }

  Workspace user;
  std::string prefix = user.path("my tools");
};

TEST_F(Installed, WorksWhenMovedAndWithoutTheProject) {
  install();
  EXPECT_EQ(output_of(R"(find "$0" -type l -o -path '*solutions*' -o ! -perm -o=r)"), "");
  expect_that_it_works();
}

TEST_F(Installed, WorksFromTheDebianPackage) {
  if (shell("command -v dpkg-shlibdeps file").exit_code != 0) GTEST_SKIP() << "no dpkg-dev";
  output_of(CPACK_COMMAND R"( --config "$2/CPackConfig.cmake" -B "$PWD/package"
    dpkg-deb --extract package/gpuvp_*.deb root && mv root/usr "$0")");
  const std::string needs = output_of("dpkg-deb --field package/gpuvp_*.deb Depends");
  EXPECT_TRUE(contains(needs, "g++-aarch64-linux-gnu"));
  EXPECT_TRUE(contains(needs, "libsystemc"));
  expect_that_it_works();
}

class Help : public Installed {
 protected:
  Help() { prefix = build_path(""); }

  std::string completions(const std::string& words) const {
    return output_of(R"(. "$1/apps/gpuvp/completion.bash"; set +e; COMP_WORDS=()" + words + R"()
      COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
      _gpuvp gpuvp "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; printf %s "${COMPREPLY[*]}")");
  }
};

TEST_F(Help, HasAnExampleOfEachCommand) {
  std::istringstream commands(completions("gpuvp ''"));
  int count = 0;
  for (std::string command; commands >> command && !command.starts_with('-'); ++count)
    EXPECT_TRUE(contains(user.gpuvp({command, "--help"}).out, "Examples:\n  gpuvp " + command));
  EXPECT_EQ(count, 9);
  EXPECT_TRUE(user.gpuvp({"--version"}).out.starts_with("gpuvp "));
  EXPECT_TRUE(contains(user.gpuvp({"--help"}).out, "share/gpuvp/examples"));
}

TEST_F(Help, CompletesCommandsOptionsAndValues) {
  EXPECT_EQ(completions("gpuvp s"), "sweep serve");
  EXPECT_EQ(completions("gpuvp run a.cu --ba"), "--backend");
  EXPECT_EQ(completions("gpuvp run a.cu --backend c"), "cpu cuda");
  EXPECT_EQ(completions("gpuvp run a.cu -- --ba"), "");
  EXPECT_EQ(completions("gpuvp lab start ''"), "1 2 3 4 5 6 7 8");
}

/// Types the `sh` blocks of docs/walkthroughs.md: those of its introduction, and then those under some headings.
class Walkthrough : public Help {
 protected:
  std::string follow(const std::set<std::string>& headings) const {
    std::istringstream page(read_file(source_path("docs/walkthroughs.md"), 1_MiB));
    std::string script;
    bool is_wanted = true;
    bool is_command = false;
    for (std::string line; std::getline(page, line);) {
      if (line.starts_with('#') && !is_command) is_wanted = line.starts_with("# ") || headings.contains(line);
      if (line.starts_with("```")) {
        is_command = line == "```sh";
      } else if (is_command && is_wanted) {
        script += line + "\n";
      }
    }
    return output_of("exec 2>&1\n" + script);
  }
};

TEST_F(Walkthrough, OfAnArchitect) {
  EXPECT_TRUE(contains(follow({"## An architect"}), "behind matmul"));
  EXPECT_TRUE(contains(user.read("examples/traces/policies/sweep.csv"), "green-context,a100,"));
  EXPECT_TRUE(contains(user.read("examples/traces/policies/report.html"), "green-context"));
}

TEST_F(Walkthrough, OfAStudent) {
  if (!has_cuda_toolkit()) GTEST_SKIP() << "no CUDA Toolkit";
  const std::string seen = follow({"## A student"});
  for (const char* text : {"too few blocks", "reverse.cu:3", "reverse.cu:5", "It found the race.", "Not yet."})
    EXPECT_TRUE(contains(seen, text));
}

TEST_F(Walkthrough, OfARegressionEngineer) {
  if (!has_cuda_toolkit()) GTEST_SKIP() << "no CUDA Toolkit";
  EXPECT_TRUE(contains(follow({"## A regression engineer"}), "Exit code 1."));
  EXPECT_TRUE(contains(user.read("examples/validation/nightly.xml"), R"(failures="0")"));
}

TEST_F(Walkthrough, OfARegressionEngineerWithAGpu) {
  if (!has_cuda_toolkit() || shell("nvidia-smi").exit_code != 0) GTEST_SKIP() << "no GPU";
  follow({"## A regression engineer", "### With a GPU"});
  EXPECT_EQ(Json(user.read("examples/validation/gpuvp-results/validation.json")).text("/verdict"), "agrees");
}

}  // namespace
}  // namespace gpuvp::tests
