#include "gpu_bridge/module/cubin.h"

#include <elf.h>

#include <map>
#include <span>

#include "gpu_bridge/module/bounded_bytes.h"

namespace gpuvp::bridge {
namespace {

// In a symbol's st_other.
constexpr unsigned kernel_flag = 0x10;
/// With separable compilation variables have this type in place of STT_OBJECT.
constexpr unsigned relocatable_object = 13;
/// From sm_90 on, a kernel's shared section starts with this much for the driver, and the cubin names it.
constexpr Bytes reserved_shared = 1_KiB;
constexpr std::uint16_t parameter_limit = 32764;

/// What the .nv.info sections say, as far as it is used here.
enum class Attribute : std::uint8_t {
  max_threads = 0x05,
  frame_size = 0x11,
  parameter = 0x17,
  registers = 0x2f,
  large_parameter = 0x45,
};

struct Section {
  std::string_view name;
  Elf64_Shdr header{};
};

class CubinReader {
 public:
  explicit CubinReader(std::string& image);
  Cubin read();

 private:
  std::string_view name_at(std::size_t string_table, std::size_t offset) const;
  BoundedBytes content(const Section& section) const;
  const Section* find_section(const std::string& name) const;
  /// Calls `visit(attribute, value)` for each attribute of the section that has a value of its own size.
  template <class Visit>
  void for_each_attribute(const std::string& section_name, Visit visit) const;
  KernelInfo read_kernel(std::string_view name) const;
  void add_variable(std::string_view name, const Elf64_Sym& symbol, Cubin& cubin);

