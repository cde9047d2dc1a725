#include "platform/plugins/load_plugin.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <gelf.h>

#include <cstdio>
#include <cstring>
#include <memory>
#include <optional>

#include "base/error.h"
#include "base/files.h"
#include "platform/plugins/host_build.h"
#include "platform/toolchain/toolchain.h"

namespace gpuvp::platform {
namespace {

constexpr Bytes largest_library = 1_GiB;

std::optional<std::string> release_in(Elf_Data* notes) {
  const models::ReleaseNote ours;
  GElf_Nhdr note{};
  std::size_t owner = 0;
  std::size_t release = 0;
  for (std::size_t next = 0; (next = gelf_getnote(notes, next, &note, &owner, &release)) != 0;) {
    const auto text_at = [&](std::size_t start, std::size_t size) {
      const char* text = static_cast<const char*>(notes->d_buf) + start;
      return std::string(text, ::strnlen(text, size));
    };
    if (text_at(owner, note.n_namesz) == ours.owner && note.n_type == ours.type) return text_at(release, note.n_descsz);
  }
  return std::nullopt;
}

/// The release that the library was built for, if it says so.
std::optional<std::string> release_of(std::string image) {
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_memory(image.data(), image.size()), elf_end);
  std::size_t segments = 0;
  if (elf_getphdrnum(elf.get(), &segments) != 0) {
    throw InputError("this is neither a shared library nor a C++ source file (.cpp, .cc, .cxx)");
  }
  std::optional<std::string> release;
  for (std::size_t index = 0; index < segments; ++index) {
    GElf_Phdr segment{};
    // The system's loader would map the missing part, and crash on it.
    if (gelf_getphdr(elf.get(), static_cast<int>(index), &segment) == nullptr || segment.p_offset > image.size() ||
        segment.p_filesz > image.size() - segment.p_offset) {
      throw InputError("the library is truncated or damaged. Build it again");
    }
    if (segment.p_type != PT_NOTE || release) continue;
    Elf_Data* notes = elf_getdata_rawchunk(elf.get(), static_cast<std::int64_t>(segment.p_offset), segment.p_filesz,
                                           segment.p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR);
    if (notes != nullptr) release = release_in(notes);
  }
  return release;
}

models::Plugin open_library(const std::filesystem::path& library) {
  const std::optional<std::string> release = release_of(read_file(library, largest_library));
  if (!release) throw InputError("this is no plugin for gpuvp: it has no GPUVP_PLUGIN function. See docs/plugins.md");
  if (*release != GPUVP_RELEASE) {
    throw InputError(fmt::format("it was built for gpuvp {}, and this is gpuvp " GPUVP_RELEASE
                                 ". Build it again, or name its source file",
                                 *release));
  }

  // A simulation's process ends without flushing what a model has printed.
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  void* handle = ::dlopen(absolute(library).c_str(), RTLD_NOW | RTLD_LOCAL);
  void* fill = handle != nullptr ? ::dlsym(handle, "gpuvp_fill_plugin") : nullptr;
  if (fill == nullptr) throw InputError(fmt::format("cannot load it: {}", ::dlerror()));
  models::Plugin plugin;
  reinterpret_cast<void (*)(models::Plugin&)>(fill)(plugin);
  return plugin;
}

}  // namespace

models::Plugin load_plugin(const std::filesystem::path& file) {
  const std::filesystem::path library = is_source_file(file) ? build_for_host(file, HostProduct::plugin) : file;
  try {
    return open_library(library);
  } catch (const std::exception& error) {
    throw InputError(fmt::format("{}: {}", file.string(), error.what()));
  }
}

}  // namespace gpuvp::platform
