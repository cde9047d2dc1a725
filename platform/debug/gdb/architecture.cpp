#include "platform/debug/gdb/architecture.h"

#include <fmt/core.h>

#include <array>

#include "platform/os/process/signals.h"

namespace gpuvp::platform::gdb {
namespace {

std::string register_element(std::string_view name, int bits, std::string_view type) {
  return fmt::format(R"(<reg name="{}" bitsize="{}" type="{}"/>)", name, bits, type);
}

std::string core_feature() {
  std::string xml = R"(<feature name="org.gnu.gdb.aarch64.core"><flags id="conditions" size="4">)";
  int bit = 28;
  for (const char flag : {'V', 'C', 'Z', 'N'})
    xml += fmt::format(R"(<field name="{0}" start="{1}" end="{1}"/>)", flag, bit++);
  xml += "</flags>";
  for (int number = 0; number <= models::Registers::link; ++number)
    xml += register_element(fmt::format("x{}", number), 64, "int");
  return xml + register_element("sp", 64, "data_ptr") + register_element("pc", 64, "code_ptr") +
         register_element("cpsr", 32, "conditions") + "</feature>";
}

/// A vector register shows as lanes of each width and kind, under GDB's usual names: `$v0.s.f`, `$v0.b.u`.
std::string vector_type() {
  struct Lane {
    char name;
    int bits;
    std::string_view float_type;
  };
  constexpr Lane lanes[] = {
      {'d', 64, "ieee_double"}, {'s', 32, "ieee_single"}, {'h', 16, "ieee_half"}, {'b', 8}, {'q', 128}};

  std::string xml, widths;
  for (const Lane& lane : lanes) {
    std::string kinds;
    const auto add_kind = [&](char kind, std::string_view type) {
      xml += fmt::format(R"(<vector id="{}{}" type="{}" count="{}"/>)", lane.name, kind, type, 128 / lane.bits);
      kinds += fmt::format(R"(<field name="{1}" type="{0}{1}"/>)", lane.name, kind);
    };
    if (!lane.float_type.empty()) add_kind('f', lane.float_type);
    add_kind('u', fmt::format("uint{}", lane.bits));
    add_kind('s', fmt::format("int{}", lane.bits));
    xml += fmt::format(R"(<union id="{}">{}</union>)", lane.name, kinds);
    widths += fmt::format(R"(<field name="{0}" type="{0}"/>)", lane.name);
  }
  return xml + fmt::format(R"(<union id="lanes">{}</union>)", widths);
}

std::string vector_feature() {
  std::string xml = R"(<feature name="org.gnu.gdb.aarch64.fpu">)" + vector_type();
  for (std::size_t number = 0; number < models::Registers{}.v.size(); ++number)
    xml += register_element(fmt::format("v{}", number), 128, "lanes");
  return xml + register_element("fpsr", 32, "int") + register_element("fpcr", 32, "int") + "</feature>";
}

}  // namespace

std::string target_description() {
  return fmt::format(R"(<?xml version="1.0"?><target><architecture>aarch64</architecture><osabi>GNU/Linux</osabi>)"
                     R"({}{}<feature name="org.gnu.gdb.aarch64.tls">{}</feature></target>)",
                     core_feature(), vector_feature(), register_element("tpidr", 64, "data_ptr"));
}

std::vector<std::span<char>> register_bytes(models::Registers& registers) {
  std::vector<std::span<char>> all;
  const auto add = [&](auto&... values) { (all.emplace_back(reinterpret_cast<char*>(&values), sizeof values), ...); };
  for (std::uint64_t& value : registers.x) add(value);
  add(registers.sp, registers.pc, registers.pstate);
  for (models::Registers::Vector& value : registers.v) add(value);
  add(registers.fpsr, registers.fpcr, registers.thread_pointer);
  return all;
}

int to_gdb_signal(int signal) {
  // By Linux's number, up to the first real-time signal. GDB calls SIGSTKFLT unknown.
  constexpr std::array numbers{0,  1,  2,  3,  4,  5,  6,  10, 8,  9,  30, 11, 31, 13, 14, 15, 143,
                               20, 19, 17, 18, 21, 22, 16, 24, 25, 26, 27, 28, 23, 32, 12, 77};
  constexpr int signal_33 = 45, signal_64 = 78;
  if (signal < std::ssize(numbers)) return numbers[signal];
  return signal == highest_signal ? signal_64 : signal_33 + signal - 33;
}

int from_gdb_signal(std::uint64_t number) {
  for (int signal = 1; signal <= highest_signal; ++signal) {
    if (std::cmp_equal(to_gdb_signal(signal), number)) return signal;
  }
  return 0;
}

}  // namespace gpuvp::platform::gdb
