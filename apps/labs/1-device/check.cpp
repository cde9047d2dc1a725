#define SC_INCLUDE_DYNAMIC_PROCESSES  // for sc_spawn
#include <algorithm>

#include "apps/labs/1-device/starter/gcd_registers.h"
#include "apps/labs/lab_numbers.h"
#include "apps/labs/marker.h"
#include "models/plugin/device.h"
#include "models/tlm/contract.h"
#include "models/tlm/run_systemc.h"
#include "models/tlm/systemc_time.h"
#include "models/tlm/transaction.h"
#include "platform/plugins/load_plugin.h"

namespace gpuvp::apps {
namespace {

using models::systemc_now;
using std::chrono::nanoseconds;

/// The student's device, alone with an initiator.
class Bench {
 public:
  explicit Bench(std::uint64_t seed) : random{seed} {
    const models::Plugin plugin = platform::load_plugin("gcd.cpp");
    const auto type = std::ranges::find(plugin.device_types, "gcd", &models::DeviceType::name);
    require(type != plugin.device_types.end() && type->interrupts, "Keep the starter's GPUVP_PLUGIN as it is.");
    device_ = type->make("gcd");
    tester.socket.bind(*device_.socket);
    device_.interrupt->bind(line_);
  }

  /// Calls `script` in a SystemC thread.
  void play(void (*script)(Bench&)) {
    std::string advice = "A transaction never returned.";
    sc_core::sc_spawn([&] {
      try {
        script(*this);
        advice.clear();
      } catch (const GoalMissed& miss) {
        advice = miss.what();
      }
      sc_core::sc_pause();
    });
    models::run_systemc_for(100ms);
    require(advice.empty(), "{}", advice);
  }

  /// Returns when the transaction has ended. The initiator is `lead` ahead of the kernel's time.
  tlm::tlm_response_status send(tlm::tlm_command command, std::uint64_t address, std::uint64_t& data, unsigned size = 4,
                                Time lead = {}) {
    models::prepare(payload_, command, address, std::as_writable_bytes(std::span(&data, 1)).first(size));
    sc_core::sc_time delay = models::to_systemc(lead);
    tester.socket->b_transport(payload_, delay);
    sc_core::wait(delay);
    return payload_.get_response_status();
  }

  std::uint64_t read(gcd::Register address) { return access(tlm::TLM_READ_COMMAND, address, 0, {}); }
  void write(gcd::Register address, std::uint32_t value, Time lead = {}) {
    access(tlm::TLM_WRITE_COMMAND, address, value, lead);
  }

  std::uint64_t peek(gcd::Register address) {
    std::uint32_t value = 0;
    models::prepare(payload_, tlm::TLM_READ_COMMAND, address, std::as_writable_bytes(std::span(&value, 1)));
    require(tester.socket->transport_dbg(payload_) == sizeof value,
            "A debug read of 4 bytes did not return 4. Register a function with register_transport_dbg.");
    return value;
  }

  /// Returns how long the job takes.
  Time start(std::uint32_t first, std::uint32_t second, Time lead = {}) {
    write(gcd::a, first);
    write(gcd::b, second);
    write(gcd::start, 1, lead);
    return gcd::solve(first, second).subtractions * nanoseconds(gcd::step_nanoseconds);
  }

  static void pause(Time time) { sc_core::wait(models::to_systemc(time)); }
  bool interrupts() const {
    pause(1ns);
    return line_.read();
  }

  harness::Random random;
  models::ContractTester tester{"tester"};

 private:
  std::uint64_t access(tlm::tlm_command command, std::uint64_t address, std::uint64_t data, Time lead) {
    const tlm::tlm_response_status status = send(command, address, data, 4, lead);
    require(status == tlm::TLM_OK_RESPONSE, "A plain access at {:#x} got {}.", address, payload_.get_response_string());
    return data;
  }

