#pragma once

#include <csignal>
#include <stdexcept>
#include <string>
#include <vector>

#include "tests/support/eventually.h"
#include "tests/support/paths.h"
#include "tests/support/workspace.h"

namespace gpuvp::tests {

/// A `gpuvp serve` on a free port of loopback. It makes its own token unless it is given a file.
class TestServer {
 public:
  explicit TestServer(const std::string& backend = "cpu", const std::vector<std::string>& options = {},
                      const std::string& token_file = {})
      : token_file_(token_file.empty() ? workspace_.path("token").string() : token_file) {
    std::vector<std::string> command{build_path("bin/gpuvp"), "serve", "--listen", "127.0.0.1:0"};
    command.insert(command.end(), {"--backend", backend, "--token-file", token_file_});
    command.insert(command.end(), options.begin(), options.end());
    process_ = workspace_.start(command);
    workspace_.await("../err");
    if (!eventually([&] { return workspace_.read("../out").ends_with('\n'); })) throw std::runtime_error(stop().err);
    const std::string greeting = workspace_.read("../out");
    const std::size_t start = greeting.find("127.0.0.1:");
    address_ = greeting.substr(start, greeting.find(',') - start);
  }
  TestServer(const TestServer&) = delete;
  TestServer& operator=(const TestServer&) = delete;
  ~TestServer() {
    if (process_ != 0) stop(SIGKILL);
  }

  const std::string& address() const { return address_; }
  const std::string& token_file() const { return token_file_; }
  pid_t process() const { return process_; }
  std::vector<pid_t> workers() const { return descendants_of(process_); }
  std::string log() const { return workspace_.read("../err"); }

  Outcome stop(int signal = SIGTERM) {
    ::kill(process_, signal);
    return workspace_.wait_for(std::exchange(process_, 0));
  }

 private:
  Workspace workspace_;
  std::string token_file_, address_;
  pid_t process_ = 0;
};

}  // namespace gpuvp::tests
