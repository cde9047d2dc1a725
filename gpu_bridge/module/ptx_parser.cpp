#include "gpu_bridge/module/ptx_parser.h"

#include <algorithm>
#include <array>

#include "gpu_bridge/backend.h"
#include "gpu_bridge/module/ptx_lexer.h"
#include "gpu_bridge/module/ptx_variable_parser.h"

namespace gpuvp::bridge::ptx {
namespace {

class Parser {
 public:
  explicit Parser(Unit& unit) : unit_(unit), lexer_(*unit.text) {}
  void parse_unit();

 private:
  /// File, line and column.
  using Position = std::array<std::uint32_t, 3>;

  bool parse_unit_directive();
  Linkage parse_linkage();
  void parse_file();
  void parse_function(Linkage linkage, bool is_kernel);
  void parse_function_directive(Function& function);
  void parse_body(Function& function);
  void parse_statement(Function& function, Scope scope);
  void parse_label(std::string_view name, Function& function, Scope scope);
  void parse_operands(Instruction& instruction);
  Operand parse_operand();
  Operand parse_list(std::string_view closing);
  Operand parse_simple_operand();
  void parse_location();
  Position parse_position();
  std::uint32_t parse_count() { return static_cast<std::uint32_t>(lexer_.expect_integer(UINT32_MAX)); }

