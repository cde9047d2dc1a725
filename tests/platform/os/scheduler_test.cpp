#include "platform/os/scheduler.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>

#include "base/random.h"

namespace gpuvp::tests {
namespace {

using namespace platform;
using Class = TaskPriority::Class;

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
  explicit Machine(unsigned cores, SchedulerOptions options = {})
      : Machine(std::vector(cores, Frequency{1e9}), std::move(options)) {}
  Machine(const std::vector<Frequency>& clocks, SchedulerOptions options)
      : scheduler(clocks, std::move(options), clock, events, [](unsigned) {}), running(clocks.size()) {}

  Task& start(CoreMask affinity, const TaskPriority& priority = {}) {
    CoreUsage& usage = usages.emplace_back(CoreUsage{std::to_string(usages.size())});
    scheduler.start(tasks.emplace_back(std::make_shared<InertTask>(usage.tenant, usage, affinity)), priority);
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
    EXPECT_NEAR(to_seconds(usage.running), 0.2, to_seconds(2 * SchedulerOptions{}.time_slice));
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

TEST(Scheduler, ANewcomerIsNotOwedTheTimeThatASpinnerHadAlone) {
  Machine machine(1);
  machine.scheduler.spin(machine.start(1), false);
  machine.pass(1ms);
  machine.clock.time = 1s;  // a core that only polls asks for no turns
  machine.start(1);
  machine.pass(60ms);
  machine.scheduler.finish();
  EXPECT_NEAR(to_seconds(machine.usages[1].running), 0.03, 0.004);
}

TEST(Scheduler, UnderRoundRobinATaskThatWakesGoesToTheBack) {
  Machine machine(1, {.policy = "round-robin", .time_slice = 1ms});
  Task& sleeper = machine.start(1, {.nice = -20});
  machine.start(1);
  machine.start(1);
  machine.scheduler.block(sleeper);
  machine.pass(10'500us);
  machine.scheduler.wake(sleeper);
  machine.pass(1400us);
  EXPECT_NE(machine.running[0].get(), &sleeper);
  machine.pass(300us);
  EXPECT_EQ(machine.running[0].get(), &sleeper);
}

TEST(Scheduler, AFifoTaskKeepsItsPlaceUntilItYields) {
  for (const char* policy : {"fair", "priority"}) {
    Machine machine(1, {.policy = policy});
    Task& first = machine.start(1, {.scheduling_class = Class::fifo, .real_time = 1});
    const Task& second = machine.start(1, first.priority());
    machine.pass(10ms);
    Task& urgent = machine.start(1, {.scheduling_class = Class::fifo, .real_time = 2});
    machine.pass(100us);
    EXPECT_EQ(machine.running[0].get(), &urgent);
    machine.scheduler.end(urgent);
    machine.pass(100us);
    EXPECT_EQ(machine.running[0].get(), &first);
    machine.scheduler.yield(first);
    machine.pass(100us);
    EXPECT_EQ(machine.running[0].get(), &second);
  }
}

TEST(Scheduler, EachSwitchCostsItsTime) {
  Machine machine(1, {.time_slice = 1ms, .switch_cost = 200us});
  machine.start(1);
  machine.start(1);
  int working = 0;
  for (int step = 0; step < 200; ++step) {
    machine.pass(50us);
    working += machine.running[0] ? 1 : 0;
  }
  EXPECT_EQ(machine.scheduler.account(0).switches, 10U);
  EXPECT_NEAR(working, 160, 1);
}

TaskPriority some_priority(RandomStream& random) {
  const int real_time = random.below(8) == 0 ? 1 : 0;
  return {static_cast<int>(random.below(2)), real_time > 0 ? Class::fifo : Class::normal, real_time,
          static_cast<int>(random.below(3))};
}

void make_a_random_call(Scheduler& scheduler, Task& task, RandomStream& random) {
  const std::uint64_t choice = random.below(12);
  if (choice == 0) scheduler.block(task);
  if (choice == 1) scheduler.spin(task, random.below(2) == 0);
  if (choice == 2) scheduler.yield(task);
  if (choice == 3) scheduler.work(task, 1ms);
}

class RandomScheduling : public testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(Seeds, RandomScheduling, testing::Range(0, 6));

TEST_P(RandomScheduling, UnderPriorityNoTaskWaitsBehindALowerOne) {
  RandomStream random(GetParam(), "priorities");
  Machine machine(3, {.policy = "priority", .switch_cost = {}});
  for (int task = 0; task < 8; ++task) machine.start(1 + random.below(7), some_priority(random));
  for (int round = 0; round < 300; ++round) {
    machine.scheduler.set_priority(*machine.tasks[random.below(8)], some_priority(random));
    machine.pass(300us);
    for (const std::shared_ptr<Task>& waiting : machine.tasks) {
      if (std::ranges::count(machine.running, waiting) > 0) continue;
      for (unsigned core = 0; core < 3; ++core) {
        if ((waiting->affinity() >> core & 1) == 0) continue;
        ASSERT_GE(priority_standing(machine.running[core]->priority()).level,
                  priority_standing(waiting->priority()).level);
      }
    }
  }
}

TEST_P(RandomScheduling, KeepsAffinityAndItsAccounts) {
  constexpr unsigned cores = 3;
  RandomStream random(GetParam(), "scheduler");
  Machine machine(cores, {.policy = std::string(scheduling_policy_names()[GetParam() % 3])});
  const auto some_cores = [&] { return 1 + random.below((1 << cores) - 1); };
  for (int round = 0; round < 3000; ++round) {
    Task& any = machine.tasks.empty() || random.below(50) == 0 ? machine.start(some_cores())
                                                               : *machine.tasks[random.below(machine.tasks.size())];
    if (random.below(2) == 0) machine.scheduler.wake(any);
    if (random.below(20) == 0) machine.scheduler.set_affinity(any, some_cores());
    if (random.below(10) == 0) machine.scheduler.set_priority(any, some_priority(random));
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