  models::Device device_;
  sc_core::sc_signal<bool, sc_core::SC_MANY_WRITERS> line_{"line"};
  tlm::tlm_generic_payload payload_;
};

void try_registers(Bench& bench) {
  require(bench.read(gcd::identity) == gcd::identity_value, "`identity` does not read as identity_value.");
  require(systemc_now() == nanoseconds(gcd::access_nanoseconds), "An access took {}. Add its {} ns to `delay`.",
          to_text(systemc_now()), gcd::access_nanoseconds);
  const std::uint32_t first = bench.random.next();
  const std::uint32_t second = bench.random.next();
  bench.write(gcd::a, first);
  bench.write(gcd::b, second);
  bench.write(gcd::control, gcd::interrupt_enable);
  require(
      bench.read(gcd::a) == first && bench.read(gcd::b) == second && bench.read(gcd::control) == gcd::interrupt_enable,
      "`a`, `b` and `control` do not read as they were written. Keep each in a member of the module.");
}

void try_bad_accesses(Bench& bench) {
  std::uint64_t data = 0;
  for (const std::uint64_t address : {0x20U, 0x06U, 4 * bench.random.between(9, 1023)}) {
    require(bench.send(tlm::TLM_READ_COMMAND, address, data) == tlm::TLM_ADDRESS_ERROR_RESPONSE,
            "No register starts at {:#x}, so a read there should get TLM_ADDRESS_ERROR_RESPONSE.", address);
  }
  for (const unsigned size : {1, 2, 8}) {
    require(bench.send(tlm::TLM_WRITE_COMMAND, gcd::b, data, size) == tlm::TLM_BURST_ERROR_RESPONSE,
            "A write with a length of {} should get TLM_BURST_ERROR_RESPONSE.", size);
  }
  for (const std::uint64_t address : {gcd::identity, gcd::status, gcd::result, gcd::steps}) {
    require(bench.send(tlm::TLM_WRITE_COMMAND, address, data) == tlm::TLM_COMMAND_ERROR_RESPONSE,
            "The register at {:#x} is read only, so a write should get TLM_COMMAND_ERROR_RESPONSE.", address);
  }
}

void try_jobs(Bench& bench) {
  std::uint32_t subtractions = 0;
  for (int round = 0; round < 10; ++round) {
    const std::uint32_t factor = bench.random.between(1, 1000);
    const std::uint32_t first = factor * bench.random.between(1, 9999);
    const std::uint32_t second = round == 9 ? 0 : factor * bench.random.between(1, 9999);
    const gcd::Job job = gcd::solve(first, second);
    Bench::pause(bench.start(first, second) + 1us);
    require(bench.read(gcd::status) == gcd::done, "After a job `status` should be `done`, and no longer `busy`.");
    require(bench.read(gcd::result) == job.divisor, "For {} and {}, `result` should be {}.", first, second,
            job.divisor);
    require(bench.read(gcd::status) == 0, "Reading `result` should clear `done`.");
    subtractions += job.subtractions;
    require(bench.read(gcd::steps) == subtractions, "`steps` should add up the subtractions of all finished jobs.");
  }
  bench.start(7000, 7);
  Bench::pause(bench.start(9000, 3) + 1us);
  require(bench.read(gcd::result) == 7,
          "A job was disturbed by writes to `a`, `b` and `start` while it ran. It should "
          "keep the operands that it began with, and a busy device should ignore `start`.");
}

void try_timing(Bench& bench) {
  for (const Time lead : {0us, 20us}) {
    const Time begun = systemc_now() + lead;
    const Time duration = bench.start(bench.random.between(4000, 6000), 1, lead);
    require(systemc_now() < begun + 1us,
            "The write to `start` held the initiator until the job had ended. Notify an "
            "event with the job's time, and return at once.");
    Bench::pause(duration - 1us);
    const bool was_busy = bench.read(gcd::status) == gcd::busy;
    require(was_busy || lead == Time{},
            "The job ended early when the initiator was {} ahead of the kernel. The write "
            "happens at sc_time_stamp() + delay, so the job starts then.",
            to_text(lead));
    require(was_busy, "`status` was not `busy` shortly before the end of a job of {}.", to_text(duration));
    Bench::pause(2us);
    require(bench.read(gcd::status) == gcd::done, "A job of {} was not `done` by then.", to_text(duration));
    bench.read(gcd::result);
  }
}

void try_interrupt(Bench& bench) {
  Bench::pause(bench.start(1000, 1) + 1us);
  require(!bench.interrupts(), "The line rose though `interrupt_enable` was clear.");
  bench.write(gcd::control, gcd::interrupt_enable);
  require(bench.interrupts(),
          "The line is low though `done` and `interrupt_enable` are both set. Have a process drive "
          "it whenever either changes.");
  bench.read(gcd::result);
  require(!bench.interrupts(), "The line stayed high after `result` was read, so the handler would never get out.");
  const Time duration = bench.start(1000, 1);
  require(!bench.interrupts(), "The line rose before the job had ended.");
  Bench::pause(duration + 1us);
  require(bench.interrupts(), "The line is not high after the end of a job.");
  bench.write(gcd::control, 0);
  require(!bench.interrupts(), "The line stayed high after `interrupt_enable` was cleared.");
}

void try_debugger(Bench& bench) {
  Bench::pause(bench.start(1071, 462) + 1us);
  require(bench.peek(gcd::result) == 21, "A debug read of `result` should show what a read would.");
  require(bench.peek(gcd::status) == gcd::done && bench.read(gcd::status) == gcd::done,
          "A debug read of `result` cleared `done`. Looking at a device with a debugger must not change it.");
}

}  // namespace

void check_device(Marker& marker) {
  // SystemC elaborates once in a process, and every goal should meet a fresh device.
  const auto on_bench = [&](std::string title, const std::function<void(Bench&)>& trial) {
    marker.goal(std::move(title), [&] { marker.isolate([&] { trial(*new Bench(marker.seed())); }); });
  };
  const auto scripted = [&](std::string title, void (*script)(Bench&)) {
    on_bench(std::move(title), [script](Bench& bench) { bench.play(script); });
  };
  scripted("The registers keep what is written", try_registers);
  scripted("A bad access gets the right error", try_bad_accesses);
  scripted("A job finds the divisor", try_jobs);
  scripted("A job takes the right time", try_timing);
  scripted("The interrupt line follows the status", try_interrupt);
  scripted("A debugger can look without touching", try_debugger);
  on_bench("The device keeps the TLM-2.0 base protocol", [](Bench& bench) {
    const models::TargetProfile profile{.size = 4_KiB, .scratch = gcd::a, .registers = {gcd::status, gcd::result}};
    std::string advice;
    for (const models::Breach& breach : bench.tester.run(profile)) advice += breach.rule + ": " + breach.what + ".\n";
    require(advice.empty(), "{}", advice);
  });
}

}  // namespace gpuvp::apps
