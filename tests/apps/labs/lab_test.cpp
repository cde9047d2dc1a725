#include <gtest/gtest.h>

#include "tests/support/errors.h"
#include "tests/support/paths.h"
#include "tests/support/workspace.h"

namespace gpuvp::tests {
namespace {

namespace fs = std::filesystem;

/// The one file of a lab's solution.
fs::path solution_of(int lab) {
  for (const fs::directory_entry& folder : fs::directory_iterator(source_path("apps/labs/solutions"))) {
    if (folder.path().filename().string().starts_with(std::to_string(lab))) return *fs::directory_iterator(folder);
  }
  return {};
}

class Student : public Workspace {
 public:
  explicit Student(int lab)
      : number_(std::to_string(lab)),
        work(("lab" + number_) / solution_of(lab).filename()),
        solution(read_file(solution_of(lab), 1_MiB)) {
    EXPECT_EQ(gpuvp({"lab", "start", number_}).exit_code, 0);
  }

  Outcome check() const { return gpuvp({"lab", "check", number_}); }

  /// Checks the solution with one slip in it.
  Outcome check_with(const std::string& right, const std::string& wrong) const {
    write(work, std::string(solution).replace(solution.find(right), right.size(), wrong));
    return check();
  }

 private:
  const std::string number_;

 public:
  const fs::path work;
  const std::string solution;
};

class EveryLab : public testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    if (solution_of(GetParam()).extension() == ".cuh" && !has_cuda_toolkit()) GTEST_SKIP() << "no CUDA Toolkit";
  }
};

TEST_P(EveryLab, FailsOnTheStarter) {
  // What each is there to teach, so that a starter which fails to build does not pass for one that works.
  constexpr const char* lessons[] = {"do not read as they were written", "wrong divisors",  "each wait is one",
                                     "whole lines of 64 bytes",          "deadlock",        "sectors of 32 bytes",
                                     "Only work in different streams",   "frames were late"};
  const Outcome outcome = Student(GetParam()).gpuvp({"lab", "check", std::to_string(GetParam()), "--json"});
  ASSERT_EQ(outcome.exit_code, 1) << outcome.out << outcome.err;
  EXPECT_TRUE(contains(outcome.out, lessons[GetParam() - 1]));
  EXPECT_TRUE(contains(outcome.out, R"("passed": false)"));
  const Json marks(outcome.out);
  EXPECT_EQ(marks.number("/lab"), GetParam());
  EXPECT_EQ(marks.number("/total"), marks.size("/goals"));
  EXPECT_LT(marks.number("/met"), marks.number("/total"));
}

TEST_P(EveryLab, PassesOnTheSolution) {
  const Student student(GetParam());
  student.write(student.work, student.solution);
  const Outcome outcome = student.check();
  EXPECT_EQ(outcome.exit_code, 0) << outcome.out << outcome.err;
  EXPECT_TRUE(contains(outcome.out, "Passed"));
}

INSTANTIATE_TEST_SUITE_P(Course, EveryLab, testing::Range(1, 9),
                         [](const auto& lab) { return std::to_string(lab.param); });

TEST(LabCommand, StartCopiesNoSolutionAndKeepsAStudentsWork) {
  for (int lab = 1; lab <= 8; ++lab) {
    const Student student(lab);
    const fs::path folder = student.work.parent_path();
    for (const fs::directory_entry& file : fs::directory_iterator(student.path(folder))) {
      EXPECT_FALSE(file.is_symlink());
      EXPECT_NE(student.read(file), student.solution);
    }
    student.write(student.work, "mine");
    fs::remove(student.path(folder / "README.md"));
    EXPECT_TRUE(contains(student.gpuvp({"lab", "start", std::to_string(lab)}).out, "kept    " + student.work.string()));
    EXPECT_EQ(student.read(student.work), "mine");
    EXPECT_TRUE(contains(student.read(folder / "README.md"), "gpuvp lab check " + std::to_string(lab)));
  }
}

TEST(LabCommand, ListsTheLabsAndExplainsBadUsage) {
  const Workspace workspace;
  EXPECT_TRUE(contains(workspace.gpuvp({"lab", "list"}).out, "7  Streams and overlap"));
  EXPECT_EQ(Json(workspace.gpuvp({"lab", "list", "--json"}).out).text("/labs/1/file"), "driver.h");
  for (const auto& [words, message] : std::vector<std::pair<std::vector<std::string>, std::string>>{
           {{"lab", "start", "9"}, "there is no lab \"9\""},
           {{"lab", "check"}, "give a lab's number"},
           {{"lab", "chek", "1"}, "Did you mean \"check\""},
           {{"lab", "check", "2"}, "run: gpuvp lab start 2"}}) {
    const Outcome outcome = workspace.gpuvp(words);
    EXPECT_EQ(outcome.exit_code, 2);
    EXPECT_TRUE(contains(outcome.err, message));
  }
}

TEST(LabCheck, TakesOnlyTheStudentsOwnFileAndWorksFromItsFolder) {
  const Student student(2);
  student.write("lab2/lab.yaml", "broken");
  student.write("lab2/main.cpp", "broken");
  student.write(student.work, student.solution);
  EXPECT_EQ(student.execute({"env", "-C", "lab2", build_path("bin/gpuvp"), "lab", "check", "2"}).exit_code, 0);
}

TEST(LabCheck, IsNotPassedByPrintingOrByGoingRoundTheDevice) {
  const Student student(2);
  EXPECT_TRUE(contains(student.check_with("Driver() {", R"(Driver() { if (write(1, "device steps: 1\n", 16)) {})").out,
                       "twice"));
  EXPECT_TRUE(contains(student.check_with("start(a, b);", "return gcd::solve(a, b).divisor;").out, "to the device"));
}

TEST(LabCheck, DoesNotAdvisePaddingForTrueSharing) {
  const Outcome outcome = Student(4).check_with("chunk = 256", "chunk = 16");
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_TRUE(contains(outcome.out, "The threads use the same variable"));
}

TEST(LabCheck, ShowsTheCompilersComplaintOnce) {
  const Outcome outcome = Student(2).check_with("int file_;", "int file_");
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_TRUE(contains(outcome.out, "driver.h:"));
  EXPECT_TRUE(contains(outcome.out, "As above."));
}

}  // namespace
}  // namespace gpuvp::tests
