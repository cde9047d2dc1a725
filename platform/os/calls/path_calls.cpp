#include <fcntl.h>
#include <unistd.h>

#include "platform/os/calls/file_abi.h"
#include "platform/os/calls/system_call.h"
#include "platform/os/process/process.h"

namespace gpuvp::platform {
namespace {

namespace fs = std::filesystem;
using LastLink = FileSystem::LastLink;

constexpr Time lookup_cost = 1us;

fs::path absolute_path(const SystemCall& call, int folder, std::uint64_t name_address) {
  const fs::path name = call.memory.read_string(name_address);
  if (name.empty()) throw ErrnoError(ENOENT);
  if (name.is_absolute()) return name;
  if (folder == AT_FDCWD) return call.process.files().current_folder() / name;
  const OpenFile& file = *call.process.descriptors().at(folder);
  if (!S_ISDIR(file.status().st_mode)) throw ErrnoError(ENOTDIR);
  return file.path / name;
}

/// The path that a folder's descriptor at `index`, and the name after it, stand for.
fs::path path_at(const SystemCall& call, std::size_t index = 0) {
  return absolute_path(call, call.integer(index), call[index + 1]);
}

fs::path to_change(const SystemCall& call, std::size_t index = 0) {
  return call.process.files().for_changing(path_at(call, index), LastLink::keep);
}

std::int64_t open_file(const SystemCall& call) {
  const int flags = host_open_flags(call.integer(2));
  const std::shared_ptr<OpenFile> file = call.process.files().open(path_at(call), flags, call.integer(3));
  // /dev/stdout is the very file that descriptor 1 is.
  if (file.use_count() == 1) file->flags = flags & (O_ACCMODE | O_APPEND | O_NONBLOCK);
  return call.process.descriptors().add(file);
}

std::int64_t path_status(const SystemCall& call) {
  const int flags = call.integer(3);
  const bool of_descriptor = (flags & AT_EMPTY_PATH) != 0 && call.memory.read_string(call[1]).empty();
  const LastLink last_link = (flags & AT_SYMLINK_NOFOLLOW) != 0 ? LastLink::keep : LastLink::follow;
  call.memory.put(call[2], FileStatus(of_descriptor ? call.process.descriptors().at(call.integer(0))->status()
                                                    : call.process.files().status(path_at(call), last_link)));
  return 0;
}

std::int64_t check_access(const SystemCall& call) {
  const struct stat status = call.process.files().status(path_at(call), LastLink::follow);
  const unsigned owner_may = status.st_mode >> 6;
  return (call.integer(2) & ~owner_may & (R_OK | W_OK | X_OK)) == 0 ? 0 : -EACCES;
}

std::int64_t read_link(const SystemCall& call) {
  std::error_code error;
  const std::string target = fs::read_symlink(call.process.files().for_reading(path_at(call), LastLink::keep), error);
  if (error) throw ErrnoError(error.value());
  const std::string_view given = std::string_view(target).substr(0, call.integer(3));
  call.memory.write(call[2], std::as_bytes(std::span(given)));
  return std::ssize(given);
}

std::int64_t make_folder(const SystemCall& call) {
  std::error_code ignored;
  if (fs::exists(call.process.files().for_reading(path_at(call), LastLink::keep), ignored)) return -EEXIST;
  return checked(::mkdir(to_change(call).c_str(), call.integer(2) & 0777));
}

std::int64_t remove_path(const SystemCall& call) {
  if (path_at(call).filename() == ".") return -EINVAL;
  return checked(::unlinkat(AT_FDCWD, to_change(call).c_str(), call.integer(2)));
}

std::int64_t rename_with(const SystemCall& call, unsigned flags) {
  const fs::path from = to_change(call, 0);
  return checked(::renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to_change(call, 2).c_str(), flags));
}

std::int64_t change_mode(const SystemCall& call) {
  return checked(
      ::chmod(call.process.files().for_changing(path_at(call), LastLink::follow).c_str(), call.integer(2) & 0777));
}

std::int64_t truncate_path(const SystemCall& call) {
  const fs::path path = call.process.files().for_changing(absolute_path(call, AT_FDCWD, call[0]), LastLink::follow);
  return checked(::truncate(path.c_str(), static_cast<off_t>(call[1])));
}

std::int64_t change_folder(const SystemCall& call) {
  call.process.files().change_folder(absolute_path(call, AT_FDCWD, call[0]));
  return 0;
}

std::int64_t current_folder(const SystemCall& call) {
  const std::string& path = call.process.files().current_folder().native();
  const std::span text(path.c_str(), path.size() + 1);
  if (text.size() > call[1]) return -ERANGE;
  call.memory.write(call[0], std::as_bytes(text));
  return std::ssize(text);
}

constexpr SystemCallEntry entries[] = {
    {17, current_folder},                                                                           // getcwd
    {34, make_folder, lookup_cost},                                                                 // mkdirat
    {35, remove_path, lookup_cost},                                                                 // unlinkat
    {38, [](const SystemCall& call) { return rename_with(call, 0); }, lookup_cost},                 // renameat
    {45, truncate_path, lookup_cost},                                                               // truncate
    {48, check_access, lookup_cost},                                                                // faccessat
    {49, change_folder, lookup_cost},                                                               // chdir
    {53, change_mode, lookup_cost},                                                                 // fchmodat
    {56, open_file, lookup_cost},                                                                   // openat
    {78, read_link, lookup_cost},                                                                   // readlinkat
    {79, path_status, lookup_cost},                                                                 // newfstatat
    {276, [](const SystemCall& call) { return rename_with(call, call.integer(4)); }, lookup_cost},  // renameat2
    {439, check_access, lookup_cost},                                                               // faccessat2
};

}  // namespace

std::span<const SystemCallEntry> path_calls() { return entries; }

}  // namespace gpuvp::platform
