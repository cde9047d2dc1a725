#include "tests/gpu_bridge/card/forms.h"

#include <fmt/core.h>

#include <fstream>
#include <map>
#include <sstream>

#include "tests/support/paths.h"

namespace gpuvp::tests {
namespace {

constexpr auto none = std::string::npos;

constexpr std::string_view kernel_text = R"((.param .u64 inputs, .param .u64 results) {{
  .reg .b32 %thread, %block, %members, %unused; .reg .b64 %inputs, %results, %shared; .reg .b16 %flag;
  .reg .b64 %first, %wide, %other; .reg .pred %holds; .local .align 16 .b8 own[16];
  .shared .u64 cells[{0}];
  mov.u32 %thread, %tid.x; mov.u32 %block, %ctaid.x;
  mov.u64 %shared, cells; mad.wide.u32 %shared, %thread, 8, %shared;
  mad.lo.u32 %thread, %block, {0}, %thread;
  ld.param.u64 %first, [inputs]; mad.wide.u32 %inputs, %thread, 8, %first;
  ld.param.u64 %results, [results]; mad.wide.u32 %results, %thread, 8, %results;
  {1}
  {2}
  {3}
}}
)";

constexpr std::string_view set_members =
    "mov.u32 %members, %laneid; rem.u32 %members, %members, 3; shl.b32 %members, 0x49249249, %members;";

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text + separator);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

void expand_choices(const std::string& pattern, std::vector<std::string>& lines) {
  const std::size_t open = pattern.find('<'), close = pattern.find('>');
  if (open == none) return lines.push_back(pattern);
  for (const std::string& choice : split(pattern.substr(open + 1, close - open - 1), '|')) {
    expand_choices(pattern.substr(0, open) + choice + pattern.substr(close + 1), lines);
  }
}

bool is_type(const std::string& word) {
  return word == "pred" || (word.find_first_of("bsuf") == 0 && word.find_first_of("1368") <= 2);
}

/// Puts registers in the place of a line's inputs and results, and loads and stores those.
class FormBuilder {
 public:
  Form build(const std::string& line) && {
    const std::vector<std::string> parts = split(line, '~');
    for (std::size_t clause = 1; clause < parts.size(); ++clause) {
      Tolerance& tolerance = form_.tolerances.emplace_back();
      std::istringstream(parts[clause]) >> tolerance.last_places >> tolerance.absolute >> tolerance.largest_input;
    }
    if (line.find("%members") != none) before_ = set_members;
    for (const std::string& instruction : split(parts[0], ';')) add_instruction(instruction);
    form_.text = parts[0];
    form_.kernel = fmt::format(kernel_text, threads_per_block, before_, body_, after_);
    return std::move(form_);
  }

 private:
  void add_instruction(std::string text) {
    std::string opcode;
    std::istringstream(text) >> opcode;
    form_.name += (form_.name.empty() ? "" : ";") + opcode;
    std::vector<std::string> types = split(opcode, '.');
    std::erase_if(types, [](const std::string& word) { return !is_type(word); });

    for (std::size_t at = text.find_first_of("$="); at != none; at = text.find_first_of("$=")) {
      const std::size_t end = std::min(text.find_first_of(",|]} ", at), text.size());
      const std::string word = text.substr(at + 1, end - at - 1);
      const OperandKind kind(word == "T" ? types.front() : word == "S" ? types.back() : word);
      std::string operand = text[at] == '$' ? add_input(kind) : add_result(kind);
      if (text[at - 1] == '[') operand = put_in_memory(operand, kind, opcode.find(".shared") != none);
      text.replace(at, end - at, operand);
    }
    body_ += text + (text.ends_with(": ") ? '\n' : ';');  // a label alone is no statement
  }

  std::string declare(const std::string& name, const OperandKind& kind) {
    before_ +=
        kind.bits == 1 ? fmt::format(".reg .pred {};", name) : fmt::format(".reg .b{} {};", kind.register_bits(), name);
    return name;
  }

  std::string add_input(const OperandKind& kind) {
    std::string name = declare(fmt::format("%input{}", form_.inputs.size()), kind);
    before_ += fmt::format("ld.global.b{} {}, [%inputs+{}];", kind.register_bits(), kind.bits == 1 ? "%flag" : name,
                           form_.inputs.size() * case_count * 8);
    if (kind.bits == 1) before_ += fmt::format("setp.ne.b16 {}, %flag, 0;", name);
    form_.inputs.push_back(kind);
    return name;
  }

  std::string add_result(const OperandKind& kind) {
    std::string name = declare(fmt::format("%result{}", form_.results.size()), kind);
    if (kind.bits == 1) after_ += fmt::format("selp.b16 %flag, 1, 0, {};", name);
    after_ += fmt::format("st.global.b{} [%results+{}], {};", kind.register_bits(),
                          form_.results.size() * case_count * 8, kind.bits == 1 ? "%flag" : name);
    form_.results.push_back(kind);
    return name;
  }

  /// Returns the address. In global memory the value is where its later value belongs.
  std::string put_in_memory(const std::string& value, const OperandKind& kind, bool is_shared) {
    std::string address = is_shared ? "%shared" : fmt::format("%results+{}", form_.results.size() * case_count * 8);
    const std::string access = fmt::format("volatile.{}.b{}", is_shared ? "shared" : "global", kind.register_bits());
    before_ += fmt::format("st.{} [{}], {};", access, address, value);
    const std::string later_value = add_result(kind);
    after_.insert(0, fmt::format("ld.{} {}, [{}];", access, later_value, address));
    return address;
  }

  Form form_;
  std::string before_, body_, after_;
};

}  // namespace

std::vector<Form> read_forms() {
  std::vector<std::string> lines;
  std::ifstream file(source_path("tests/gpu_bridge/card/forms.txt"));
  for (std::string pattern; std::getline(file, pattern);) {
    if (!pattern.empty() && pattern[0] != '#') expand_choices(pattern, lines);
  }
  std::vector<Form> forms;
  std::map<std::string, int> uses;
  for (const std::string& line : lines) {
    Form& form = forms.emplace_back(FormBuilder().build(line));
    if (const int count = ++uses[form.name]; count > 1) form.name += fmt::format("/{}", count);
  }
  return forms;
}

}  // namespace gpuvp::tests
