#include "platform/toolchain/arguments.h"

#include <algorithm>

namespace gpuvp::platform {
namespace {

enum class Value : std::uint8_t {
  none,
  apart,   // the next word, or after "="
  joined,  // the same, or straight after the name
};

struct KnownOption {
  std::string_view name;
  std::string_view long_name;
  Value value = Value::none;
};

// Options that are in neither table are passed on as single words. nvcc hands those that it does not know to g++.
constexpr KnownOption nvcc_options[] = {
    {"-arch", "--gpu-architecture", Value::apart},
    {"-code", "--gpu-code", Value::apart},
    {"-gencode", "--generate-code", Value::apart},
    {"-ccbin", "--compiler-bindir", Value::apart},
    {"-cudart", "--cudart", Value::apart},
    {"-rdc", "--relocatable-device-code", Value::apart},
    {"-Xcompiler", "--compiler-options", Value::apart},
    {"-Xptxas", "--ptxas-options", Value::apart},
    {"-Xnvlink", "--nvlink-options", Value::apart},
    {"-Xcudafe", "", Value::apart},
    {"-Xfatbin", "", Value::apart},
    {"-maxrregcount", "--maxrregcount", Value::apart},
    {"-default-stream", "--default-stream", Value::apart},
    {"-diag-suppress", "--diag-suppress", Value::apart},
    {"-ftz", "--ftz", Value::apart},
    {"-fmad", "--fmad", Value::apart},
    {"-prec-div", "--prec-div", Value::apart},
    {"-prec-sqrt", "--prec-sqrt", Value::apart},
    {"-t", "--threads", Value::apart},
    {"-odir", "--output-directory", Value::apart},
    {"-keep-dir", "--keep-dir", Value::apart},
    {"-dlto", "--dlink-time-opt"},
    {"-dc", "--device-c"},
    {"-dw", "--device-w"},
    {"-dlink", "--device-link"},
    {"-link", "--link"},
    {"-lib", "--lib"},
    {"-run", "--run"},
    {"-ptx", "--ptx"},
    {"-cubin", "--cubin"},
    {"-fatbin", "--fatbin"},
    {"-G", "--device-debug"},
    {"-V", ""},
    {"-lineinfo", "--generate-line-info"},
    {"-use_fast_math", "--use_fast_math"},
    {"-extended-lambda", "--extended-lambda"},
    {"-expt-extended-lambda", "--expt-extended-lambda"},
    {"-expt-relaxed-constexpr", "--expt-relaxed-constexpr"},
    {"-res-usage", "--resource-usage"},
    {"-keep", "--keep"},
    {"-dryrun", "--dryrun"},
    {"-Wno-deprecated-gpu-targets", "--Wno-deprecated-gpu-targets"},
    {"-forward-unknown-to-host-compiler", "--forward-unknown-to-host-compiler"},
};

constexpr KnownOption shared_options[] = {
    {"-c", "--compile"},
    {"-E", "--preprocess"},
    {"-M", "--generate-dependencies"},
    {"-MM", "--generate-nonsystem-dependencies"},
    {"-shared", "--shared"},
    {"-m64", "--m64"},
    {"-m", "--machine", Value::apart},
    {"-std", "--std", Value::apart},
    {"-include", "--pre-include", Value::apart},
    {"-isystem", "--system-include", Value::apart},
    {"-Xlinker", "--linker-options", Value::apart},
    {"-MF", "--dependency-output", Value::apart},
    {"-MT", "--dependency-target-name", Value::apart},
    {"-o", "--output-file", Value::joined},
    {"-x", "--x", Value::joined},
    {"-l", "--library", Value::joined},
    {"-L", "--library-path", Value::joined},
    {"-I", "--include-path", Value::joined},
    {"-D", "--define-macro", Value::joined},
    {"-U", "--undefine-macro", Value::joined},
};

// Both compilers have -Werror. In nvcc's, one of these follows.
constexpr KnownOption nvcc_errors[] = {{"-Werror", "--Werror", Value::apart}};
constexpr std::string_view nvcc_warnings[] = {"all-warnings",
                                              "cross-execution-space-call",
                                              "default-stream-launch",
                                              "deprecated-declarations",
                                              "ext-lambda-captures-this",
                                              "missing-launch-bounds",
                                              "reorder"};

bool names_nvcc_warning(std::string_view word, std::span<const std::string> rest) {
  if (word == "-Werror=deprecated-declarations" || word == "-Werror=reorder") return false;  // g++ has these too
  const std::size_t equals = word.find('=');
  if (equals == std::string_view::npos && rest.empty()) return false;
  const std::string_view list = equals == std::string_view::npos ? rest.front() : word.substr(equals + 1);
  return std::ranges::count(nvcc_warnings, list.substr(0, list.find(','))) > 0;
}

/// Completes `argument`, which holds one word, if that word starts one of `options`.
bool match(std::span<const KnownOption> options, Argument& argument, std::span<const std::string>& rest) {
  const std::string word = argument.words.front();
  const std::string name = word.substr(0, word.find('='));
  auto option = std::ranges::find_if(
      options, [&](const KnownOption& known) { return name == known.name || name == known.long_name; });
  if (option == options.end()) {
    option = std::ranges::find_if(options, [&](const KnownOption& known) {
      return known.value == Value::joined && word.starts_with(known.name);
    });
    if (option == options.end()) return false;
    argument.value = word.substr(option->name.size());
  } else if (name != word) {
    argument.value = word.substr(name.size() + 1);
  } else if (option->value != Value::none && !rest.empty()) {
    argument.value = argument.words.emplace_back(rest.front());
    rest = rest.subspan(1);
  }
  argument.name = option->name;
  return true;
}

}  // namespace

std::vector<Argument> parse_compiler_arguments(std::span<const std::string> words) {
  std::vector<Argument> arguments;
  while (!words.empty()) {
    Argument& argument = arguments.emplace_back(Argument{.name = words.front(), .words = {words.front()}});
    words = words.subspan(1);
    if (argument.name == "-" || !argument.name.starts_with('-')) {
      argument.kind = Argument::Kind::input;
    } else if (match(nvcc_options, argument, words) ||
               (names_nvcc_warning(argument.name, words) && match(nvcc_errors, argument, words))) {
      argument.kind = Argument::Kind::nvcc_only;
    } else {
      match(shared_options, argument, words);
    }
  }
  return arguments;
}

}  // namespace gpuvp::platform
