// The harness: a whole SystemC platform, of a processor, a memory and a timer.
#include <tlm_utils/simple_target_socket.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <deque>

#include "bus_port.h"
#include "workload.h"

namespace {

using sc_core::SC_NS;
using sc_core::sc_time;

/// Now and then it moves its contents, as a memory does that switches banks. Pointers into it then go stale.
class Memory : public sc_core::sc_module {
 public:
  tlm_utils::simple_target_socket<Memory> socket{"socket"};
  long transactions = 0;

  explicit Memory(const sc_core::sc_module_name& name) : sc_module(name) {
    socket.register_b_transport(this, &Memory::transport);
    socket.register_get_direct_mem_ptr(this, &Memory::grant);
    SC_THREAD(switch_banks);
  }

 private:
  SC_HAS_PROCESS(Memory);

  void transport(tlm::tlm_generic_payload& payload, sc_time& delay) {
    ++transactions;
    unsigned char* word = &bank_.at(payload.get_address());
    if (payload.is_read()) std::memcpy(payload.get_data_ptr(), word, 4);
    if (payload.is_write()) std::memcpy(word, payload.get_data_ptr(), 4);
    delay += latency_;
    payload.set_dmi_allowed(true);
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
  }

  bool grant(tlm::tlm_generic_payload& /*payload*/, tlm::tlm_dmi& dmi) {
    ++transactions;
    dmi.set_dmi_ptr(bank_.data());
    dmi.set_start_address(0);
    dmi.set_end_address(bank_.size() - 1);
    dmi.set_read_latency(latency_);
    dmi.set_write_latency(latency_);
    dmi.allow_read_write();
    return true;
  }

  void switch_banks() {
    for (;;) {
      wait(500, sc_core::SC_US);
      socket->invalidate_direct_mem_ptr(0, bank_.size() - 1);
      spare_ = bank_;
      bank_.swap(spare_);
      std::fill(spare_.begin(), spare_.end(), 0xff);
    }
  }

  const sc_time latency_{workload::memory_nanoseconds, SC_NS};
  std::vector<unsigned char> bank_ = std::vector<unsigned char>(std::size_t{4} * workload::words), spare_;
};

class Platform : public sc_core::sc_module {
 public:
  Platform(const sc_core::sc_module_name& name, std::uint64_t seed) : sc_module(name), seed_(seed) {
    port_.socket.bind(memory_.socket);
    SC_THREAD(run_processor);
    SC_THREAD(run_timer);
  }

  void report() const {
    harness::print_answer(answer_, seed_, [&] { return workload::right_answer(seed_); });
    std::printf("simulated ns: %.0f\n", now());
    std::printf("worst tick error ns: %.0f\n", worst_error_);
    std::printf("kernel cycles: %llu\n", static_cast<unsigned long long>(sc_core::sc_delta_count()));
    std::printf("transactions: %ld\n", memory_.transactions);
  }

 private:
  SC_HAS_PROCESS(Platform);

  static double now() { return sc_core::sc_time_stamp() / sc_time(1, SC_NS); }

  /// The processor looks for the timer's ticks after each round.
  void run_processor() {
    const auto take_ticks = [&](int rounds_done) {
      for (; !ticks_.empty(); ticks_.pop_front()) {
        const auto noticed = static_cast<double>(workload::nanoseconds_after(rounds_done));
        worst_error_ = std::max(worst_error_, std::abs(noticed - ticks_.front()));
      }
    };
    answer_ = workload::run(port_, seed_, take_ticks);
    port_.catch_up();
    take_ticks(workload::rounds);
    sc_core::sc_pause();
  }

  void run_timer() {
    for (harness::Random random{seed_};;) {
      wait(random.between(5'000, 15'000), SC_NS);
      ticks_.push_back(now());
    }
  }

  BusPort port_{"port"};
  Memory memory_{"memory"};
  const std::uint64_t seed_;
  std::deque<double> ticks_;
  std::uint64_t answer_ = 0;
  double worst_error_ = 0;
};

}  // namespace

int sc_main(int argc, char** argv) {
  Platform platform("platform", harness::seed_from(argc, argv, 1));
  const auto start = std::chrono::steady_clock::now();
  sc_core::sc_start(1, sc_core::SC_SEC);
  const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start;
  platform.report();
  std::printf("host ms: %.1f\n", taken.count());
  return 0;
}
