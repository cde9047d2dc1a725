#include "platform/os/scheduler.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>

#include "base/random.h"

namespace gpuvp::tests {
namespace {

using namespace platform;

/// The test plays the cores, so a task is never really run.
struct InertTask : Task {
  using Task::Task;
  void run(models::Cpu& /*cpu*/, Time /*slice_end*/) override {}
};

struct ManualClock : Clock {
  Time now() const override { return time; }
  Timer call_at(Time /*time*/, std::function<void()> /*action*/) override { return {}; }
  void cancel(Timer /*timer*/) override {}

  Time time{};
};

/// Each task has a tenant of its own, and so its own account.
struct Machine {
  explicit Machine(unsigned cores) : scheduler(cores, clock, events, [](unsigned) {}), running(cores) {}

  Task& start(CoreMask affinity) {
    CoreUsage& usage = usages.emplace_back(CoreUsage{std::to_string(usages.size())});
    scheduler.start(tasks.emplace_back(std::make_shared<InertTask>(usage.tenant, usage, affinity)));
    return *tasks.back();
  }

  void pass(Time time) {
    for (const Time end = clock.time + time; clock.time < end; clock.time += 50us) {
      for (unsigned core = 0; core < running.size(); ++core) running[core] = scheduler.next_turn(core).task;
    }
  }

  ManualClock clock;
  EventSink events;
  Scheduler scheduler;
  std::deque<CoreUsage> usages;
  std::vector<std::shared_ptr<Task>> tasks, running;
};

TEST(Scheduler, BusyTasksGetEqualShares) {
  Machine machine(2);
  for (int task = 0; task < 5; ++task) machine.start(0b11);
  machine.pass(500ms);
  machine.scheduler.finish();
  for (const CoreUsage& usage : machine.usages) {
    EXPECT_NEAR(to_seconds(usage.running), 0.2, to_seconds(2 * Scheduler::time_slice));
    EXPECT_EQ(usage.running + usage.waiting, 500ms);
  }
}

TEST(Scheduler, ATaskThatWakesPreemptsOneThatHasRunLong) {
  Machine machine(1);
  Task& sleeper = machine.start(1);
  machine.start(1);
  machine.scheduler.block(sleeper);
  machine.pass(10ms);
  machine.scheduler.wake(sleeper);
  machine.pass(100us);
  EXPECT_EQ(machine.running[0].get(), &sleeper);
}

TEST(Scheduler, ASpinnerTakesItsShareUnlessItYields) {
  for (const bool yielding : {false, true}) {
    Machine machine(1);
    machine.scheduler.spin(machine.start(1), yielding);
    machine.start(1);
    machine.pass(60ms);
    machine.scheduler.finish();
    EXPECT_NEAR(to_seconds(machine.usages[0].polling), yielding ? 0 : 0.03, 0.003);
  }
}

void make_a_random_call(Scheduler& scheduler, Task& task, RandomStream& random) {
  const std::uint64_t choice = random.below(12);
  if (choice == 0) scheduler.block(task);
  if (choice == 1) scheduler.spin(task, random.below(2) == 0);
  if (choice == 2) scheduler.yield(task);
  if (choice == 3) scheduler.work(task, 1ms);
}

class RandomScheduling : public testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(Seeds, RandomScheduling, testing::Range(0, 4));

TEST_P(RandomScheduling, KeepsAffinityAndItsAccounts) {
  constexpr unsigned cores = 3;
  RandomStream random(GetParam(), "scheduler");
  Machine machine(cores);
  const auto some_cores = [&] { return 1 + random.below((1 << cores) - 1); };
  for (int round = 0; round < 3000; ++round) {
    Task& any = machine.tasks.empty() || random.below(50) == 0 ? machine.start(some_cores())
                                                               : *machine.tasks[random.below(machine.tasks.size())];
    if (random.below(2) == 0) machine.scheduler.wake(any);
    if (random.below(20) == 0) machine.scheduler.set_affinity(any, some_cores());
    if (random.below(30) == 0) machine.scheduler.end(any);
    machine.pass(100us);

    for (unsigned core = 0; core < cores; ++core) {
      const std::shared_ptr<Task>& task = machine.running[core];
      if (!task) continue;
      ASSERT_TRUE((task->affinity() >> core & 1) != 0 && !task->ended());
      ASSERT_EQ(std::ranges::count(machine.running, task), 1);
      make_a_random_call(machine.scheduler, *task, random);
    }
  }
  machine.scheduler.finish();
  Time all_running{};
  for (const CoreUsage& usage : machine.usages) {
    Time behind{};
    for (const auto& [tenant, time] : usage.waiting_behind) behind += time;
    EXPECT_EQ(behind, usage.waiting);
    EXPECT_LE(usage.running + usage.waiting, machine.clock.time);
    all_running += usage.running;
  }
  EXPECT_LE(all_running, cores * machine.clock.time);
}

}  // namespace
}  // namespace gpuvp::tests
