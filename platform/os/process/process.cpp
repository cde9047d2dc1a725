#include "platform/os/process/process.h"

#include <fmt/core.h>

#include <algorithm>

#include "platform/os/process/diagnosis.h"
#include "platform/os/process/identity.h"
#include "platform/os/process/loader.h"
#include "platform/os/process/special_files.h"

namespace gpuvp::platform {

Process::Process(OperatingSystem& os, CoreUsage& usage, ProcessSetup setup)
    : os_(os),
      usage_(usage),
      setup_(std::move(setup)),
      random_(setup_.seed, name()),
      memory_(os.memory()),
      files_(setup_.files, [this](std::string_view text) { notice(text); }),
      gpus_(*this, setup_.gpus) {
  for (const std::shared_ptr<OpenFile>& stream : setup_.standard_streams) descriptors_.add(stream);
  add_special_files(*this);
  start_thread(load_program(program(), setup_.arguments, setup_.environment, random_, memory_), setup_.cores,
               setup_.priority);
}

Thread* Process::find_thread(int id) const {
  const auto thread = std::ranges::find(threads_, id, &Thread::id);
  return thread == threads_.end() ? nullptr : thread->get();
}

Thread& Process::start_thread(const models::Registers& registers, CoreMask affinity, const TaskPriority& priority) {
  threads_.push_back(std::make_shared<Thread>(*this, identity::process + threads_started_++, registers, affinity));
  os_.scheduler().start(threads_.back(), priority);
  on_threads_change();
  return *threads_.back();
}

void Process::exit_thread(Thread& thread, int exit_code) {
  if (threads_.size() == 1) return exit(exit_code);
  if (thread.cleared_at_exit % sizeof(std::uint32_t) == 0 &&
      memory_.usable(thread.cleared_at_exit, 1, models::Access::write)) {
    memory_.put(thread.cleared_at_exit, std::uint32_t{0});
    futexes_.wake(thread.cleared_at_exit, 1);
  }
  thread.end();
  std::erase_if(threads_, [&](const std::shared_ptr<Thread>& other) { return other.get() == &thread; });
  on_threads_change();
  check_for_deadlock();
}

void Process::notice(std::string_view text) const {
  os_.events().notice(fmt::format("tenant \"{}\" {}", name(), text));
}

void Process::record(Incident::Kind kind, std::string_view text) {
  if (!incident_ || incident_->kind < kind) incident_ = {kind, std::string(text)};
}

void Process::exit(int code) { finish(code & 0xff, std::nullopt); }

void Process::kill(Thread& culprit, int signal, std::string_view cause) {
  // A program that aborts after a kernel's fault has that fault as its cause.
  if (!incident_) record(Incident::Kind::program_error, cause);
  finish(std::nullopt, signal, &culprit);
}

void Process::abandon() { finish(std::nullopt, std::nullopt); }

void Process::check_for_deadlock() {
  const auto sleeps_for_ever = [](const std::shared_ptr<Thread>& thread) {
    return thread->sleeping() && thread->sleeping()->deadline == never && thread->sleeping()->device.empty();
  };
  if (signals_.alarm().due == never && std::ranges::all_of(threads_, sleeps_for_ever)) end_in_deadlock();
}

void Process::end_in_deadlock() {
  record(Incident::Kind::beyond_the_platform, describe_deadlock(*this));
  abandon();
}

void Process::finish(std::optional<int> exit_code, std::optional<int> signal, Thread* culprit) {
  if (std::exchange(ended_, true)) return;
  const ProcessEnd ending{exit_code, signal, incident_};
  for (ProcessObserver* observer : observers_) observer->process_ending(ending, culprit);
  for (const std::shared_ptr<Thread>& thread : std::exchange(threads_, {})) thread->end();
  signals_.set_alarm({});
  gpus_.close_all();
  descriptors_.close_all();
  memory_.release();
  setup_.on_end(ending);
}

}  // namespace gpuvp::platform
