#include "gpu_bridge/replay/code_identity.h"

#include <algorithm>
#include <unordered_map>

#include "base/random.h"
#include "gpu_bridge/module/fatbin.h"
#include "gpu_bridge/module/ptx_lexer.h"
#include "gpu_bridge/module/ptx_program.h"

namespace gpuvp::bridge::replay {
namespace {

/// From the comment "Cuda compilation tools, release 13.0, V13.0.88".
std::string compiler_of(std::string_view text) {
  const std::size_t comment = text.find("Cuda compilation tools");
  if (comment == std::string_view::npos) return {};
  const std::string_view line = text.substr(comment, text.find('\n', comment) - comment);
  return std::string(line.substr(line.rfind(' ') + 1));
}

/// Leaves out debug information, and numbers the private names, which nvcc makes unique with a hash of the file's path.
class CodeDigest {
 public:
  void add(std::string_view text) {
    for (ptx::Lexer lexer(text); !lexer.at(ptx::Token::Kind::end);) {
      const ptx::Token token = lexer.take();
      if (token.text == ".section") {
        lexer.skip_past("}");
      } else if (token.text == ".loc" || token.text == ".file") {
        while (!lexer.at(ptx::Token::Kind::end) && lexer.peek().line == token.line) lexer.take();
      } else if (is_private_name(token.text)) {
        const std::size_t number = names_.try_emplace(token.text, names_.size()).first->second;
        digest_ = stable_hash("name " + std::to_string(number), digest_);
      } else {
        digest_ = stable_hash(token.text, digest_);
      }
    }
  }

  std::uint64_t value() const { return digest_; }

 private:
  static bool is_private_name(std::string_view word) {
    return std::ranges::any_of(std::initializer_list<std::string_view>{"_GLOBAL__N_", "_INTERNAL_", "__nv_static_"},
                               [&](std::string_view mark) { return word.find(mark) != std::string_view::npos; });
  }

  std::unordered_map<std::string_view, std::size_t> names_;
  std::uint64_t digest_ = 0;
};

/// What "ld.param.v2.f32" loads, or 0 for any other instruction.
std::uint64_t parameter_bytes_loaded(std::string_view opcode) {
  const std::optional<ptx::Type> type = ptx::type_named(opcode.substr(opcode.rfind('.') + 1));
  if (!opcode.starts_with("ld.param") || !type) return 0;
  const auto has = [&](std::string_view modifier) { return opcode.find(modifier) != std::string_view::npos; };
  const std::uint64_t elements = has(".v4.") ? 4 : (has(".v2.") ? 2 : 1);
  return elements * type->size;
}

bool mentions(const ptx::Operand& operand, std::string_view name) {
  return operand.name == name ||
         std::ranges::any_of(operand.elements, [&](const ptx::Operand& element) { return element.name == name; });
}

void mark_reads(const ptx::Function& function, std::string_view name, KernelParameter place, std::vector<bool>& read) {
  for (const ptx::Instruction& instruction : function.instructions) {
    for (const ptx::Operand& operand : instruction.operands) {
      if (!mentions(operand, name)) continue;
      // Any other use takes the parameter's address.
      const std::uint64_t loaded = parameter_bytes_loaded(instruction.opcode);
      const std::uint64_t first = loaded == 0 ? 0 : std::min<std::uint64_t>(operand.value, place.size);
      const std::uint64_t end = loaded == 0 ? place.size : std::min<std::uint64_t>(first + loaded, place.size);
      for (std::uint64_t at = first; at < end; ++at) read[place.offset + at] = true;
    }
  }
}

}  // namespace

CodeIdentity identify_code(const ModuleImage& image) {
  const DeviceCode code = unpack(image);
  if (code.ptx.empty()) {
    CodeIdentity identity;
    for (const std::string& cubin : code.cubins) identity.digest = stable_hash(cubin, identity.digest);
    return identity;
  }
  CodeDigest digest;
  for (const std::string& text : code.ptx) digest.add(text);
  return {digest.value(), compiler_of(code.ptx.front())};
}

std::vector<bool> argument_bytes_read(const ModuleImage& image, const KernelInfo& kernel) {
  std::size_t size = 0;
  for (const KernelParameter& place : kernel.parameters)
    size = std::max<std::size_t>(size, std::size_t{place.offset} + place.size);
  std::vector<bool> read(size, true);
  const ptx::Program program(unpack(image).ptx, device_window_start);
  for (const ptx::Symbol* symbol : program.functions()) {
    const ptx::Function& function = *symbol->function;
    if (function.name != kernel.name || function.parameters.size() != kernel.parameters.size()) continue;
    read.assign(size, false);
    for (std::size_t index = 0; index < kernel.parameters.size(); ++index) {
      mark_reads(function, function.parameters[index].name, kernel.parameters[index], read);
    }
  }
  return read;
}

}  // namespace gpuvp::bridge::replay
