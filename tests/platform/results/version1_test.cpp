// Each folder of version1/ has a scenario, and the summary and the CSV headers that the first release wrote for it.
// Their figures may change with the model. Their names are a promise to users' scripts.

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "base/split.h"
#include "tests/support/paths.h"
#include "tests/support/workspace.h"

namespace gpuvp::tests {
namespace {

namespace fs = std::filesystem;

/// The path of each value, without places in lists, names of tenants and reasons, which are data.
std::set<std::string> key_paths(const Json& summary) {
  const std::vector<std::string> tenants =
      summary.has("/tenants") ? summary.keys("/tenants") : std::vector<std::string>{};
  std::set<std::string> paths;
  for (const std::string& pointer : summary.leaves()) {
    std::string path;
    for (const std::string& key : split_words(pointer, "/")) {
      const bool is_place = key.find_first_not_of("0123456789") == std::string::npos;
      if (!is_place && !path.ends_with("/reasons") && std::ranges::count(tenants, key) == 0) path += "/" + key;
    }
    paths.insert(path);
  }
  return paths;
}

std::string header_of(const fs::path& csv) { return split_words(read_file(csv, 1_MiB), "\n").front(); }

/// results.md, and the pages to which it sends the reader for parts of the summary.
std::string manual() {
  std::string text;
  for (const std::string page : {"results", "multicore", "kernel-time", "network", "cluster"})
    text += read_file(source_path("docs/" + page + ".md"), 1_MiB);
  return text;
}

class Version1 : public testing::TestWithParam<std::string>, public Workspace {};

TEST_P(Version1, KeysAndColumnsAreKeptAndDocumented) {
  if (GetParam() == "kernels" && !has_cuda_toolkit()) GTEST_SKIP() << "this needs the CUDA Toolkit";
  const fs::path saved = source_path("tests/platform/results/version1") / GetParam();
  const Outcome outcome = gpuvp({"run", saved / "scenario.yaml", "--backend", "cpu"});
  ASSERT_LE(outcome.exit_code, 1) << outcome.err;

  const std::set<std::string> paths = key_paths(summary());
  for (const std::string& promised : key_paths(Json(read_file(saved / "summary.json", 1_MiB))))
    EXPECT_TRUE(paths.contains(promised)) << promised << " is gone";

  std::set<std::string> names;
  for (const std::string& key_path : paths) {
    for (const std::string& key : split_words(key_path, "/")) names.insert(key);
  }
  for (const fs::directory_entry& file : fs::directory_iterator(path("gpuvp-results"))) {
    if (file.path().extension() != ".csv") continue;
    const std::string header = header_of(file);
    EXPECT_TRUE((header + ",").starts_with(header_of(saved / file.path().filename()) + ",")) << header;
    for (const std::string& column : split_words(header, ",")) names.insert(column);
  }
  const std::string pages = manual();
  for (const std::string& name : names)
    EXPECT_NE(pages.find("`" + name + "`"), std::string::npos) << "the manual does not name " << name;
}

INSTANTIATE_TEST_SUITE_P(Results, Version1, testing::Values("sharing", "nodes", "kernels", "job_log"),
                         [](const auto& run) { return run.param; });

}  // namespace
}  // namespace gpuvp::tests
