#include "platform/toolchain/compiler_call.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <initializer_list>

#include "base/child_process.h"
#include "base/error.h"
#include "base/files.h"
#include "platform/toolchain/arguments.h"
#include "platform/toolchain/gpu_targets.h"
#include "platform/toolchain/option_files.h"

namespace gpuvp::platform {
namespace {

using Words = std::initializer_list<std::string_view>;

bool is_one_of(std::string_view word, Words words) { return std::ranges::count(words, word) > 0; }

bool starts_with_one_of(std::string_view word, Words starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return word.starts_with(start); });
}

bool is_runtime(std::string_view name) { return is_one_of(name, {"cudart", "cudart_static", "cudadevrt"}); }

bool is_nvidia_library(std::string_view name) {
  return is_one_of(name, {"cuda", "culibos", "nvToolsExt", "nvidia-ml"}) ||
         starts_with_one_of(name, {"cublas", "cudnn", "cufft", "cufile", "cupti", "curand", "cusolver", "cusparse",
                                   "cutensor", "nccl", "npp", "nvblas", "nvjpeg", "nvJitLink", "nvrtc"});
}

bool is_x86_option(std::string_view word) {
  if (starts_with_one_of(word, {"-march=", "-mtune=", "-mcpu="})) {
    return !starts_with_one_of(word.substr(word.find('=') + 1), {"arm", "cortex", "generic", "neoverse"});
  }
  return starts_with_one_of(word, {"-m64", "-maes", "-mavx", "-mbmi", "-mcmodel=medium", "-mcx16", "-mf16c", "-mfma",
                                   "-mfpmath=", "-mlzcnt", "-mmmx", "-mpclmul", "-mpopcnt", "-msse", "-mssse"});
}

/// Options of g++ that nvcc would take for its own, and refuse.
bool confuses_nvcc(const Argument& argument) {
  if (argument.name == "-std") return !is_one_of(argument.value, {"c++03", "c++11", "c++14", "c++17", "c++20"});
  if (argument.kind == Argument::Kind::nvcc_only) return false;
  return is_one_of(argument.name, {"-Ofast", "-Os", "-Og", "-O", "-Werror"}) ||
         starts_with_one_of(argument.name, {"-Werror=", "-march=", "-mtune=", "-mcpu="});
}

/// "cudart" for /usr/lib/libcudart.so.13. Empty unless that is a file of NVIDIA's, and so for the host.
std::string nvidia_library_in(const std::filesystem::path& file) {
  const std::string name = file.filename();
  const std::size_t dot = name.find('.');
  if (!name.starts_with("lib") || dot == std::string::npos) return {};
  const std::string library = name.substr(3, dot - 3), ending = name.substr(dot);
  const bool is_archive =
      ending == ".a" && (library.ends_with("_static") || is_one_of(library, {"cudadevrt", "culibos"}));
  return (is_archive || ending.starts_with(".so")) && (is_runtime(library) || is_nvidia_library(library)) ? library
                                                                                                          : "";
}

/// Whether the arguments name an object or an archive that holds `text`.
bool links_file_with(const Argument& argument, std::span<const Argument> all, std::string_view text) {
  const auto holds_it = [&](const std::filesystem::path& file) {
    if (!is_one_of(file.extension().native(), {".o", ".a"}) || !is_regular_file(file)) return false;
    return nvidia_library_in(file).empty() && read_file(file, 4_GiB).find(text) != std::string::npos;
  };
  if (argument.kind == Argument::Kind::input) return holds_it(argument.name);
  return argument.name == "-l" && std::ranges::any_of(all, [&](const Argument& folder) {
           return folder.name == "-L" && holds_it(fmt::format("{}/lib{}.a", folder.value, argument.value));
         });
}

/// The first argument that g++ cannot deal with, or null.
const Argument* first_for_nvcc(std::span<const Argument> all) {
  for (const Argument& argument : all) {
    const bool is_cuda = argument.kind == Argument::Kind::input ? argument.name.ends_with(".cu")
                                                                : argument.name == "-x" && argument.value == "cu";
    if (is_cuda || argument.kind == Argument::Kind::nvcc_only) return &argument;
  }
  // Code that was compiled with -rdc has to go through the device linker, unless the build has seen to that.
  const auto first_with = [&](std::string_view text) {
    const auto found = std::ranges::find_if(all, [&](const Argument& one) { return links_file_with(one, all, text); });
    return found != all.end() ? &*found : nullptr;
  };
  const Argument* relocatable = first_with("__nv_relfatbin");
  return relocatable != nullptr && first_with("__cudaPrelinkedFatbins") == nullptr ? relocatable : nullptr;
}

class Planner {
 public:
  Planner(std::span<const std::string> words, const Toolchain& toolchain)
      : arguments_(parse_compiler_arguments(expand_option_files(words))), toolchain_(toolchain) {}

  CompilerCall plan() {
    refuse_the_impossible();
    if (uses_nvcc_) {
      start_nvcc();
    } else {
      add({toolchain_.gcc.native(), "-static"});  // unlike g++, it compiles a .c file as C
      if (toolchain_.cuda) add({"-idirafter", toolchain_.cuda->include_folder.native()});
    }
    add({"-L", toolchain_.guest_folder.native(), "-isystem", (toolchain_.guest_folder / "include").native()});
    if (toolchain_.cuda && toolchain_.cuda->major_version >= 13) {
      add({"-include", (toolchain_.guest_folder / "removed_calls.h").native()});
    }
    for (const Argument& argument : arguments_) pass_on(argument);
    if (links()) add_libraries();
    return call_;
  }

 private:
  void add(Words words) { call_.command.insert(call_.command.end(), words.begin(), words.end()); }

