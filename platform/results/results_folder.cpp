#include "platform/results/results_folder.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "base/error.h"
#include "base/file_lock.h"
#include "base/split.h"

namespace gpuvp::platform {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view list_name = ".gpuvp-files";
constexpr std::string_view drafts_prefix = ".gpuvp-draft-";
constexpr std::string_view lock_name = ".gpuvp-lock";
constexpr std::string_view sign_of_a_full_disk = "because it could not be written";
constexpr Bytes largest_list = 16_MiB;

void remove_drafts_of_killed_runs(const fs::path& folder) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const fs::path lock = entry.path() / lock_name;
    if (!entry.path().filename().string().starts_with(drafts_prefix) || ::access(lock.c_str(), W_OK) != 0) continue;
    if (try_lock_file(lock)) fs::remove_all(entry.path(), ignored);
  }
}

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
  std::string pattern = folder_ / fmt::format("{}XXXXXX", drafts_prefix);
  if (::mkdtemp(pattern.data()) == nullptr)
    throw refusal(folder_, fmt::format("cannot write there: {}", std::strerror(errno)));
  drafts_ = pattern;
  const FileDescriptor turn = lock_file(folder_ / lock_name);
  remove_drafts_of_killed_runs(folder_);
  drafts_lock_ = lock_file(drafts_ / lock_name);
}

ResultsFolder::~ResultsFolder() {
  std::error_code ignored;
  // Without its lock file, no other run takes the folder for abandoned. NFS keeps a folder that has an open file.
  fs::remove(drafts_ / lock_name, ignored);
  drafts_lock_ = {};
  fs::remove_all(drafts_, ignored);
}

std::set<std::string> ResultsFolder::listed() const {
  std::set<std::string> names;
  if (std::error_code ignored; !fs::exists(folder_ / list_name, ignored)) return names;
  for (const std::string& name : split_words(read_file(folder_ / list_name, largest_list), "\n")) {
    if (name.find('/') == std::string::npos) names.insert(name);
  }
  return names;
}

void ResultsFolder::list(const std::set<std::string>& names) const {
  std::string text;
  for (const std::string& name : names) text += name + '\n';
  replace_file(folder_ / list_name, text);
}

void ResultsFolder::publish(std::span<const std::string> notices) const {
  // Runs that end together take turns, so that the folder has the files of one.
  const FileDescriptor turn = lock_file(folder_ / lock_name);
  std::set<std::string> of_both_runs = listed();
  for (const std::string& notice : notices) {
    if (!of_both_runs.empty() && notice.find(sign_of_a_full_disk) != std::string::npos) throw Error(notice);
  }
  // Should this be cut short, the list still covers every file of both runs.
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
