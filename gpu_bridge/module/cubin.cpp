#include "gpu_bridge/module/cubin.h"

#include <gelf.h>

#include <map>
#include <memory>
#include <span>

#include "gpu_bridge/module/bounded_bytes.h"

namespace gpuvp::bridge {
namespace {

// In a symbol's st_other.
constexpr unsigned kernel_flag = 0x10, managed_flag = 0x04;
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
  std::unique_ptr<Elf, decltype(&elf_end)> elf_{nullptr, elf_end};
  std::vector<Section> sections_;
  std::map<std::string_view, std::size_t> section_numbers_;
  std::uint64_t initial_bytes_ = 0;
};

CubinReader::CubinReader(std::string& image) : image_(image, "its machine code") {
  elf_version(EV_CURRENT);
  elf_.reset(elf_memory(image.data(), image.size()));
  std::size_t count = 0, names = 0;
  if (!elf_ || gelf_getclass(elf_.get()) != ELFCLASS64 || elf_getshdrnum(elf_.get(), &count) != 0 ||
      elf_getshdrstrndx(elf_.get(), &names) != 0 || count == 0) {
    throw_damaged("its machine code is not a whole 64-bit ELF file");
  }
  for (std::size_t number = 0; number < count; ++number) {
    Section& section = sections_.emplace_back();
    if (gelf_getshdr(elf_getscn(elf_.get(), number), &section.header) == nullptr) throw_damaged("a section is missing");
    section.name = name_at(names, section.header.sh_name);
    section_numbers_.emplace(section.name, number);
  }
}

std::string_view CubinReader::name_at(std::size_t string_table, std::size_t offset) const {
  const char* name = elf_strptr(elf_.get(), string_table, offset);
  if (name == nullptr) throw_damaged("a name in its machine code is missing");
  return name;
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
  CubinVariable variable{std::string(name), {symbol.st_size}, is_constant, (symbol.st_other & managed_flag) != 0};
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
