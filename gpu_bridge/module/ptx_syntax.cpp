#include "gpu_bridge/module/ptx_syntax.h"

#include <bit>
#include <utility>

namespace gpuvp::bridge::ptx {
namespace {

bool is_library_header(std::string_view path) {
  const auto has = [&](std::string_view part) { return path.find(part) != std::string_view::npos; };
  return has("/include/") && (path.starts_with("/usr/") || has("/bin/../"));
}

std::string_view path_of(const Unit& unit, const Location& location) {
  const auto found = unit.files.find(location.file);
  return found == unit.files.end() ? std::string_view() : found->second;
}

const Location& users_location(const Unit& unit, const Instruction& instruction) {
  const Location* location = &unit.locations[instruction.location];
  while (location->inlined_at != 0 && is_library_header(path_of(unit, *location))) {
    location = &unit.locations[location->inlined_at];
  }
  return *location;
}

}  // namespace

std::optional<Type> type_named(std::string_view name) {
  using enum Type::Kind;
  static constexpr std::pair<std::string_view, Type> types[] = {
      {"b32", {bits, 4}},
      {"b64", {bits, 8}},
      {"b16", {bits, 2}},
      {"b8", {bits, 1}},
      {"b128", {bits, 16}},
      {"u32", {unsigned_integer, 4}},
      {"u64", {unsigned_integer, 8}},
      {"u16", {unsigned_integer, 2}},
      {"u8", {unsigned_integer, 1}},
      {"s32", {signed_integer, 4}},
      {"s64", {signed_integer, 8}},
      {"s16", {signed_integer, 2}},
      {"s8", {signed_integer, 1}},
      {"f32", {floating, 4}},
      {"f64", {floating, 8}},
      {"f16", {floating, 2}},
      {"f16x2", {floating, 4, true}},
      {"bf16", {brain_floating, 2}},
      {"bf16x2", {brain_floating, 4, true}},
      {"pred", {predicate, 1}},
  };
  for (const auto& [type_name, type] : types) {
    if (name == type_name) return type;
  }
  return std::nullopt;
}

std::optional<Space> space_named(std::string_view name) {
  static constexpr std::pair<std::string_view, Space> spaces[] = {
      {"reg", Space::registers},   {"global", Space::global},          {"const", Space::constant},
      {"shared", Space::shared},   {"shared::cta", Space::shared},     {"local", Space::local},
      {"param", Space::parameter}, {"param::entry", Space::parameter}, {"param::func", Space::parameter},
  };
  for (const auto& [space_name, space] : spaces) {
    if (name == space_name) return space;
  }
  return std::nullopt;
}

std::uint64_t literal_bits(const Operand& number, Type type) {
  const bool wants_float = type == Type{Type::Kind::floating, 4}, wants_double = type == Type{Type::Kind::floating, 8};
  double value = 0;
  if (number.kind == Operand::Kind::float64 && type.size == 4) {
    value = std::bit_cast<double>(number.value);
  } else if (number.kind == Operand::Kind::float32 && wants_double) {
    value = std::bit_cast<float>(static_cast<std::uint32_t>(number.value));
  } else if (number.kind == Operand::Kind::integer && (wants_float || wants_double)) {
    value = static_cast<double>(static_cast<std::int64_t>(number.value));
  } else {
    return number.value;
  }
  return wants_double ? std::bit_cast<std::uint64_t>(value) : std::bit_cast<std::uint32_t>(static_cast<float>(value));
}

std::string Unit::source_line(const Instruction& instruction) const {
  const Location& location = users_location(*this, instruction);
  const std::string_view path = path_of(*this, location);
  if (path.empty()) return "line " + std::to_string(instruction.line) + " of the PTX";
  return std::string(path.substr(path.rfind('/') + 1)) + ":" + std::to_string(location.line);
}

bool Unit::is_users_code(const Instruction& instruction) const {
  const std::string_view path = path_of(*this, users_location(*this, instruction));
  return !path.empty() && !is_library_header(path);
}

}  // namespace gpuvp::bridge::ptx
