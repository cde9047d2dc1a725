#include "platform/os/files/file_system.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "platform/os/errno_error.h"

namespace gpuvp::platform {
namespace {

namespace fs = std::filesystem;

constexpr int most_links_in_a_path = 40;

/// `path` without links, "." or "..". Unlike realpath's, its last parts need not exist.
fs::path resolve(const fs::path& path, FileSystem::LastLink last_link) {
  std::deque<fs::path> parts(path.begin(), path.end());
  fs::path resolved;
  for (int links = 0; !parts.empty();) {
    const fs::path part = parts.front();
    parts.pop_front();
    if (part.empty() || part == ".") continue;
    resolved = part == ".." ? resolved.parent_path() : resolved / part;
    if (parts.empty() && last_link == FileSystem::LastLink::keep) break;
    std::error_code not_a_link;
    const fs::path target = fs::read_symlink(resolved, not_a_link);
    if (not_a_link) continue;
    if (++links > most_links_in_a_path) throw ErrnoError(ELOOP);
    resolved = resolved.parent_path();
    parts.insert(parts.begin(), target.begin(), target.end());
  }
  return resolved;
}

bool is_within(const fs::path& path, const fs::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first == folder.end();
}

/// Libraries look for these on their own, and do well without them.
bool is_routine_probe(const fs::path& path) {
  constexpr const char* places[] = {"/proc",   "/sys", "/etc/localtime", "/usr/share/zoneinfo", "/usr/share/locale",
                                    "/usr/lib"};
  return std::ranges::any_of(places, [&](const char* place) { return is_within(path, place); });
}

}  // namespace

FileSystem::FileSystem(const FileAccess& access, std::function<void(std::string_view)> notice)
    : current_folder_(resolve(fs::absolute(access.working_folder), LastLink::follow)),
      roots_{current_folder_},
      history_(access.history),
      notice_(std::move(notice)) {
  for (const fs::path& path : access.unlisted) unlisted_.push_back(resolve(fs::absolute(path), LastLink::follow));
  for (const fs::path& path : access.further_paths) roots_.push_back(resolve(fs::absolute(path), LastLink::follow));
}

void FileSystem::add_special(const fs::path& path, std::function<std::shared_ptr<OpenFile>()> open) {
  special_[path] = std::move(open);
}

bool FileSystem::in_reach(const fs::path& resolved) const {
  // These describe the simulator's own process and host, so they stay hidden even from a program that works in "/".
  if (is_within(resolved, "/proc") || is_within(resolved, "/sys")) return false;
  return std::ranges::any_of(roots_, [&](const fs::path& root) { return is_within(resolved, root); });
}

/// `resolve` would make "absent/../file" and "file/." into "file".
void FileSystem::check_folders_on_the_way(const fs::path& path) const {
  fs::path so_far;
  for (const fs::path& part : path) {
    if (part == "." || part == ".." || part.empty()) {
      std::error_code ignored;
      const fs::file_status status = fs::status(history_.for_reading(resolve(so_far, LastLink::follow)), ignored);
      if (fs::exists(status) && !fs::is_directory(status)) throw ErrnoError(ENOTDIR);
      if (!fs::exists(status) && !part.empty()) throw ErrnoError(ENOENT);
    }
    so_far /= part;
  }
}

/// By name, since the host's order differs from one disk to the next.
std::vector<Directory::Entry> FileSystem::list(const fs::path& folder) const {
  history_.note(FileUse::Kind::listed, folder);
  std::set<std::string> names = history_.names_in(folder);
  names.insert({".", ".."});
  std::vector<Directory::Entry> entries;
  for (const std::string& name : names) {
    const fs::path path = name == "." || name == ".." ? folder : folder / name;
    struct stat status {};
    if (::lstat(history_.for_reading(path).c_str(), &status) != 0) continue;
    if (path != folder && std::ranges::find(unlisted_, path) != unlisted_.end()) continue;
    entries.push_back({name, status.st_ino, static_cast<unsigned char>(IFTODT(status.st_mode))});
  }
  return entries;
}

fs::path FileSystem::resolve_in_reach(const fs::path& path, LastLink last_link) {
  fs::path resolved = is_within(path.lexically_normal(), "/proc") ? path.lexically_normal() : resolve(path, last_link);
  if (in_reach(resolved)) {
    check_folders_on_the_way(path);
    return resolved;
  }
  if (is_routine_probe(path.lexically_normal())) throw ErrnoError(ENOENT);
  // A program that searches for a file may try a hundred places.
  constexpr std::size_t most_refusals_told = 8;
  if (refusals_told_.size() < most_refusals_told && refusals_told_.insert(resolved).second) {
    notice_(
        fmt::format("was refused {}, which is outside its working folder. To allow it, list it or its folder in the "
                    "tenant's `files`",
                    resolved.lexically_relative(roots_.front()).string()));
  }
  throw ErrnoError(EACCES);
}

fs::path FileSystem::for_reading(const fs::path& path, LastLink last_link) {
  // realpath and mkdir -p look at each folder on the way to a root. `open` still refuses those folders.
  const fs::path resolved = resolve(path, last_link);
  const auto leads_to = [&](const fs::path& root) { return root != resolved && is_within(root, resolved); };
  if (std::ranges::any_of(roots_, leads_to)) return resolved;
  const fs::path reached = resolve_in_reach(path, last_link);
  history_.note(FileUse::Kind::read, path);
  return history_.for_reading(reached);
}

fs::path FileSystem::for_changing(const fs::path& path, LastLink last_link) {
  const fs::path resolved = resolve_in_reach(path, last_link);
  if (std::error_code ignored; !fs::exists(history_.for_reading(resolved.parent_path()), ignored))
    throw ErrnoError(ENOENT);
  return history_.for_changing(resolved);
}

void FileSystem::change_folder(const fs::path& path) {
  const fs::path resolved = resolve_in_reach(path, LastLink::follow);
  if (!S_ISDIR(status(resolved, LastLink::follow).st_mode)) throw ErrnoError(ENOTDIR);
  current_folder_ = resolved;
}

std::shared_ptr<OpenFile> FileSystem::open(const fs::path& path, int flags, unsigned mode) {
  if (const auto special = special_.find(path.lexically_normal()); special != special_.end()) return special->second();

  if ((flags & O_TMPFILE) == O_TMPFILE) return text_file("");

  const LastLink last_link = (flags & (O_NOFOLLOW | O_EXCL)) != 0 ? LastLink::keep : LastLink::follow;
  const fs::path resolved = resolve_in_reach(path, last_link);
  const bool changes = (flags & O_ACCMODE) != O_RDONLY || (flags & (O_CREAT | O_TRUNC)) != 0;
  const bool sees_content = (flags & O_ACCMODE) != O_WRONLY && (flags & (O_TRUNC | O_EXCL)) == 0;
  history_.note(sees_content ? FileUse::Kind::read : FileUse::Kind::written, path);
  const fs::path on_host = changes ? for_changing(resolved, last_link) : history_.for_reading(resolved);
  if (std::error_code ignored; fs::is_fifo(on_host, ignored)) {
    notice_(fmt::format("opened the named pipe {}, which is not supported and returns ENXIO",
                        resolved.filename().string()));
    throw ErrnoError(ENXIO);
  }
  FileDescriptor descriptor(checked(::open(on_host.c_str(), flags | O_NOFOLLOW | O_CLOEXEC | O_NOCTTY, mode & 0777)));

  struct stat opened {};
  checked(::fstat(descriptor.get(), &opened));
  const std::shared_ptr<OpenFile> file =
      S_ISDIR(opened.st_mode)
          ? std::make_shared<Directory>(std::move(descriptor), [this, resolved] { return list(resolved); })
          : std::make_shared<HostFile>(std::move(descriptor));
  file->path = resolved;
  return file;
}

struct stat FileSystem::status(const fs::path& path, LastLink last_link) {
  if (const auto special = special_.find(path.lexically_normal()); special != special_.end())
    return special->second()->status();
  struct stat result {};
  checked(::lstat(for_reading(path, last_link).c_str(), &result));
  return result;
}

}  // namespace gpuvp::platform
