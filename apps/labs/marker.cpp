#include "apps/labs/marker.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "base/child_process.h"
#include "base/random.h"
#include "platform/plugins/host_build.h"
#include "platform/scenario/yaml_tree.h"

namespace gpuvp::apps {
namespace {

namespace fs = std::filesystem;

constexpr Bytes largest_work = 1_MiB;
constexpr Bytes largest_output = 256_MiB;
/// Of processor time, so that a busy host changes no mark. A solution needs a few seconds.
constexpr rlim_t most_seconds = 60;
constexpr unsigned most_seconds_asleep = 900;
constexpr std::size_t longest_quotation = 1500;

/// How a child ends. gpuvp has the same code for bad input.
enum ChildExit : int { bad_input = 2, returned = 100, missed };

void redirect(int stream, const fs::path& file, int flags) { ::dup2(::open(file.c_str(), flags, 0600), stream); }

void confine(const fs::path& scratch, const fs::path& folder) {
  std::signal(SIGINT, SIG_DFL);
  redirect(STDIN_FILENO, "/dev/null", O_RDONLY);
  redirect(STDOUT_FILENO, scratch / "output", O_WRONLY | O_CREAT | O_TRUNC);
  redirect(STDERR_FILENO, scratch / "errors", O_WRONLY | O_CREAT | O_TRUNC);
  const rlimit seconds{most_seconds, most_seconds + 1};
  const rlimit bytes{largest_output.count, largest_output.count};
  const rlimit none{};
  ::setrlimit(RLIMIT_CPU, &seconds);
  ::setrlimit(RLIMIT_FSIZE, &bytes);
  ::setrlimit(RLIMIT_CORE, &none);
  ::alarm(most_seconds_asleep);
  // What is built here is of no use later, and would crowd the user's cache.
  ::setenv("XDG_CACHE_HOME", absolute(scratch).c_str(), 1);
  ::setenv("SYSTEMC_DISABLE_COPYRIGHT_MESSAGE", "1", 1);
  fs::current_path(folder);
}

[[noreturn]] void become(const std::vector<std::string>& command) {
  ::execv(command.front().c_str(), argument_pointers(command).data());
  throw Error(fmt::format("{}: cannot run it: {}", command.front(), std::strerror(errno)));
}

std::string excerpt(std::string text) {
  text.erase(text.find_last_not_of('\n') + 1);
  return text.size() > longest_quotation ? text.substr(0, longest_quotation) + "..." : text;
}

void require_no_signal(int status) {
  if (!WIFSIGNALED(status)) return;
  const int signal = WTERMSIG(status);
  require(signal != SIGXCPU && signal != SIGALRM, "It did not end, and was stopped. Look for a loop that never does.");
  require(false, "It crashed: {}.", ::strsignal(signal));
}

const platform::YamlNode* find(const platform::YamlNode* node, std::string_view dotted_key) {
  for (std::size_t start = 0; node != nullptr && start <= dotted_key.size();) {
    const std::string key(dotted_key.substr(start, dotted_key.find('.', start) - start));
    start += key.size() + 1;
    if (node->kind != platform::YamlNode::Kind::list) {
      node = node->find(key);
    } else {
      node = std::stoul(key) < node->children.size() ? &node->children[std::stoul(key)] : nullptr;
    }
  }
  return node;
}

}  // namespace

std::string Trial::printed(std::string_view name) const {
  const std::string mark = fmt::format("{}: ", name);
  const std::string lines = "\n" + output;
  const std::size_t at = lines.find("\n" + mark);
  require(at != std::string::npos,
          "The harness did not get to print \"{}\". Your code has to return to it, and end "
          "any line that it prints.",
          name);
  require(lines.find(mark) == lines.rfind(mark), "\"{}\" was printed twice. Leave such lines to the harness.", mark);
  const std::size_t start = at + 1 + mark.size();
  return lines.substr(start, lines.find('\n', start) - start);
}

std::string Trial::measured_text(std::string_view key) const {
  const platform::YamlNode* node = find(summary.get(), key);
  return node != nullptr ? node->text : "";
}

double Trial::measured(std::string_view key) const { return std::strtod(measured_text(key).c_str(), nullptr); }

Marker::Marker(const Lab& lab, const fs::path& work) {
  const std::string text = read_file(work, largest_work);
  hand_out(lab, copy_);
  replace_file(copy_ / lab.work, text);
  seed_ = 1 + stable_hash(text) % 1'000'000'000;
}

void Marker::goal(std::string title, const std::function<void()>& trial) {
  Goal& goal = goals_.emplace_back(Goal{std::move(title), build_failure_});
  try {
    if (!goal.advice) trial();
  } catch (const GoalMissed& miss) {
    goal.advice = miss.what();
  }
}

Marker::Ended Marker::run_child(const std::function<void()>& body) {
  std::fflush(nullptr);
  const pid_t child = ::fork();
  if (child < 0) throw Error(fmt::format("cannot start a process: {}", std::strerror(errno)));
  if (child == 0) {
    const auto end_with = [&](ChildExit code, const char* text) {
      fmt::print(stderr, "{}", text);
      std::fflush(nullptr);
      ::_exit(code);
    };
    try {
      confine(scratch_.path(), copy_);
      body();
      end_with(returned, "");
    } catch (const InputError& error) {
      end_with(bad_input, error.what());
    } catch (const std::exception& error) {
      redirect(STDERR_FILENO, "../errors", O_WRONLY | O_TRUNC);
      end_with(missed, error.what());
    } catch (...) {
      end_with(missed, "It threw something that is no std::exception.");
    }
  }
  // Ctrl-C ends the child, and then this process once it has tidied up.
  const auto handler = std::signal(SIGINT, SIG_IGN);
  const int status = wait_status_of(child);
  std::signal(SIGINT, handler);
  if (WIFSIGNALED(status) ? WTERMSIG(status) == SIGINT : WEXITSTATUS(status) == exit_code_of_signal(SIGINT))
    throw Interrupted();
  return {status, read_file(scratch_.path() / "output", largest_output),
          read_file(scratch_.path() / "errors", largest_output)};
}

void Marker::require_built(const Ended& ended) {
  require_no_signal(ended.status);
  if (WEXITSTATUS(ended.status) != bad_input) return;
  build_failure_ = "It cannot be built or loaded:\n" + excerpt(ended.errors);
  throw GoalMissed(*build_failure_);
}

void Marker::isolate(const std::function<void()>& body) {
  const Ended ended = run_child(body);
  require_built(ended);
  require(WEXITSTATUS(ended.status) != missed, "{}", excerpt(ended.errors));
  require(WEXITSTATUS(ended.status) == returned, "It ended the program early.\n{}", excerpt(ended.errors));
}

Trial Marker::run_on_host(const fs::path& source) {
  const Ended ended = run_child([&] {
    become({platform::build_for_host(source, platform::HostProduct::systemc_program), std::to_string(seed_)});
  });
  require_built(ended);
  require(WEXITSTATUS(ended.status) == 0, "The program failed:\n{}", excerpt(ended.output + ended.errors));
  return {ended.output};
}

Trial Marker::run_scenario(const std::vector<std::string>& overrides) {
  const fs::path results = absolute(scratch_.path()) / "results";
  std::vector<std::string> command{executable_folder() / "gpuvp", "run", "lab.yaml", "--backend=cpu", "--out", results};
  for (const std::string& change : overrides) command.insert(command.end(), {"--set", change});
  fs::remove_all(results);
  const Ended ended = run_child([&] { become(command); });
  require_built(ended);
  require(exists(results / "summary.json"), "The simulation broke off:\n{}", excerpt(ended.errors));

  // JSON is YAML.
  Trial trial{.summary = std::make_shared<platform::YamlNode>(platform::read_yaml(results / "summary.json"))};
  for (const platform::YamlNode& tenant : trial.summary->find("tenants")->children) {
    const platform::YamlNode* cause = tenant.find("cause");
    const fs::path errors = results / (tenant.key + ".stderr");
    require(cause == nullptr, "The program failed: {}\n{}", cause != nullptr ? cause->text : "",
            exists(errors) ? excerpt(read_file(errors, largest_output)) : "");
  }
  require(trial.measured_text("tenants.main.status") != "stopped",
          "It had not ended after {} of simulated time. Look for a wait that nothing ends.",
          to_text(trial.measured_time("simulated_seconds")));
  if (exists(results / "main.stdout")) trial.output = read_file(results / "main.stdout", largest_output);
  return trial;
}

const Trial& Marker::simulate(const std::vector<std::string>& overrides) {
  if (!trials_.contains(overrides) && !failures_.contains(overrides)) {
    try {
      trials_.emplace(overrides, run_scenario(overrides));
    } catch (const GoalMissed& miss) {
      failures_.emplace(overrides, miss.what());
    }
  }
  if (failures_.contains(overrides)) throw GoalMissed(failures_.at(overrides));
  return trials_.at(overrides);
}

const Trial& Marker::run_harness(std::string_view arguments, std::vector<std::string> overrides) {
  overrides.push_back(fmt::format("tenants.main.args={} {}", arguments, seed_));
  return simulate(overrides);
}

}  // namespace gpuvp::apps
