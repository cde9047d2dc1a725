#pragma once

#include <vector>

#include "gpu_bridge/module/ptx_lexer.h"
#include "gpu_bridge/module/ptx_syntax.h"

namespace gpuvp::bridge::ptx {

/// Whether the next token is a state space, which starts a declaration.
bool at_declaration(const Lexer& lexer);

/// Reads `.global .align 4 .b8 a[4] = {1}, b[8];` and appends the variables.
void parse_declaration(Lexer& lexer, Linkage linkage, Scope scope, std::vector<Variable>& variables);

/// Reads `(.param .u64 a, .param .u32 b)`, if it is there.
std::vector<Variable> parse_parameters(Lexer& lexer);

/// Reads `+4` or `+-4`, if it is there.
std::uint64_t parse_offset(Lexer& lexer);

}  // namespace gpuvp::bridge::ptx