  BoundedBytes image_;
  std::vector<Section> sections_;
  std::map<std::string_view, std::size_t> section_numbers_;
  std::uint64_t initial_bytes_ = 0;
};

CubinReader::CubinReader(std::string& image) : image_(image, "its machine code") {
  const bool is_elf = image.size() >= sizeof(Elf64_Ehdr) && image.starts_with(ELFMAG) && image[EI_CLASS] == ELFCLASS64;
  const auto file = is_elf ? image_.get<Elf64_Ehdr>(0) : Elf64_Ehdr{};
  if (file.e_shoff == 0 || file.e_shoff >= image.size() || file.e_shentsize != sizeof(Elf64_Shdr)) {
    throw_damaged("its machine code is not a whole 64-bit ELF file");
  }
  // Numbers that are too large for the file's header are in that of the first section.
  const BoundedBytes table = image_.from(file.e_shoff);
  const auto first = table.get<Elf64_Shdr>(0);
  const std::uint64_t count = file.e_shnum != 0 ? file.e_shnum : first.sh_size;
  const std::size_t names = file.e_shstrndx != SHN_XINDEX ? file.e_shstrndx : first.sh_link;
  for (std::size_t number = 0; number < count; ++number) {
    sections_.push_back({.header = table.get<Elf64_Shdr>(number * sizeof(Elf64_Shdr))});
  }
  for (std::size_t number = 0; number < count; ++number) {
    sections_[number].name = name_at(names, sections_[number].header.sh_name);
    section_numbers_.emplace(sections_[number].name, number);
  }
}

std::string_view CubinReader::name_at(std::size_t string_table, std::size_t offset) const {
  const std::string_view names = string_table < sections_.size() ? content(sections_[string_table]).view() : "";
  const std::size_t end = names.find('\0', offset);
  if (end == std::string_view::npos) throw_damaged("a name in its machine code is missing");
  return names.substr(offset, end - offset);
}

BoundedBytes CubinReader::content(const Section& section) const {
  return image_.part(section.header.sh_offset, section.header.sh_size);
}

const Section* CubinReader::find_section(const std::string& name) const {
  const auto found = section_numbers_.find(name);
  return found == section_numbers_.end() ? nullptr : &sections_[found->second];
}

template <class Visit>
void CubinReader::for_each_attribute(const std::string& section_name, Visit visit) const {
  constexpr std::uint8_t sized_format = 4;
  const Section* section = find_section(section_name);
  if (section == nullptr) return;
  for (BoundedBytes rest = content(*section); rest.size() > 0;) {
    const std::uint64_t size = rest.get<std::uint8_t>(0) == sized_format ? rest.get<std::uint16_t>(2) : 0;
    if (size > 0) visit(rest.get<Attribute>(1), rest.part(4, size));
    rest = rest.from(4 + size);
  }
}

KernelInfo CubinReader::read_kernel(std::string_view name) const {
  KernelInfo kernel{.name = std::string(name)};
  for_each_attribute(".nv.info." + kernel.name, [&](Attribute attribute, const BoundedBytes& value) {
    if (attribute == Attribute::max_threads) {
      kernel.max_threads = value.get<std::uint32_t>(0) * value.get<std::uint32_t>(4) * value.get<std::uint32_t>(8);
    } else if (attribute == Attribute::parameter || attribute == Attribute::large_parameter) {
      const auto position = value.get<std::uint16_t>(4);
      const std::uint32_t size =
          attribute == Attribute::parameter ? value.get<std::uint32_t>(8) >> 18 : value.get<std::uint16_t>(8);
      if (position >= parameter_limit) throw_damaged("kernel " + kernel.name + " has too many parameters");
      if (position >= kernel.parameters.size()) kernel.parameters.resize(position + 1);
      kernel.parameters[position] = {.offset = value.get<std::uint16_t>(6), .size = size};
    }
  });
  if (const Section* shared = find_section(".nv.shared." + kernel.name)) {
    kernel.static_shared = {shared->header.sh_size};
    if (find_section(".nv.shared.reserved.0") != nullptr && kernel.static_shared >= reserved_shared) {
      kernel.static_shared -= reserved_shared;
    }
  }
  return kernel;
}

void CubinReader::add_variable(std::string_view name, const Elf64_Sym& symbol, Cubin& cubin) {
  const Section& section = sections_[symbol.st_shndx];
  const bool is_constant = section.name == ".nv.constant3";
  if (!is_constant && !section.name.starts_with(".nv.global")) return;
  CubinVariable variable{std::string(name), {symbol.st_size}, is_constant};
  if (section.name != ".nv.global") {
    const std::string_view value = content(section).part(symbol.st_value, symbol.st_size).view();
    initial_bytes_ += value.size();
    if (initial_bytes_ > image_.size()) throw_damaged("its variables overlap");
    const auto bytes = std::as_bytes(std::span(value));
    variable.initial_bytes.assign(bytes.begin(), bytes.end());
  }
  cubin.variables.push_back(std::move(variable));
}

Cubin CubinReader::read() {
  Cubin cubin;
  const Section* table = find_section(".symtab");
  if (table == nullptr) return cubin;
  const BoundedBytes symbols = content(*table);
  std::map<std::uint64_t, std::size_t> kernel_of_symbol;
  for (std::uint64_t number = 0; number < symbols.size() / sizeof(Elf64_Sym); ++number) {
    const auto symbol = symbols.get<Elf64_Sym>(number * sizeof(Elf64_Sym));
    if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx >= sections_.size()) continue;
    const unsigned type = ELF64_ST_TYPE(symbol.st_info);
    if (type == STT_FUNC && (symbol.st_other & kernel_flag) != 0) {
      kernel_of_symbol[number] = cubin.kernels.size();
      cubin.kernels.push_back(read_kernel(name_at(table->header.sh_link, symbol.st_name)));
    } else if (type == STT_OBJECT || type == relocatable_object) {
      add_variable(name_at(table->header.sh_link, symbol.st_name), symbol, cubin);
    }
  }
  for_each_attribute(".nv.info", [&](Attribute attribute, const BoundedBytes& value) {
    if (attribute != Attribute::registers && attribute != Attribute::frame_size) return;
    const auto found = kernel_of_symbol.find(value.get<std::uint32_t>(0));
    if (found == kernel_of_symbol.end()) return;
    KernelInfo& kernel = cubin.kernels[found->second];
    if (attribute == Attribute::registers) kernel.registers = value.get<std::uint32_t>(4);
    if (attribute == Attribute::frame_size) kernel.local = {value.get<std::uint32_t>(4)};
  });
  return cubin;
}

}  // namespace

Cubin read_cubin(std::string image) { return CubinReader(image).read(); }

}  // namespace gpuvp::bridge
