#include "gpu_bridge/cuda/pin_variables.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>
#include <vector>

#include "gpu_bridge/module/ptx_lexer.h"

namespace gpuvp::bridge::cuda {
namespace {

struct Edit {
  std::string_view old_text;  // within the PTX
  std::string new_text;
};

bool starts_declaration(std::string_view token) {
  return token == ".reg" || token == ".param" || token == ".local" || token == ".shared";
}

/// Takes a function's body, from its opening brace on, and returns the edits that it needs.
///
/// PTX allows no number where a global address stands, so each address gets a register, which is set at the top.
/// The assembler folds those constants.
std::vector<Edit> edits_of_body(ptx::Lexer& lexer, const VariableAddresses& addresses) {
  std::vector<Edit> edits = {{.old_text = lexer.take().text, .new_text = "{"}};
  std::set<DeviceAddress> used;
  std::vector<std::string_view> hidden;   // variables whose names an open scope has declared anew
  std::vector<std::size_t> scopes = {0};  // how many were hidden when each began
  bool declaring = false;

  for (std::string_view previous, token; !scopes.empty() && !lexer.at(ptx::Token::Kind::end); previous = token) {
    token = lexer.take().text;
    declaring = token != ";" && (declaring || starts_declaration(token));
    if (token == "{") scopes.push_back(hidden.size());
    if (token == "}") {
      hidden.resize(scopes.back());
      scopes.pop_back();
    }
    const auto variable = addresses.find(token);
    if (variable == addresses.end()) continue;
    if (declaring) hidden.push_back(token);
    // Anywhere else the word is a label or an instruction, such as `ret`.
    const bool is_operand = previous == "," || previous == "[";
    if (!is_operand || std::ranges::count(hidden, token) > 0) continue;

    const DeviceAddress address = variable->second + (lexer.accept("+") ? lexer.expect_number().value : 0);
    used.insert(address);
    edits.push_back({{token.data(), lexer.peek().text.data()}, fmt::format("%gpuvp_{:x}", address)});
  }

  for (const DeviceAddress address : used) {
    edits.front().new_text += fmt::format(" .reg .b64 %gpuvp_{0:x}; mov.u64 %gpuvp_{0:x}, {0:#x};", address);
  }
  return edits;
}

}  // namespace

bool is_compilers_own(std::string_view variable) {
  constexpr std::array<std::string_view, 4> prefixes = {"$", "__unnamed_", "__cudart_", "_ZT"};
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return variable.starts_with(prefix); });
}

VariableAddresses variables_to_pin(std::span<const ModuleVariable> variables, std::size_t object) {
  VariableAddresses addresses;
  for (const ModuleVariable& variable : variables) {
    if (variable.is_constant || is_compilers_own(variable.info.name)) continue;
    // An object's own variable hides another object's of the same name.
    if (variable.object == object || !addresses.contains(variable.info.name)) {
      addresses[variable.info.name] = variable.info.address;
    }
  }
  return addresses;
}

std::string pin_variables(std::string_view text, const VariableAddresses& addresses) {
  std::string result;
  const char* copied_to = text.data();
  for (ptx::Lexer lexer(text); !lexer.at(ptx::Token::Kind::end);) {
    if (const std::string_view token = lexer.take().text; token != ".entry" && token != ".func") continue;
    while (!lexer.at(ptx::Token::Kind::end) && lexer.peek().text != "{" && lexer.peek().text != ";") {
      if (lexer.take().text == ".pragma") lexer.skip_past(";");
    }
    if (lexer.peek().text != "{") continue;
    for (const Edit& edit : edits_of_body(lexer, addresses)) {
      result.append(copied_to, edit.old_text.data()).append(edit.new_text);
      copied_to = edit.old_text.data() + edit.old_text.size();
    }
  }
  return result.append(copied_to, text.data() + text.size());
}

}  // namespace gpuvp::bridge::cuda
