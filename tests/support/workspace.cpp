#include "tests/support/workspace.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <fstream>
#include <map>
#include <stdexcept>

#include "tests/support/eventually.h"
#include "tests/support/paths.h"

namespace gpuvp::tests {
namespace {

constexpr Bytes largest_file = 1_GiB;

std::vector<std::string> run_command(const std::string& file, const std::vector<std::string>& options) {
  std::vector<std::string> command{build_path("bin/gpuvp"), "run", file};
  if (std::ranges::find(options, "--backend") == options.end()) command.insert(command.end(), {"--backend", "cpu"});
  command.insert(command.end(), options.begin(), options.end());
  return command;
}

void redirect(int descriptor, const std::filesystem::path& file) {
  ::dup2(::open(file.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600), descriptor);
}

}  // namespace

Workspace::Workspace() { std::filesystem::create_directory(path()); }

void Workspace::write(const std::filesystem::path& name, const std::string& content) const {
  std::filesystem::create_directories(path(name).parent_path());
  replace_file(path(name), content);
}

std::string Workspace::read(const std::filesystem::path& name) const { return read_file(path(name), largest_file); }

bool Workspace::await(const std::filesystem::path& name) const {
  return eventually([&] { return std::filesystem::exists(path(name)); });
}

pid_t Workspace::start(const std::vector<std::string>& command, const std::string& input) const {
  std::vector<char*> words;
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  std::array<int, 2> pipe{};
  if (::pipe2(pipe.data(), O_CLOEXEC) != 0) throw std::runtime_error("no pipe");
  const FileDescriptor read_end(pipe[0]);
  const FileDescriptor write_end(pipe[1]);

  const pid_t process = ::fork();
  if (process == 0) {
    ::setpgid(0, 0);
    std::signal(SIGINT, SIG_DFL);
    ::dup2(read_end.get(), STDIN_FILENO);
    redirect(STDOUT_FILENO, root_.path() / "out");
    redirect(STDERR_FILENO, root_.path() / "err");
    // All tests share one cache of built programs, and leave the user's alone.
    ::setenv("XDG_CACHE_HOME", build_path("test-cache").c_str(), 1);
    if (::chdir(path().c_str()) == 0) ::execvp(words[0], words.data());
    ::_exit(127);
  }
  ::setpgid(process, process);
  write_all(write_end.get(), input);
  return process;
}

Outcome Workspace::wait_for(pid_t process) const {
  int status = 0;
  ::waitpid(process, &status, 0);
  return {WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status), read("../out"), read("../err")};
}

Outcome Workspace::gpuvp(std::vector<std::string> arguments, const std::string& input) const {
  arguments.insert(arguments.begin(), build_path("bin/gpuvp"));
  return execute(arguments, input);
}

Outcome Workspace::run_program(const std::filesystem::path& source, const std::vector<std::string>& arguments,
                               const std::vector<std::string>& options) const {
  std::vector<std::string> command = run_command(source_path(source), options);
  command.emplace_back("--");
  command.insert(command.end(), arguments.begin(), arguments.end());
  return execute(command);
}

std::vector<std::string> Workspace::scenario_command(std::string yaml, const std::vector<std::string>& options) const {
  constexpr std::string_view mark = "$SOURCE/";
  for (std::size_t at = 0; (at = yaml.find(mark, at)) != std::string::npos;)
    yaml.replace(at, mark.size(), source_path(""));
  write("scenario.yaml", yaml);
  return run_command("scenario.yaml", options);
}

Outcome Workspace::run_scenario(const std::string& yaml, const std::vector<std::string>& options) const {
  return execute(scenario_command(yaml, options));
}

std::vector<pid_t> descendants_of(pid_t process) {
  std::multimap<pid_t, pid_t> children;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    std::string status;
    pid_t own = 0;
    if (!(std::ifstream(entry.path() / "stat") >> own) || entry.is_symlink()) continue;
    std::getline(std::ifstream(entry.path() / "stat"), status);
    // "PID (NAME) STATE PARENT ..."
    if (const std::size_t name_end = status.rfind(") "); name_end != std::string::npos)
      children.emplace(std::stoi(status.substr(name_end + 4)), own);
  }
  std::vector<pid_t> family{process};
  for (std::size_t next = 0; next < family.size(); ++next) {
    for (auto [child, end] = children.equal_range(family[next]); child != end; ++child) family.push_back(child->second);
  }
  return {family.begin() + 1, family.end()};
}

bool has_cuda_toolkit() { return GPUVP_HAS_CUDA_TOOLKIT; }

}  // namespace gpuvp::tests
