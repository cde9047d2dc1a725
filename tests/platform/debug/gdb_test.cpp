#include <arpa/inet.h>
#include <fmt/core.h>
#include <gtest/gtest.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <numeric>

#include "base/random.h"
#include "tests/platform/debug/debugged_run.h"
#include "tests/platform/debug/debuggee.h"
#include "tests/support/errors.h"

namespace gpuvp::tests {
namespace {

using Words = std::vector<std::string>;

/// Whether the parts are in the text, in this order.
testing::AssertionResult shows(std::string_view text, std::initializer_list<std::string_view> parts) {
  std::size_t at = 0;
  for (const std::string_view part : parts) {
    at = text.find(part, at);
    if (at == std::string_view::npos)
      return testing::AssertionFailure() << "no \"" << part << "\" in turn in:\n" << text;
    at += part.size();
  }
  return testing::AssertionSuccess();
}

class Gdb : public testing::Test {
  void SetUp() override {
    if (Workspace().execute({"sh", "-c", "command -v gdb-multiarch"}).exit_code != 0)
      GTEST_SKIP() << "gdb-multiarch is not installed";
  }
};

TEST_F(Gdb, BreaksFinishesAndSeesTheExitCode) {
  DebuggedRun run("sequence");
  EXPECT_TRUE(shows(
      run.gdb({"break visit if round == 5", "continue", "print counter", "backtrace", "break add", "continue", "finish",
               "hbreak scale", "continue", "print $d0.f", "print $v0.d.f[0]", "finish", "monitor time", "continue"}),
      {"visit (round=", "5) at debuggee.cpp", "$1 = 10", " in sequence ()", "Value returned is $2 = 121", "$3 = 1.5",
       "$4 = 1.5", "Value returned is $5 = 6", "exited with code 03", " ns ("}));
  const Outcome outcome = run.finish();
  EXPECT_EQ(outcome.exit_code, 3);
  EXPECT_EQ(outcome.out, "121 6 1042\n");
}

TEST_F(Gdb, ChangesMemoryAndRegistersAndCallsFunctions) {
  DebuggedRun run("sequence");
  EXPECT_TRUE(shows(run.gdb({"break visit", "continue", "delete", "set var limit = 3", "print fibonacci(10)",
                             "print scale(0.25, 3)", "break add", "continue", "set $x1 = 200", "break scale",
                             "continue", "set $d0.f = 2.5", "print *(long*)8", "detach"}),
                    {"$1 = 55", "$2 = 0.75", "Cannot access memory at address 0x8"}));
  EXPECT_EQ(run.finish().out, "203 10 1042\n");
}

TEST_F(Gdb, StepsOverASystemCallAndAnExclusiveLoop) {
  DebuggedRun run("sequence");
  EXPECT_TRUE(shows(run.gdb({"break *&at_system_call", "continue", "stepi", "print $x0", "stepi",
                             "print $pc == &at_exclusive", "stepi", "stepi", "print $pc == &past_exclusive"}),
                    {"$1 = 1000", "$2 = true", "$3 = true"}));
  EXPECT_EQ(run.finish().out, "121 6 1042\n");
}

TEST_F(Gdb, WatchesWritesReadsAndBoth) {
  DebuggedRun run("sequence");
  EXPECT_TRUE(shows(run.gdb({"watch counter", "continue", "continue", "delete", "rwatch limit", "continue", "delete",
                             "awatch counter", "continue", "continue"}),
                    {"Old value = 0\nNew value = 1", "visit (round=", "Old value = 1\nNew value = 3", "Value = 7",
                     "Value = 3", "Old value = 3\nNew value = 6"}));
  EXPECT_EQ(run.finish().out, "121 6 1042\n");
}

TEST_F(Gdb, TwoThreadsReachOneBreakpointTogether) {
  DebuggedRun run("together");
  const std::string text =
      run.gdb({"break meet", "continue", "print add(own_number, 0)", "continue", "print add(own_number, 0)",
               "ignore 1 10", "continue", "info threads", "thread 1", "print own_number", "print add(1, 2)",
               "ignore 1 100", "continue", "info breakpoints"});
  EXPECT_TRUE(contains(text, "\"left\" hit Breakpoint 1, meet (number=11)"));
  EXPECT_TRUE(contains(text, "\"right\" hit Breakpoint 1, meet (number=22)"));
  EXPECT_EQ(occurrences(text, " = 11\n"), 1);
  EXPECT_EQ(occurrences(text, " = 22\n"), 1);
  EXPECT_TRUE(shows(text, {"Thread 1 \"main\"", "$3 = 0", "exited normally", "already hit 40 times",
                           "the thread is in a system call"}));
  EXPECT_EQ(run.finish().out, "660\n");
}

// With short quanta, the other threads come by while GDB has lifted a trap to get one thread past it.
TEST_F(Gdb, NoThreadSlipsPastATrap) {
  for (const char* quantum : {"cpu.quantum=13ns", "cpu.quantum=4us"}) {
    DebuggedRun run("race", {"--set", quantum});
    EXPECT_TRUE(shows(run.gdb({"break meet", "ignore 1 999", "break usleep", "ignore 2 999", "watch shared_total",
                               "ignore 3 999", "continue", "info breakpoints"}),
                      {"exited normally", "already hit 45 times", "already hit 12 times", "already hit 42 times"}));
  }
}

TEST_F(Gdb, ASessionChangesNoResult) {
  const Words session{"break meet",
                      "continue",
                      "next",
                      "next",
                      "stepi 40",
                      "continue",
                      "finish",
                      "thread 3",
                      "step",
                      "step",
                      "thread apply all backtrace",
                      "watch counter",
                      "continue 20",
                      "delete",
                      "break fibonacci if index == 7",
                      "continue 3",
                      "delete",
                      "break usleep",
                      "continue",
                      "finish",
                      "delete",
                      "continue"};
  for (const char* setting : {"cpu.cores=4", "cpu.cores=2", "cpu.quantum=37ns", "cpu.dmi=false", "cpu.caches=true"}) {
    const Workspace plain;
    const Outcome expected = plain.run_program(debuggee, {"race"}, {"--set", setting});
    DebuggedRun run("race", {"--set", setting});
    EXPECT_TRUE(shows(run.gdb(session), {"hit Breakpoint 1", "New value", "hit Breakpoint 3", "exited normally"}));
    EXPECT_EQ(run.finish().out, expected.out) << setting;
    for (const char* file : {"gpuvp-results/summary.json", "gpuvp-results/timeline.json"})
      EXPECT_EQ(run.workspace().read(file), plain.read(file)) << setting;
  }
}

TEST_F(Gdb, StopsAtACrashAndAnAbort) {
  DebuggedRun crash("crash");
  EXPECT_TRUE(shows(crash.gdb({"continue", "backtrace", "print add(2, 3)", "continue"}),
                    {"received signal SIGSEGV", line_of("inlined call"), line_of("outer call"), "$1 = 5",
                     "terminated with signal SIGSEGV", "through a null pointer"}));
  EXPECT_EQ(crash.finish().exit_code, 128 + SIGSEGV);

  DebuggedRun aborted("failed_assertion");
  EXPECT_TRUE(shows(aborted.gdb({"continue", "backtrace", "continue"}),
                    {"received signal SIGABRT", line_of("assertion"), "terminated with signal SIGABRT"}));
  EXPECT_EQ(aborted.finish().exit_code, 128 + SIGABRT);
}

TEST_F(Gdb, StopsAtADeadlock) {
  DebuggedRun run("deadlock");
  EXPECT_TRUE(
      shows(run.gdb({"continue", "info threads", "thread 3", "backtrace"}),
            {"received signal SIGSTOP", "(waits for thread 2 to end)", "waits on \"second_lock\", which thread 3 holds",
             "waits on \"first_lock\", which thread 2 holds", line_of("second lock"), "deadlock"}));
  EXPECT_EQ(run.finish().exit_code, 125);
}

TEST_F(Gdb, CtrlCStopsAndASignalIsPassed) {
  DebuggedRun run("endless");
  const pid_t gdb = run.start_gdb({"continue", "signal SIGUSR1"});
  ASSERT_TRUE(run.workspace().await("started"));
  ::kill(gdb, SIGINT);
  EXPECT_TRUE(shows(run.wait_for_gdb(gdb), {"received signal SIGINT", "exited normally"}));
  EXPECT_EQ(run.finish().exit_code, 0);
}

TEST_F(Gdb, OneThatVanishesLeavesTheProgramForAnother) {
  DebuggedRun run("endless");
  const pid_t gdb = run.start_gdb({"break exit", "watch limit", "continue"});
  ASSERT_TRUE(run.workspace().await("started"));
  ::kill(gdb, SIGKILL);
  run.wait_for_gdb(gdb);
  EXPECT_TRUE(shows(run.gdb({"tbreak endless", "print goes_on", "kill"}), {"$1 = true", "killed"}));
  const Outcome outcome = run.finish();
  EXPECT_EQ(outcome.exit_code, 128 + SIGKILL);
  EXPECT_TRUE(contains(outcome.err, "killed from GDB"));
}

TEST_F(Gdb, SeesTheChosenTenantAndNotTheRunsAlone) {
  const std::string scenario = fmt::format(
      "cpu: {{cores: 1}}\ntenants: {{a: {{program: \"{0}\", args: [race]}}, b: {{program: \"{0}\", args: "
      "[together]}}}}",
      source_path(debuggee).string());
  DebuggedRun run("scenario.yaml", {"--gdb-tenant", "b"}, scenario);
  EXPECT_TRUE(shows(run.gdb({"break meet", "ignore 1 999", "continue", "info breakpoints"}), {"hit 40 times"}));
  EXPECT_EQ(occurrences(run.finish().err, "waits for GDB"), 1);
  const Workspace plain;
  plain.run_scenario(scenario);
  EXPECT_EQ(run.workspace().read("gpuvp-results/summary.json"), plain.read("gpuvp-results/summary.json"));
}

TEST_F(Gdb, ReachesGpuMemoryAndRegisters) {
  if (!has_cuda_toolkit()) GTEST_SKIP() << "there is no CUDA Toolkit";
  const std::string doorbell = "*(long*)0x10000000010";
  const Words looking{"break kernel_done",
                      "continue",
                      "print *numbers@8",
                      "print numbers[1 << 28]",
                      "set $rung = " + doorbell,
                      "watch " + doorbell,
                      "continue",
                      "print $rung < " + doorbell,
                      "delete",
                      "stepi 30",
                      "continue"};
  DebuggedRun run(source_path(gpu_debuggee), {}, "");
  EXPECT_TRUE(shows(run.gdb(looking), {"$1 = {0, 1, 4, 9, 16, 25, 36, 49}", "New value", "$2 = true", "exited normally",
                                       "Cannot access memory"}));
  run.finish();
  const Workspace plain;
  plain.run_program(gpu_debuggee);
  EXPECT_EQ(run.workspace().read("gpuvp-results/summary.json"), plain.read("gpuvp-results/summary.json"));

  DebuggedRun changed(source_path(gpu_debuggee), {}, "");
  changed.gdb({"break kernel_done", "continue", "set var numbers[2] = -5"});
  EXPECT_EQ(changed.finish().out, "-5 49\n");
}

/// Speaks to the server without GDB.
class RawClient {
 public:
  explicit RawClient(std::uint16_t port) {
    const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    EXPECT_EQ(::connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
  }

  void send(std::string_view bytes) const { write_all(socket_.get(), bytes); }

  std::string ask(const std::string& packet) const {
    send(fmt::format("${}#{:02x}", packet, std::accumulate(packet.begin(), packet.end(), 0U) % 256));
    receive_until('$');
    return receive_until('#');
  }

 private:
  std::string receive_until(char end) const {
    std::string text;
    for (char byte = 0; ::read(socket_.get(), &byte, 1) == 1 && byte != end;) text += byte;
    return text;
  }

  FileDescriptor socket_{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
};

TEST(GdbServer, MalformedPacketsDoNoHarm) {
  DebuggedRun run("sequence");
  // What sends no packet is not taken for a GDB that has come and gone.
  RawClient(run.port()).send("GET / HTTP/1.0\r\n\r\n$g#00");
  {
    const RawClient client(run.port());
    client.send("$k#00\x03$#$m0,4$" + std::string(100'000, 'a') + "#00");
    for (const char* packet : {"m",
                               "m0,4",
                               "mzz,4",
                               "m400000",
                               "mffffffffffffffff,ff",
                               "m1ffffffffffffffff,1",
                               "M400000,4:0",
                               "M400000,ffffffffffff:00",
                               "X400000,1:}",
                               "p999",
                               "P0=1",
                               "P999=00",
                               "G00",
                               "Z0",
                               "Z0,400001,4",
                               "Hg77",
                               "T77",
                               "vCont;",
                               "vCont;x",
                               "vCont;r1",
                               "Czz",
                               "qRcmd,7",
                               "qGetTLSAddr:9,0,0",
                               "qXfer:threads:read::"}) {
      EXPECT_EQ(client.ask(packet), "E01") << packet;
    }
    EXPECT_EQ(client.ask("Z9,400000,4"), "");
    EXPECT_EQ(client.ask("qXfer:features:read:target.xml:ffffffff,ffffffff"), "l");
    EXPECT_TRUE(client.ask("m400000,ffffffffffffffff").starts_with("7f454c46"));

    RandomStream random(1, "packets");
    const auto pick = [&](std::string_view letters) { return letters[random.next() % letters.size()]; };
    for (int round = 0; round < 2000; ++round) {
      std::string packet(1, pick("?qHTgGpPmMXZzv"));
      while (random.next() % 12 != 0) packet += pick("0048ff,,:;=-}\xff");
      client.ask(packet);
    }
    EXPECT_EQ(client.ask("?"), "T05thread:1;");
    client.send("$vCont;");
  }
  EXPECT_EQ(run.finish().out, "121 6 1042\n");
}

TEST(GdbServer, ARunThatWaitsCanBeStopped) {
  DebuggedRun run("endless");
  ::kill(run.process(), SIGINT);
  EXPECT_EQ(run.finish().exit_code, 128 + SIGINT);
  EXPECT_EQ(run.workspace().summary().text("/tenants/main/status"), "stopped");
}

TEST(GdbServer, BadOptionsAreExplained) {
  const DebuggedRun other("sequence");
  const Workspace workspace;
  const auto complaint = [&](const Words& options) {
    const Outcome outcome =
        workspace.run_scenario(fmt::format("tenants: {{solver: {{program: $SOURCE/{}}}}}", debuggee), options);
    EXPECT_EQ(outcome.exit_code, 2);
    return outcome.err;
  };
  EXPECT_TRUE(contains(complaint({"--gdb", std::to_string(other.port())}), "cannot listen on port"));
  EXPECT_TRUE(contains(complaint({"--gdb", "70000"}), "--gdb: \"70000\" is no port"));
  EXPECT_TRUE(contains(complaint({"--gdb", "0", "--gdb-tenant", "solvr"}), "Did you mean \"solver\"?"));
  EXPECT_TRUE(contains(complaint({"--gdb-tenant", "solver"}), "Add --gdb PORT"));
  EXPECT_TRUE(contains(complaint({"--emit", "vcd,profil"}), "Did you mean \"profile\"?"));
}

}  // namespace
}  // namespace gpuvp::tests
