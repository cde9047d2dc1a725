#include "platform/os/process/executable.h"

#include <fmt/core.h>
#include <gelf.h>

#include <algorithm>
#include <memory>

#include "base/error.h"
#include "base/files.h"
#include "platform/os/process/layout.h"

namespace gpuvp::platform {
namespace {

constexpr Bytes largest_program = 2_GiB;
/// On AArch64 this lies at the thread pointer, and the thread's own variables follow it.
constexpr std::uint64_t thread_control_block_size = 16;

using ElfHandle = std::unique_ptr<Elf, int (*)(Elf*)>;

ElfHandle open_elf(const std::string& image) {
  elf_version(EV_CURRENT);
  // libelf only reads an image of the host's own byte order.
  return {elf_memory(const_cast<char*>(image.data()), image.size()), elf_end};
}

class Refusal : public InputError {
 public:
  Refusal(const std::filesystem::path& path, std::string_view cause)
      : InputError(fmt::format("{0}: {1}. The simulated cores run static AArch64 programs. Build one with: gpuvp cc "
                               "-O2 -o {2} {2}.cu (or .cpp, .c)",
                               path.string(), cause, path.stem().string())) {}
};

bool holds(const std::string& image, std::uint64_t offset, std::uint64_t size) {
  return offset <= image.size() && size <= image.size() - offset;
}

std::string_view section_content(const std::string& image, Elf_Scn* section) {
  GElf_Shdr header{};
  if (gelf_getshdr(section, &header) == nullptr || !holds(image, header.sh_offset, header.sh_size)) return {};
  return std::string_view(image).substr(header.sh_offset, header.sh_size);
}

GElf_Ehdr checked_header(const std::filesystem::path& path, const std::string& image, Elf* elf) {
  if (!image.starts_with(ELFMAG)) throw Refusal(path, image.empty() ? "the file is empty" : "this is not a program");
  GElf_Ehdr header{};
  if (gelf_getehdr(elf, &header) == nullptr) throw Refusal(path, "the program is truncated or damaged");
  if (header.e_machine == EM_X86_64 || header.e_machine == EM_386) throw Refusal(path, "this is an x86 program");
  if (header.e_machine != EM_AARCH64 || header.e_ident[EI_CLASS] != ELFCLASS64 ||
      header.e_ident[EI_DATA] != ELFDATA2LSB) {
    throw Refusal(path, "this program is for another processor");
  }
  if (header.e_type != ET_EXEC && header.e_type != ET_DYN)
    throw Refusal(path, "this is an object file, not a linked program");
  if (!holds(image, header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr)) ||
      !holds(image, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr))) {
    throw Refusal(path, "the program is truncated");
  }
  return header;
}

}  // namespace

Executable::Executable(const std::filesystem::path& path) : path_(path), image_(read_file(path, largest_program)) {
  const ElfHandle elf = open_elf(image_);
  const GElf_Ehdr header = checked_header(path, image_, elf.get());
  load_offset_ = header.e_type == ET_DYN ? layout::relocatable_program : 0;
  entry_ = header.e_entry + load_offset_;
  program_header_count_ = header.e_phnum;

  std::uint64_t lowest_free = layout::lowest_address;
  for (int index = 0; index < header.e_phnum; ++index) {
    GElf_Phdr segment{};
    if (gelf_getphdr(elf.get(), index, &segment) == nullptr) throw Refusal(path, "the program is damaged");
    if (segment.p_type == PT_INTERP) throw Refusal(path, "this program is dynamically linked");
    if (segment.p_type == PT_TLS) thread_local_offset_ = std::max(thread_control_block_size, segment.p_align);
    if (segment.p_type != PT_LOAD || segment.p_memsz == 0) continue;
    if (!holds(image_, segment.p_offset, segment.p_filesz)) throw Refusal(path, "the program is truncated");
    const std::uint64_t address = segment.p_vaddr + load_offset_;
    if (segment.p_filesz > segment.p_memsz || address < lowest_free || address > layout::heap_end ||
        segment.p_memsz > layout::heap_end - address) {
      throw Refusal(path, "the program is damaged, or too large");
    }
    lowest_free = address + segment.p_memsz;
    segments_.push_back(
        {address,
         segment.p_memsz,
         std::string_view(image_).substr(segment.p_offset, segment.p_filesz),
         {.read = true, .write = (segment.p_flags & PF_W) != 0, .execute = (segment.p_flags & PF_X) != 0}});
    if (header.e_phoff - segment.p_offset < segment.p_filesz)
      program_headers_ = address + header.e_phoff - segment.p_offset;
  }
  if (segments_.empty() || header.e_entry == 0) throw Refusal(path, "this is a library, not a program");
}

const Symbols& Executable::symbols() const {
  if (symbols_) return *symbols_;
  const ElfHandle elf = open_elf(image_);
  std::vector<Symbol> found;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Shdr header{};
    if (gelf_getshdr(section, &header) == nullptr || header.sh_type != SHT_SYMTAB) continue;
    const std::string_view names = section_content(image_, elf_getscn(elf.get(), header.sh_link));
    Elf_Data* table = elf_getdata(section, nullptr);
    GElf_Sym symbol{};
    for (int index = 0; gelf_getsym(table, index, &symbol) != nullptr; ++index) {
      if (GELF_ST_TYPE(symbol.st_info) == STT_TLS || symbol.st_size == 0 || symbol.st_name >= names.size()) continue;
      const std::string_view name = names.substr(symbol.st_name);
      found.push_back({symbol.st_value + load_offset_, symbol.st_size, name.substr(0, name.find('\0'))});
    }
  }
  return symbols_.emplace(std::move(found));
}

std::string Executable::symbol_at(std::uint64_t address) const {
  const Symbol* symbol = symbols().find(address);
  return symbol != nullptr ? symbol->name() : "";
}

}  // namespace gpuvp::platform