  Unit& unit_;
  Lexer lexer_;
  std::uint32_t location_ = 0;
  std::map<Position, std::uint32_t> latest_location_at_;
};

void Parser::parse_unit() {
  while (!lexer_.at(Token::Kind::end)) {
    if (parse_unit_directive()) continue;
    const Linkage linkage = parse_linkage();
    if (lexer_.accept(".entry")) {
      parse_function(linkage, true);
    } else if (lexer_.accept(".func")) {
      parse_function(linkage, false);
    } else if (at_declaration(lexer_)) {
      parse_declaration(lexer_, linkage, 0, unit_.variables);
    } else {
      lexer_.fail_expecting("a function or a variable");
    }
  }
}

bool Parser::parse_unit_directive() {
  if (lexer_.accept(".version")) {
    lexer_.expect(Token::Kind::number, "a version");
  } else if (lexer_.accept(".address_size")) {
    lexer_.expect("64");
  } else if (lexer_.accept(".target")) {
    do {
      lexer_.expect(Token::Kind::word, "a target");
    } while (lexer_.accept(","));
  } else if (lexer_.accept(".file")) {
    parse_file();
  } else if (lexer_.accept(".section")) {
    lexer_.skip_past("}");
  } else if (lexer_.accept(".pragma")) {
    lexer_.skip_past(";");
  } else if (lexer_.accept(".alias")) {
    const std::string_view alias = lexer_.expect(Token::Kind::word, "a name");
    lexer_.expect(",");
    unit_.aliases[alias] = lexer_.expect(Token::Kind::word, "a name");
    lexer_.expect(";");
  } else {
    return false;
  }
  return true;
}

Linkage Parser::parse_linkage() {
  if (lexer_.accept(".visible")) return Linkage::visible;
  if (lexer_.accept(".extern")) return Linkage::external;
  if (lexer_.accept(".weak") || lexer_.accept(".common")) return Linkage::weak;
  return Linkage::internal;
}

void Parser::parse_file() {
  const std::uint32_t number = parse_count();
  const std::string_view quoted = lexer_.expect(Token::Kind::string, "a file name");
  unit_.files[number] = quoted.substr(1, quoted.size() - 2);
  while (lexer_.accept(",")) lexer_.expect_number();  // its time and size
}

void Parser::parse_function(Linkage linkage, bool is_kernel) {
  Function function{.linkage = linkage, .is_kernel = is_kernel};
  function.results = parse_parameters(lexer_);
  function.name = lexer_.expect(Token::Kind::word, "a function's name");
  function.parameters = parse_parameters(lexer_);
  while (lexer_.at(Token::Kind::directive)) parse_function_directive(function);
  if (lexer_.accept(";")) return;
  parse_body(function);
  unit_.functions.push_back(std::move(function));
}

void Parser::parse_function_directive(Function& function) {
  const std::string_view directive = lexer_.take().text;
  if (directive == ".pragma") return lexer_.skip_past(";");
  std::uint64_t product = 1;
  while (lexer_.at(Token::Kind::number)) {
    product = std::min<std::uint64_t>(product * parse_count(), UINT32_MAX);
    lexer_.accept(",");
  }
  if (directive == ".maxntid" || directive == ".reqntid") function.max_threads = static_cast<std::uint32_t>(product);
}

void Parser::parse_body(Function& function) {
  lexer_.expect("{");
  location_ = 0;
  function.enclosing_scopes = {0};
  for (std::vector<Scope> open = {0}; !open.empty();) {
    if (lexer_.accept("{")) {
      if (open.size() >= nesting_limit) lexer_.fail_expecting("braces that nest less deeply");
      function.enclosing_scopes.push_back(open.back());
      open.push_back(static_cast<Scope>(function.enclosing_scopes.size() - 1));
    } else if (lexer_.accept("}")) {
      open.pop_back();
    } else if (lexer_.accept(".loc")) {
      parse_location();
    } else if (lexer_.accept(".pragma")) {
      const bool is_nounroll = lexer_.peek().text.find("nounroll") != std::string_view::npos;
      if (is_nounroll && !function.labels.empty()) function.labels.back().forbids_unrolling = true;
      lexer_.skip_past(";");
    } else if (at_declaration(lexer_)) {
      parse_declaration(lexer_, Linkage::internal, open.back(), function.variables);
    } else if (!lexer_.accept(";")) {
      parse_statement(function, open.back());
    }
  }
}

void Parser::parse_statement(Function& function, Scope scope) {
  Instruction instruction{.scope = scope, .location = location_, .line = lexer_.peek().line};
  if (lexer_.accept("@")) {
    instruction.guard_negated = lexer_.accept("!");
    instruction.guard = lexer_.expect(Token::Kind::word, "a predicate");
  }
  const std::string_view word = lexer_.expect(Token::Kind::word, "an instruction");
  if (lexer_.accept(":")) return parse_label(word, function, scope);

  instruction.opcode = word;
  while (lexer_.at(Token::Kind::directive)) {  // inline assembly may have blanks between modifiers
    const std::string_view modifier = lexer_.take().text;
    instruction.opcode = {word.data(), modifier.data() + modifier.size()};
  }
  try {
    parse_operands(instruction);
  } catch (const RequestError&) {
    instruction.has_unknown_syntax = true;
    lexer_.skip_past(";");
  }
  function.instructions.push_back(std::move(instruction));
}

void Parser::parse_label(std::string_view name, Function& function, Scope scope) {
  if (lexer_.accept(".callprototype") || lexer_.accept(".calltargets")) return lexer_.skip_past(";");
  Label label{name, scope, static_cast<std::uint32_t>(function.instructions.size())};
  if (lexer_.accept(".branchtargets")) {
    do {
      label.targets.push_back(lexer_.expect(Token::Kind::word, "a label"));
    } while (lexer_.accept(","));
    lexer_.expect(";");
  }
  function.labels.push_back(std::move(label));
}

void Parser::parse_operands(Instruction& instruction) {
  if (lexer_.accept(";")) return;
  instruction.operands.reserve(3);
  do {
    instruction.operands.push_back(parse_operand());
  } while (lexer_.accept(","));
  lexer_.expect(";");
}

Operand Parser::parse_operand() {
  if (lexer_.accept("{")) return parse_list("}");
  if (lexer_.accept("(")) return parse_list(")");
  if (lexer_.accept("[")) {
    Operand address = parse_simple_operand();
    address.kind = Operand::Kind::address;
    lexer_.expect("]");
    return address;
  }
  Operand first = parse_simple_operand();
  if (!lexer_.accept("|")) return first;
  return {.kind = Operand::Kind::list, .elements = {std::move(first), parse_simple_operand()}};
}

Operand Parser::parse_list(std::string_view closing) {
  Operand list{.kind = Operand::Kind::list};
  if (lexer_.accept(closing)) return list;
  do {
    list.elements.push_back(parse_simple_operand());
  } while (lexer_.accept(","));
  lexer_.expect(closing);
  return list;
}

Operand Parser::parse_simple_operand() {
  Operand operand{.kind = Operand::Kind::name, .negated = lexer_.accept("!")};
  if (operand.negated || lexer_.at(Token::Kind::word)) {
    operand.name = lexer_.expect(Token::Kind::word, "a name");
  } else {
    operand = lexer_.expect_number();
    if (operand.kind != Operand::Kind::integer) return operand;
  }
  operand.value += parse_offset(lexer_);
  return operand;
}

/// `.loc 2 397 9, function_name $L__info_string1, inlined_at 1 50 3`
void Parser::parse_location() {
  const Position position = parse_position();
  Location location{.file = position[0], .line = position[1]};
  while (lexer_.accept(",")) {
    if (lexer_.accept("inlined_at")) {
      const Position call = parse_position();
      const auto [caller, is_new] = latest_location_at_.try_emplace(call, unit_.locations.size());
      if (is_new) unit_.locations.push_back({.file = call[0], .line = call[1]});
      location.inlined_at = caller->second;
    } else {
      lexer_.expect("function_name");
      lexer_.take();
      parse_offset(lexer_);
    }
  }
  // Line 0 marks code that the compiler merged or moved. The line before is the best guess.
  if (location.line == 0) return;
  location_ = latest_location_at_[position] = static_cast<std::uint32_t>(unit_.locations.size());
  unit_.locations.push_back(location);
}

Parser::Position Parser::parse_position() { return {parse_count(), parse_count(), parse_count()}; }

}  // namespace

Unit parse(std::string text) {
  Unit unit{.text = std::make_unique<const std::string>(std::move(text))};
  Parser(unit).parse_unit();
  return unit;
}

}  // namespace gpuvp::bridge::ptx
