#include "platform/results/results_folder.h"

#include <fmt/core.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <sstream>

#include "base/error.h"
#include "base/files.h"

namespace gpuvp::platform {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view list_name = ".gpuvp-files";
constexpr Bytes largest_list = 16_MiB;

}  // namespace

ResultsFolder::ResultsFolder(fs::path folder, std::span<const std::string> names)
    : folder_(std::move(folder)), names_(names.begin(), names.end()) {
  const auto refusal = [](const fs::path& path, std::string_view cause) {
    return InputError(fmt::format("{}: {}. Choose another folder with --out", path.string(), cause));
  };
  std::error_code error;
  fs::create_directories(folder_, error);
  if (error) throw refusal(folder_, "cannot make the results folder: " + error.message());
  for (const std::string& name : names_) {
    if (fs::exists(fs::symlink_status(folder_ / name, error)) && !listed().contains(name)) {
      throw refusal(folder_ / name, "gpuvp did not write this file, and will not replace it");
    }
  }
  std::string pattern = folder_ / ".gpuvp-draft-XXXXXX";
  if (::mkdtemp(pattern.data()) == nullptr)
    throw refusal(folder_, fmt::format("cannot write there: {}", std::strerror(errno)));
  drafts_ = pattern;
}

ResultsFolder::~ResultsFolder() {
  std::error_code ignored;
  fs::remove_all(drafts_, ignored);
}

std::set<std::string> ResultsFolder::listed() const {
  std::set<std::string> names;
  if (std::error_code ignored; !fs::exists(folder_ / list_name, ignored)) return names;
  std::istringstream lines(read_file(folder_ / list_name, largest_list));
  for (std::string name; std::getline(lines, name);) {
    if (!name.empty() && name.find('/') == std::string::npos) names.insert(name);
  }
  return names;
}

void ResultsFolder::list(const std::set<std::string>& names) const {
  std::string text;
  for (const std::string& name : names) text += name + '\n';
  replace_file(folder_ / list_name, text);
}

void ResultsFolder::publish() const {
  // Should this be cut short, the list still covers every file of both runs.
  std::set<std::string> of_both_runs = listed();
  of_both_runs.insert(names_.begin(), names_.end());
  list(of_both_runs);
  for (const std::string& name : of_both_runs) {
    if (names_.contains(name)) {
      fs::rename(drafts_ / name, folder_ / name);
    } else if (std::error_code ignored; fs::is_regular_file(folder_ / name, ignored)) {
      fs::remove(folder_ / name, ignored);
    }
  }
  list(names_);
}

}  // namespace gpuvp::platform