  bool has(Words names) const {
    return std::ranges::any_of(arguments_, [&](const Argument& argument) { return is_one_of(argument.name, names); });
  }

  bool links() const {
    return std::ranges::count(arguments_, Argument::Kind::input, &Argument::kind) > 0 &&
           !has({"-c", "-S", "-E", "-M", "-MM", "-fsyntax-only", "-dc", "-dw", "-dlink", "-lib", "-ptx", "-cubin",
                 "-fatbin"});
  }

  void refuse_the_impossible() const {
    if (has({"-shared"}) && !has({"-dlink"})) {  // CMake gives it to every device link
      throw InputError("-shared: simulated programs are linked statically. Make an archive instead, with -c and ar");
    }
    if (has({"-run"}))
      throw InputError("-run: the program is for the simulated cores. Start it with: gpuvp run PROGRAM");
    if (uses_nvcc_ && !toolchain_.cuda) {
      throw InputError(fmt::format("{}: this needs {}", for_nvcc_->words.front(), toolchain_.how_to_get_cuda()));
    }
  }

  void start_nvcc() {
    // The Toolkit has no folder for AArch64, but its headers suit any target.
    add({toolchain_.cuda->nvcc.native(), "-ccbin", toolchain_.gxx.native(), "-target-dir", "x86_64-linux",
         "-forward-unknown-to-host-compiler", "-no-compress", "-Xcompiler", "-static"});
    if (!has({"-G", "-lineinfo"})) add({"-lineinfo"});
    add({gpu_target_option(arguments_, toolchain_.cuda->major_version, call_.notices)});
  }

  void pass_on(const Argument& argument) {
    if (is_one_of(argument.name, {"-arch", "-code", "-gencode", "-dlto", "-shared", "-ccbin", "-cudart", "-m64", "-m"}))
      return;
    if (argument.name == "-l") return pass_on_libraries(argument.value);
    if (const std::string library = nvidia_library_in(argument.name);
        argument.kind == Argument::Kind::input && !library.empty()) {
      return pass_on_libraries(library);
    }
    if (argument.name == "-Xcompiler") return pass_on_host_options(argument.value);
    if (leaves_out(argument.name)) return;
    if (uses_nvcc_ && confuses_nvcc(argument)) {
      add({"-Xcompiler", argument.name == "-std" ? "-std=" + argument.value : argument.name});
    } else {
      for (const std::string& word : argument.words) add({word});
    }
  }

  /// Gives a notice if so.
  bool leaves_out(std::string_view option) {
    if (!is_x86_option(option)) return false;
    call_.notices.push_back(fmt::format("{} is left out: the simulated cores are AArch64", option));
    return true;
  }

  /// Commas or spaces divide the list. What stays of it is not rewritten, since it may hold quotes.
  void pass_on_host_options(std::string_view list) {
    std::string kept;
    for (std::size_t start = 0, end = 0; start < list.size(); start = end + 1) {
      end = std::min(list.find_first_of(", ", start), list.size());
      if (!leaves_out(list.substr(start, end - start))) kept += list.substr(start, end + 1 - start);
    }
    kept.erase(kept.find_last_not_of(", ") + 1);
    if (!kept.empty()) add({"-Xcompiler", kept});
  }

  void pass_on_libraries(std::string_view list) {
    const std::size_t comma = list.find(',');
    const std::string_view name = list.substr(0, comma);
    if (is_nvidia_library(name)) {
      // Makefiles often name these without need, so it is for the linker to say whether they are missed.
      if (links()) {
        call_.notices.push_back(fmt::format(
            "-l{} is left out: of NVIDIA's libraries, simulated programs have only the CUDA runtime. A program that "
            "calls it will not link; profile that on a real GPU, and simulate its trace",
            name));
      }
    } else if (!is_runtime(name)) {
      add({fmt::format("-l{}", name)});
    }
    if (comma != std::string_view::npos) pass_on_libraries(list.substr(comma + 1));
  }

  void add_libraries() {
    const bool uses_openmp = std::ranges::any_of(call_.command, [](const std::string& word) {
      return word.find("-fopenmp") != std::string::npos || word == "-lgomp" || word.ends_with("libgomp.a");
    });
    if (uses_openmp) add({"-Xlinker", "--wrap=dlopen", "-Xlinker", "--undefined=__wrap_dlopen", "-lno_dlopen"});
    add({"-lgpuvp_dataflow", "-lmpi"});
    if (uses_nvcc_) return;
    if (toolchain_.cuda) add({"-lcudart_static"});
    add({"-lstdc++", "-lm"});
  }

  std::vector<Argument> arguments_;
  const Toolchain& toolchain_;
  const Argument* for_nvcc_ = first_for_nvcc(arguments_);
  bool uses_nvcc_ = for_nvcc_ != nullptr;
  CompilerCall call_;
};

}  // namespace

CompilerCall plan_compiler_call(std::span<const std::string> words, const Toolchain& toolchain) {
  return Planner(words, toolchain).plan();
}

int CompilerCall::run() const {
  const std::vector<char*> words = argument_pointers(command);
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  if (!aside_in.empty()) {
    ::posix_spawn_file_actions_addchdir_np(&actions, aside_in.c_str());
    ::posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    ::posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  }
  pid_t child = 0;
  const int failure = ::posix_spawn(&child, words.front(), &actions, nullptr, words.data(), environ);
  ::posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) {
    throw InputError(
        fmt::format("{}: cannot run it: {}. The compilers are in the packages g++ and g++-aarch64-linux-gnu",
                    command.front(), std::strerror(failure)));
  }

  const int status = wait_status_of(child);
  return WIFEXITED(status) ? WEXITSTATUS(status) : exit_code_of_signal(WTERMSIG(status));
}

}  // namespace gpuvp::platform
