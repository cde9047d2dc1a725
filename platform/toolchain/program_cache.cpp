// The cache holds two kinds of file. KEY.inputs lists the files that a build read, where KEY stands for the source, the
// command and the tools. A program is named after its KEY and the content of those files. Each file appears in one
// step and its name says what it holds, so runs need no lock.
#include "platform/toolchain/program_cache.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "base/child_process.h"
#include "base/draft_file.h"
#include "base/error.h"
#include "base/files.h"
#include "base/make_rule.h"
#include "base/random.h"
#include "platform/toolchain/toolchain.h"

namespace gpuvp::platform {
namespace {

namespace fs = std::filesystem;

constexpr Bytes largest_file = 2_GiB;
constexpr std::size_t most_cached_files = 400;

fs::path cache_folder() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  const bool chosen = cache != nullptr && *cache != '\0';
  if (!chosen && home == nullptr) throw InputError("there is no folder for built programs. Set HOME or XDG_CACHE_HOME");
  const fs::path folder = (chosen ? cache : fs::path(home) / ".cache") / "gpuvp/programs";
  std::error_code failure;
  fs::create_directories(folder, failure);
  if (failure) {
    throw InputError(
        fmt::format("{}: cannot make the folder for built programs: {}. Set XDG_CACHE_HOME to another place",
                    folder.string(), failure.message()));
  }
  return absolute(folder);
}

std::uint64_t hash_content(const fs::path& file, std::uint64_t hash) {
  if (!is_regular_file(file)) return stable_hash("absent", hash);
  // A CUDA program includes megabytes, which the library's hash takes eight bytes at a time.
  return stable_hash(std::to_string(std::hash<std::string>()(read_file(file, largest_file))), hash);
}

/// Compilers are too large to read on every run. An upgrade changes their size or date.
std::uint64_t hash_compiler(const fs::path& file, std::uint64_t hash) {
  std::error_code absent;
  const auto changed = last_write_time(file, absent).time_since_epoch().count();
  return stable_hash(fmt::format("{} {}", file_size(file, absent), changed), hash);
}

void remove_least_recently_used(const fs::path& folder) {
  std::error_code ignored;  // another run may be doing the same
  std::vector<std::pair<fs::file_time_type, fs::path>> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    files.emplace_back(entry.last_write_time(ignored), entry.path());
  }
  std::ranges::sort(files, std::greater{});
  for (; files.size() > most_cached_files; files.pop_back()) remove(files.back().second, ignored);
}

class CachedBuild {
 public:
  CachedBuild(const fs::path& source, CompilerCall call, std::span<const fs::path> tools,
              std::span<const fs::path> libraries)
      : source_(source), call_(std::move(call)) {
    call_.aside_in = canonical(absolute(source).parent_path());

    key_ = stable_hash(call_.aside_in.native(), stable_hash(read_file(source, largest_file)));
    for (const std::string& word : call_.command) key_ = stable_hash(word, key_);
    key_ = hash_compiler(call_.command.front(), key_);
    for (const fs::path& tool : tools) key_ = hash_compiler(tool, key_);
    for (const fs::path& library : libraries) key_ = hash_content(library, key_);
    inputs_file_ = cache_ / fmt::format("{:016x}.inputs", key_);
  }

  std::optional<fs::path> find() const {
    if (!exists(inputs_file_)) return {};
    const fs::path program = program_for(read_file(inputs_file_, largest_file));
    if (!exists(program)) return {};
    std::error_code read_only;
    for (const fs::path& used : {inputs_file_, program}) {
      last_write_time(used, fs::file_time_type::clock::now(), read_only);
    }
    return program;
  }

  /// None if a file was edited meanwhile, since it is then unknown which text the compiler saw.
  std::optional<fs::path> build() const {
    const TemporaryFolder scratch;
    const fs::path built = absolute(scratch.path()) / "program", rule = absolute(scratch.path()) / "inputs";
    CompilerCall call = call_;
    call.command.insert(call.command.end(), {"-o", built, "-MD", "-MF", rule, "-MT", "program"});
    const auto start = fs::file_time_type::clock::now();
    const int exit_code = call.run();
    if (exit_code == exit_code_of_signal(SIGINT)) throw Interrupted();
    if (exit_code != 0) throw InputError(fmt::format("{}: it does not compile; the reason is above", source_.string()));

    const std::string inputs = read_file(rule, largest_file);
    const fs::path program = program_for(inputs);
    for (const fs::path& input : prerequisites(inputs)) {
      std::error_code absent;
      const auto edited = last_write_time(call_.aside_in / input, absent);
      if (edited > start && edited <= fs::file_time_type::clock::now()) return {};
    }
    const DraftFile draft(program);
    draft.write(read_file(built, largest_file));
    permissions(draft.path(), fs::perms::owner_exec, fs::perm_options::add);
    draft.publish();
    replace_file(inputs_file_, inputs);
    remove_least_recently_used(cache_);
    return program;
  }

 private:
  fs::path program_for(std::string_view inputs) const {
    std::uint64_t hash = key_;
    for (const fs::path& input : prerequisites(inputs)) hash = hash_content(call_.aside_in / input, hash);
    return cache_ / fmt::format("{:016x}", hash);
  }

  fs::path source_;
  fs::path cache_ = cache_folder();
  CompilerCall call_;
  std::uint64_t key_ = 0;
  fs::path inputs_file_;
};

}  // namespace

fs::path build_cached(const fs::path& source, CompilerCall call, std::span<const fs::path> tools,
                      std::span<const fs::path> libraries) {
  read_file(source, largest_file);  // it says best why a file cannot be used
  const CachedBuild build(source, std::move(call), tools, libraries);
  std::optional<fs::path> program = build.find();
  while (!program) program = build.build();
  return *program;
}

fs::path build_program(const fs::path& source, const Toolchain& toolchain) {
  const std::vector<std::string> words{"-O2", "-g", "-fopenmp", "-pthread", name_for_compiler(source)};
  const fs::path libraries[] = {toolchain.guest_folder / "libcudart_static.a", toolchain.guest_folder / "libmpi.a",
                                toolchain.guest_folder / "libgpuvp_dataflow.a",
                                toolchain.guest_folder / "libno_dlopen.a"};
  return build_cached(source, plan_compiler_call(words, toolchain), {&toolchain.gxx, 1}, libraries);
}

}  // namespace gpuvp::platform
