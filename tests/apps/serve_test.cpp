// gpuvp serve and gpuvp run together, as a user has them.

#include <gtest/gtest.h>

#include "tests/support/errors.h"
#include "tests/support/server.h"

namespace gpuvp::tests {
namespace {

std::string tenant(const std::string& name, const std::string& which, const std::string& more = {}) {
  return "  " + name + ": {program: '" + build_path("tests/apps/gpu_tenant").string() + "', args: [" + which + "]" +
         more + "}\n";
}

std::vector<std::string> through(const TestServer& server, const std::string& more_servers = {}) {
  return {"--backend", server.address() + more_servers, "--token-file", server.token_file()};
}

TEST(Serve, NamesWhatIsWrongWithItsOptions) {
  const Workspace workspace;
  const TestServer occupant;
  workspace.write("empty", "\n");
  const auto refusal = [&](const std::string& address, const std::string& token_file, const char* memory = "1GiB") {
    const Outcome outcome = workspace.gpuvp(
        {"serve", "--backend", "cpu", "--listen", address, "--token-file", token_file, "--max-memory", memory});
    EXPECT_EQ(outcome.exit_code, 2);
    return outcome.err;
  };
  EXPECT_TRUE(contains(refusal("7460", "token"), "--listen: \"7460\" has no port"));
  EXPECT_TRUE(contains(refusal(occupant.address(), "token"), "Address already in use"));
  EXPECT_TRUE(contains(refusal("127.0.0.1:0", "empty"), "empty: it holds no token"));
  EXPECT_TRUE(contains(refusal("127.0.0.1:0", "empty/token"), "cannot make the token file"));
  EXPECT_TRUE(contains(refusal("127.0.0.1:0", "token", "lots"), "--max-memory"));
  EXPECT_EQ(occupant.log().find("warning"), std::string::npos);
}

class RemoteRun : public testing::Test {
 protected:
  void SetUp() override {
    if (!has_cuda_toolkit()) GTEST_SKIP() << "built without the CUDA Toolkit";
  }

  /// Runs one tenant to its end and two that would never end, and does `harm` to the server while they are at it.
  template <class Harm>
  Outcome run_until(Harm harm) {
    const std::string scenario = "gpu: {watchdog: 1h}\ntenants:\n" + tenant("early", "compute") +
                                 tenant("late", "endless_kernel", ", start: 1s") +
                                 tenant("later", "endless_kernel", ", start: 2s");
    const pid_t run = workspace.start(workspace.scenario_command(scenario, through(server)));
    EXPECT_TRUE(workspace.await("started"));
    harm();
    const Outcome outcome = workspace.wait_for(run);
    EXPECT_EQ(outcome.exit_code, 3) << outcome.err;
    EXPECT_EQ(workspace.summary().text("/tenants/early/status"), "finished");
    EXPECT_EQ(workspace.summary().number("/tenants/early/kernels"), 8);
    EXPECT_TRUE(contains(workspace.summary().text("/tenants/later/cause"), "the server at " + server.address()));
    EXPECT_TRUE(contains(outcome.err, "\"early\" has no slowdown: as it ran alone, the server at"));
    return outcome;
  }

  Workspace workspace;
  TestServer server;
};

TEST_F(RemoteRun, GivesTheSameBytesAsALocalOneAndAsItsReplay) {
  const std::string scenario = "gpu: {count: 2}\ntenants:\n" + tenant("a", "compute") + tenant("b", "compute_later") +
                               tenant("c", "compute_blocking") + tenant("faulty", "bad_access");
  const auto results = [&](const std::vector<std::string>& options) {
    const Outcome outcome = workspace.run_scenario(scenario, options);
    EXPECT_EQ(outcome.exit_code, 1) << outcome.err;
    std::vector<std::string> files;
    for (const char* name : {"summary.json", "timeline.json", "a.stdout", "faulty.stdout"}) {
      files.push_back(workspace.read(std::filesystem::path("gpuvp-results") / name));
    }
    return files;
  };
  const std::vector<std::string> local = results({});
  std::vector<std::string> recording = through(server);
  recording.insert(recording.end(), {"--record", "run.rec"});
  EXPECT_EQ(results(recording), local);
  std::vector<std::string> replayed = results({"--backend", "replay:run.rec"});
  replayed.front().replace(replayed.front().find("replay"), 6, "cpu");
  EXPECT_EQ(replayed, local);
  EXPECT_GT(workspace.summary().number("/tenants/a/slowdown"), 1);
}

TEST_F(RemoteRun, DealsTenantsToTheServersInTurn) {
  const TestServer too_small("cpu", {"--max-memory", "1B"}, server.token_file());
  const Outcome outcome = workspace.run_scenario(
      "tenants:\n" + tenant("a", "compute", ", start: 1ms") + tenant("b", "compute") + tenant("c", "compute"),
      through(server, "," + too_small.address()));
  EXPECT_EQ(outcome.exit_code, 3);
  EXPECT_EQ(workspace.summary().text("/tenants/a/status"), "finished");
  EXPECT_TRUE(
      contains(workspace.summary().text("/tenants/b/cause"), too_small.address() + " says: this run would hold"));
  EXPECT_EQ(workspace.summary().text("/tenants/c/status"), "finished");
}

TEST_F(RemoteRun, NamesAServerThatIsAbsent) {
  server.stop();
  const Outcome outcome = workspace.run_scenario("tenants:\n" + tenant("a", "compute"), through(server));
  EXPECT_EQ(outcome.exit_code, 3);
  EXPECT_TRUE(contains(outcome.err, "the server at " + server.address() + " cannot be reached: Connection refused"));
}

TEST_F(RemoteRun, KeepsItsResultsIfTheServerIsKilled) {
  EXPECT_TRUE(contains(run_until([&] { server.stop(SIGKILL); }).err, "closed the connection"));
}

TEST_F(RemoteRun, KeepsItsResultsIfTheServerFallsSilent) {
  std::vector<pid_t> workers;
  const Outcome outcome = run_until([&] {
    ::kill(server.process(), SIGSTOP);
    workers = server.workers();
    for (const pid_t worker : workers) ::kill(worker, SIGSTOP);
  });
  for (const pid_t worker : workers) ::kill(worker, SIGKILL);
  EXPECT_TRUE(contains(outcome.err, "has been silent for 10 s"));
}

}  // namespace
}  // namespace gpuvp::tests
