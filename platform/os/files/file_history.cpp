#include "platform/os/files/file_history.h"

#include <fmt/core.h>

#include "base/random.h"

namespace gpuvp::platform {
namespace {

namespace fs = std::filesystem;

fs::path entries_of(const fs::path& store, const fs::path& folder) {
  return store / fmt::format("{:016x}", stable_hash(folder.native()));
}

/// A store has a folder for each path that it knows. It holds the file's stand-in, or nothing if the file is absent.
fs::path entry_of(const fs::path& store, const fs::path& path) {
  return entries_of(store, path.parent_path()) / path.filename();
}

fs::path stand_in(const fs::path& store, const fs::path& path) { return entry_of(store, path) / "file"; }

bool knows(const fs::path& store, const fs::path& path) {
  std::error_code ignored;
  return fs::exists(entry_of(store, path), ignored);
}

/// A failure here must not fail the program's own call. At worst its run alone differs, and is then not used.
void capture(const fs::path& store, const fs::path& path, const fs::path& content) {
  std::error_code ignored;
  if (!fs::create_directories(entry_of(store, path), ignored)) return;
  if (fs::is_directory(content, ignored)) {
    fs::create_directory(stand_in(store, path), ignored);
  } else {
    fs::copy_file(content, stand_in(store, path), ignored);
  }
}

}  // namespace

FileHistory FileHistory::rewound(fs::path originals, fs::path scratch) {
  FileHistory history;
  history.originals_ = std::move(originals);
  history.scratch_ = std::move(scratch);
  return history;
}

fs::path FileHistory::for_reading(const fs::path& path) const {
  if (scratch_.empty()) return path;
  if (knows(scratch_, path)) return stand_in(scratch_, path);
  return knows(originals_, path) ? stand_in(originals_, path) : path;
}

fs::path FileHistory::for_changing(const fs::path& path) const {
  if (scratch_.empty()) {
    if (!originals_.empty()) capture(originals_, path, path);
    return path;
  }
  capture(scratch_, path, for_reading(path));
  return stand_in(scratch_, path);
}

std::set<std::string> FileHistory::names_in(const fs::path& folder) const {
  std::set<std::string> names;
  const auto add_those_of = [&](const fs::path& place) {
    std::error_code absent;
    for (const fs::directory_entry& entry : fs::directory_iterator(place, absent))
      names.insert(entry.path().filename());
  };
  add_those_of(folder);
  if (!scratch_.empty()) {
    add_those_of(entries_of(originals_, folder));
    add_those_of(entries_of(scratch_, folder));
  }
  return names;
}

}  // namespace gpuvp::platform
