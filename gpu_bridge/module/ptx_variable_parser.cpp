#include "gpu_bridge/module/ptx_variable_parser.h"

#include <algorithm>
#include <bit>

namespace gpuvp::bridge::ptx {
namespace {

constexpr std::uint64_t size_limit = std::uint64_t{1} << 40;
constexpr std::uint64_t alignment_limit = 1 << 20;

/// Reads all that comes before the name.
Variable parse_qualifiers(Lexer& lexer) {
  if (!at_declaration(lexer)) lexer.fail_expecting("a state space");
  Variable variable{.space = *space_named(lexer.take().text.substr(1))};
  std::uint32_t width = 1, alignment = 0;
  bool has_type = false, is_pointer = false;
  while (lexer.at(Token::Kind::directive)) {
    if (const auto type = type_named(lexer.peek().text.substr(1))) {
      lexer.take();
      variable.type = *type;
      has_type = true;
    } else if (lexer.accept(".align")) {
      const auto value = static_cast<std::uint32_t>(lexer.expect_integer(alignment_limit));
      if (!is_pointer) alignment = value;  // after .ptr it is the alignment of what is pointed at
    } else if (lexer.accept(".v2")) {
      width = 2;
    } else if (lexer.accept(".v4")) {
      width = 4;
    } else if (lexer.accept(".attribute")) {
      lexer.expect("(");
      lexer.skip_past(")");  // the runtime knows by itself which variables are managed
    } else if (lexer.accept(".ptr")) {
      is_pointer = true;
      if (at_declaration(lexer)) lexer.take();
    } else if (lexer.accept(".texref") || lexer.accept(".surfref") || lexer.accept(".samplerref")) {
      variable.type.size = 8;
      has_type = true;
    } else {
      break;
    }
  }
  if (!has_type) lexer.fail_expecting("a type");
  variable.size = std::uint64_t{variable.type.size} * width;
  variable.alignment = std::bit_ceil(alignment != 0 ? alignment : static_cast<std::uint32_t>(variable.size));
  return variable;
}

void parse_name_and_size(Lexer& lexer, Variable& variable) {
  variable.name = lexer.expect(Token::Kind::word, "a name");
  if (lexer.accept("<")) {
    variable.range = static_cast<std::uint32_t>(lexer.expect_integer(UINT32_MAX));
    lexer.expect(">");
  }
  while (lexer.accept("[")) {
    const std::uint64_t limit = size_limit / std::max<std::uint64_t>(variable.size, 1);
    variable.size *= lexer.at(Token::Kind::number) ? lexer.expect_integer(limit) : 0;
    lexer.expect("]");
  }
}

/// Reads `table`, `generic(table)` or `generic(table)+8`.
AddressInitializer parse_address(Lexer& lexer, const Variable& variable) {
  AddressInitializer address{.offset = variable.initial_bytes.size(),
                             .size = std::min<std::uint8_t>(variable.type.size, 8)};
  address.symbol = lexer.expect(Token::Kind::word, "a name");
  if (address.symbol == "generic" && lexer.accept("(")) {
    address.symbol = lexer.expect(Token::Kind::word, "a name");
    lexer.expect(")");
  }
  address.addend = parse_offset(lexer);
  return address;
}

void parse_element(Lexer& lexer, Variable& variable) {
  std::uint64_t bits = 0;
  if (lexer.at(Token::Kind::word)) {
    variable.initial_addresses.push_back(parse_address(lexer, variable));
  } else if (const Operand number = lexer.expect_number(); lexer.accept("(")) {
    // 0xFF00(table) is the second byte of an address, in a packed structure.
    AddressInitializer address = parse_address(lexer, variable);
    address.first_byte = std::countr_zero(number.value) / 8 % 8;
    address.size = 1;
    variable.initial_addresses.push_back(address);
    lexer.expect(")");
  } else {
    bits = literal_bits(number, variable.type);
  }
  for (unsigned count = 0; count < variable.type.size; ++count, bits >>= 8) {
    variable.initial_bytes.push_back(static_cast<std::byte>(bits));
  }
}

void parse_initializer(Lexer& lexer, Variable& variable) {
  const bool is_list = lexer.accept("{");
  do {
    if (variable.size != 0 && variable.initial_bytes.size() >= variable.size) lexer.fail_expecting("no more values");
    parse_element(lexer, variable);
  } while (is_list && lexer.accept(","));
  if (is_list) lexer.expect("}");
  if (variable.size == 0) variable.size = variable.initial_bytes.size();
}

}  // namespace

bool at_declaration(const Lexer& lexer) {
  return lexer.at(Token::Kind::directive) && space_named(lexer.peek().text.substr(1));
}

void parse_declaration(Lexer& lexer, Linkage linkage, Scope scope, std::vector<Variable>& variables) {
  Variable common = parse_qualifiers(lexer);
  common.linkage = linkage;
  common.scope = scope;
  do {
    Variable& variable = variables.emplace_back(common);
    parse_name_and_size(lexer, variable);
    if (lexer.accept("=")) parse_initializer(lexer, variable);
  } while (lexer.accept(","));
  lexer.expect(";");
}

std::vector<Variable> parse_parameters(Lexer& lexer) {
  std::vector<Variable> parameters;
  if (!lexer.accept("(") || lexer.accept(")")) return parameters;
  do {
    parse_name_and_size(lexer, parameters.emplace_back(parse_qualifiers(lexer)));
  } while (lexer.accept(","));
  lexer.expect(")");
  return parameters;
}

std::uint64_t parse_offset(Lexer& lexer) {
  std::uint64_t offset = 0;
  while (lexer.accept("+") || lexer.peek().text == "-") offset += lexer.expect_number().value;
  return offset;
}

}  // namespace gpuvp::bridge::ptx
