// Both files are lists of fields with a zero byte between them, since a path may hold any other.
//   task:     format, fingerprint, scenario digest, current folder, scenario, overrides..., "", options...
//   outcome:  format, fingerprint, cause, the summary's digest, and for each file used: how, path, digest
#include "platform/sweep/point_folder.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/file_lock.h"
#include "base/split.h"
#include "platform/sweep/file_digest.h"

namespace gpuvp::platform::sweep {
namespace {

namespace fs = std::filesystem;
using Fields = std::vector<std::string>;

constexpr std::string_view format = "gpuvp sweep 1";
constexpr std::string_view task_name = ".gpuvp-task";
constexpr std::string_view outcome_name = ".gpuvp-outcome";
constexpr Bytes largest_file = 256_MiB;

enum OutcomeField : std::size_t { fingerprint_field, cause_field, summary_field, first_use_field };

void write_fields(const fs::path& file, const Fields& fields) {
  std::string text(format);
  for (const std::string& field : fields) text += '\0' + field;
  replace_file(file, text);
}

/// None of a file that is absent, or of another format.
Fields read_fields(const fs::path& file) {
  // Opening the folder makes an NFS client look again for what another machine has written there.
  const FileDescriptor folder(::open(file.parent_path().c_str(), O_RDONLY | O_CLOEXEC));
  if (std::error_code absent; !fs::exists(file, absent)) return {};
  const Fields fields = split_fields(read_file(file, largest_file), '\0');
  return fields.front() == format ? Fields(fields.begin() + 1, fields.end()) : Fields();
}

Fields read_outcome(const fs::path& folder, const std::string& fingerprint) {
  Fields fields = read_fields(folder / outcome_name);
  return fields.size() >= first_use_field && fields[fingerprint_field] == fingerprint ? std::move(fields) : Fields();
}

std::string digest_for(const std::string& how, const fs::path& path) {
  return how == "listed" ? listing_digest(path) : content_digest(path);
}

}  // namespace

void PointFolder::check_owner() const {
  if (std::error_code ignored; !fs::exists(fs::symlink_status(log(), ignored)) || fs::exists(path_ / task_name)) return;
  throw InputError(fmt::format(
      "{}: gpuvp did not write this file, and will not replace it. Choose another folder with --out", log().string()));
}

void PointFolder::assign(const Task& task) const {
  Fields fields{task.fingerprint, task.scenario_digest, task.current_folder, task.scenario};
  fields.insert(fields.end(), task.overrides.begin(), task.overrides.end());
  fields.emplace_back();
  fields.insert(fields.end(), task.options.begin(), task.options.end());
  std::error_code shows_below;
  fs::create_directories(path_, shows_below);
  write_fields(path_ / task_name, fields);
  fs::remove(path_ / outcome_name);
  fs::remove(log());
}

bool PointFolder::is_finished(const std::string& fingerprint) const {
  const Fields fields = read_outcome(path_, fingerprint);
  if (fields.empty() || !fields[cause_field].empty() || fields[summary_field] != content_digest(summary()))
    return false;
  for (std::size_t use = first_use_field; use + 2 < fields.size(); use += 3) {
    if (digest_for(fields[use], fields[use + 1]) != fields[use + 2]) return false;
  }
  return true;
}

std::optional<std::string> PointFolder::outcome(const std::string& fingerprint) const {
  const Fields fields = read_outcome(path_, fingerprint);
  return fields.empty() ? std::nullopt : std::optional(fields[cause_field]);
}

FileDescriptor PointFolder::lock() const { return lock_file(path_ / ".gpuvp-point-lock"); }

Task PointFolder::task() const {
  constexpr std::ptrdiff_t first_override = 4;
  const Fields fields = read_fields(path_ / task_name);
  const auto gap = std::ranges::find(fields, "");
  if (gap == fields.end() || gap - fields.begin() < first_override) {
    throw InputError(fmt::format("{}: this is no point of a sweep by this gpuvp", path_.string()));
  }
  return {fields[0], fields[1], fields[2], fields[3], {fields.begin() + first_override, gap}, {gap + 1, fields.end()}};
}

void PointFolder::record_success(const Task& task, const std::vector<FileUse>& uses, fs::file_time_type started) const {
  Fields fields{task.fingerprint, "", content_digest(summary())};
  std::set<fs::path> written;
  for (const auto& [kind, path] : uses) {
    if (kind == FileUse::Kind::written) written.insert(path);
    // What a program reads of its own writing is no input.
    if (written.contains(path)) continue;
    const std::string how = kind == FileUse::Kind::listed ? "listed" : "read";
    std::error_code absent;
    // It is unknown which text of such a file the program saw.
    const bool has_changed = fs::is_regular_file(path, absent) && fs::last_write_time(path, absent) > started &&
                             fs::last_write_time(path, absent) <= fs::file_time_type::clock::now();
    fields.insert(fields.end(), {how, path, has_changed ? "unknown" : digest_for(how, path)});
  }
  write_fields(path_ / outcome_name, fields);
}

void PointFolder::record_failure(const Task& task, const std::string& cause) const {
  write_fields(path_ / outcome_name, {task.fingerprint, cause, ""});
}

}  // namespace gpuvp::platform::sweep
