#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "tests/gpu_bridge/contract/backend_fixture.h"
#include "tests/gpu_bridge/contract/kernels.h"

namespace gpuvp::tests {
namespace {

class WorkerProcess : public BackendContract {
 protected:
  static pid_t worker() { return descendants_of(::getpid()).at(0); }

  Launch endless_launch() {
    load(kernels::misbehaving);
    backend->map(buffer, {4});
    return launch_of("wait_for", buffer);
  }
};

TEST_P(WorkerProcess, EndsWithItsSession) {
  EXPECT_EQ(descendants_of(::getpid()).size(), 1);
  backend.reset();
  EXPECT_TRUE(descendants_of(::getpid()).empty());
}

TEST_P(WorkerProcess, TakesNoNoticeOfCtrlC) {
  EXPECT_NE(::getpgid(worker()), ::getpgid(0));
  ::kill(worker(), SIGINT);
  backend->map(buffer, {4});
  EXPECT_EQ(read(buffer, 1)[0], 0);
}

TEST_P(WorkerProcess, IfKilledInAKernelEveryLaterCallSaysHow) {
  const Launch launch = endless_launch();
  const std::jthread killer([victim = worker()] {
    std::this_thread::sleep_for(30ms);
    ::kill(victim, SIGTERM);
  });
  const std::string message = message_of<UnavailableError>([&] { backend->launch(launch); });
  EXPECT_TRUE(contains(message, "worker was killed by signal 15 (Terminated)"));
  EXPECT_EQ(message_of<UnavailableError>([&] { backend->unmap(buffer); }), message);
  EXPECT_TRUE(descendants_of(::getpid()).empty());
}

TEST_P(WorkerProcess, IfKilledBetweenCallsTheNextSaysHow) {
  ::kill(worker(), SIGKILL);
  siginfo_t ending{};
  ::waitid(P_PID, worker(), &ending, WEXITED | WNOWAIT);
  EXPECT_TRUE(contains(message_of<UnavailableError>([&] { backend->map(buffer, {4}); }), "killed by signal 9"));
}

TEST_P(WorkerProcess, DoesNotOutliveAParentThatIsKilledInAKernel) {
  backend.reset();
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);  // so that the orphan comes here
  const auto die_in_a_kernel = [this]() noexcept {
    backend = open();
    const Launch launch = endless_launch();
    const std::jthread killer([] {
      std::this_thread::sleep_for(50ms);
      ::raise(SIGKILL);
    });
    backend->launch(launch);
  };
  const pid_t parent = ::fork();
  if (parent == 0) die_in_a_kernel();
  ASSERT_EQ(::waitpid(parent, nullptr, 0), parent);
  int status = -1;
  EXPECT_GT(::wait(&status), 0);
  EXPECT_EQ(status, 0);
}

INSTANTIATE_TEST_SUITE_P(, WorkerProcess, testing::Values(Way::cpu_worker, Way::cuda), name_of);

TEST(Worker, ThatIsMissingOrDiesAtOnceIsNamed) {
  const auto opening = [](const char* program) {
    return message_of<UnavailableError>([&] { open_worker(program, "cpu", nullptr); });
  };
  EXPECT_TRUE(contains(opening("/nowhere/gpuvp-bridge"), "/nowhere/gpuvp-bridge: cannot start it: No such file"));
  EXPECT_EQ(opening("/bin/false"), "the cpu worker exited with code 1");
}

TEST(BackendChoice, ReadsTheOption) {
  EXPECT_EQ(parse_backend("auto").kind, BackendRequest::Kind::automatic);
  EXPECT_EQ(parse_backend("cpu").kind, BackendRequest::Kind::cpu);
  EXPECT_EQ(parse_backend("cuda").kind, BackendRequest::Kind::cuda);
  const auto refusal = [](const char* text) { return message_of<InputError>([&] { parse_backend(text); }); };
  EXPECT_TRUE(contains(refusal("cdua"), "cuda"));
  EXPECT_EQ(parse_backend("gpu1:7000,[::1]:80").servers, (std::vector<ServerAddress>{{"gpu1", 7000}, {"::1", 80}}));
  EXPECT_TRUE(contains(refusal("gpu1:7000,"), "has no port"));
  EXPECT_TRUE(contains(refusal("gpu1:70000"), "no number up to 65535"));
  EXPECT_TRUE(contains(refusal("http://gpu1:80"), "is no address"));
  EXPECT_EQ(parse_backend("replay:run.bin").recording, "run.bin");
}

TEST(BackendChoice, WithNoCardAutoSaysWhyItTookCpuAndCudaFails) {
  const pid_t child = ::fork();  // keeps the change of environment from other tests
  if (child == 0) {
    ::setenv("CUDA_VISIBLE_DEVICES", "", 1);
    const BackendChoice choice = resolve_backend({});
    EXPECT_EQ(choice.name(), "cpu");
    EXPECT_TRUE(contains(choice.why_no_gpu, "driver"));
    EXPECT_EQ(choice.description(), "cpu (no GPU: " + choice.why_no_gpu + ")");
    EXPECT_TRUE(
        contains(message_of<UnavailableError>([] { resolve_backend(parse_backend("cuda")); }), choice.why_no_gpu));
    std::_Exit(HasFailure() ? 1 : 0);
  }
  int status = -1;
  ::waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(BackendChoice, LeavesTheCallerFitToFork) {
  resolve_backend({});
  EXPECT_TRUE(contains(read_file("/proc/self/status", 1_MiB), "\nThreads:\t1\n"));
  EXPECT_FALSE(contains(read_file("/proc/self/maps", 1_MiB), "libcuda"));
  EXPECT_TRUE(descendants_of(::getpid()).empty());
}

}  // namespace
}  // namespace gpuvp::tests
