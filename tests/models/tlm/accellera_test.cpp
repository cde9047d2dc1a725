// The example initiators of the TLM-2.0 standard, unchanged, against the bus and the memory.
#include <gtest/gtest.h>

#if __has_include(<traffic_generator.cpp>)

#include <tlm_utils/peq_with_get.h>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/tlm_quantumkeeper.h>

#include <array>
#include <cstring>

#include "models/bus/bus.h"
#include "models/memory/memory.h"
#include "models/tlm/width_adapter.h"

// As one file they compile in a fraction of the time. These two names, which each defines, then have to differ.
// clang-format off
#define REPORT_DEFINE_GLOBALS
#include <report.cpp>
#define JOIN_EXPANDED(name, number) name##number
#define JOIN(name, number) JOIN_EXPANDED(name, number)
#define filename JOIN(filename, PART)
#define SC_CURRENT_USER_MODULE JOIN(Module, PART)
#define PART 1
#include <at_initiator_annotated.cpp>
#undef PART
#define PART 2
#include <at_initiator_explicit.cpp>
#undef PART
#define PART 3
#include <dmi_memory.cpp>
#undef PART
#define PART 4
#include <lt_dmi_initiator.cpp>
#undef PART
#define PART 5
#include <lt_initiator.cpp>
#undef PART
#define PART 6
#include <lt_td_initiator.cpp>
#undef PART
#define PART 7
#include <select_initiator.cpp>
#undef PART
#define PART 8
#include <traffic_generator.cpp>
#undef PART
#undef filename
#undef SC_CURRENT_USER_MODULE
// clang-format on

namespace gpuvp::tests {
namespace {

constexpr std::uint64_t second_memory = 0x1000'0000;
constexpr unsigned words = 16;  // that a generator writes to each memory, and then reads and compares

/// An initiator with the generator that feeds it. It works at `offset` in both memories.
template <class Initiator>
struct Source : sc_core::sc_module {
  template <class... Settings>
  Source(const sc_core::sc_module_name& name, models::Bus& bus, std::uint64_t offset, Settings... settings)
      : sc_module(name),
        initiator("initiator", 0, settings...),
        generator("generator", 0, offset, second_memory + offset, 4) {
    generator.request_out_port(requests);
    initiator.request_in_port(requests);
    initiator.response_out_port(responses);
    generator.response_in_port(responses);
    initiator.initiator_socket.bind(adapter.in);
    adapter.out.bind(bus.initiators);
  }

  Initiator initiator;
  traffic_generator generator;
  models::WidthAdapter<32, 64> adapter{"adapter"};
  sc_core::sc_fifo<tlm::tlm_generic_payload*> requests, responses;
};

std::uint32_t word_at(models::Memory& memory, std::uint64_t address) {
  std::uint32_t word = 0;
  std::memcpy(&word, &memory.storage().bytes()[address], sizeof word);
  return word;
}

TEST(AccellerasInitiators, WorkAgainstTheBusAndTheMemoryAllAtOnce) {
  REPORT_SET_ENABLES(false, true, true, true);
  sc_core::sc_report_handler::set_actions(sc_core::SC_FATAL, sc_core::SC_THROW);
  models::Bus bus("bus", 2ns);
  models::Memory first("first", 64_KiB, 10ns), second("second", 64_KiB, 30ns);
  bus.map(first.socket, 0, 64_KiB);
  bus.map(second.socket, second_memory, 64_KiB);
  std::array<unsigned, 6> transactions{};
  bus.observe([&](const models::BusTransaction& seen) { ++transactions.at(seen.offset / 0x100); });

  const sc_core::sc_time response_time(7, sc_core::SC_NS);
  const Source<lt_initiator> plain("plain", bus, 0x000);
  const Source<lt_td_initiator> decoupled("decoupled", bus, 0x100);
  const Source<at_initiator_annotated> annotated("annotated", bus, 0x200, response_time);
  const Source<at_initiator_explicit> waiting("waiting", bus, 0x300, response_time);
  const Source<select_initiator> selecting("selecting", bus, 0x400, response_time);
  const Source<lt_dmi_initiator> direct("direct", bus, 0x500);
  sc_core::sc_start();

  constexpr unsigned all = 4 * words;
  EXPECT_EQ(transactions, (std::array{all, all, all, all, all, 2U})) << "with DMI, only each memory's first is one";
  for (std::uint32_t source = 0; source < transactions.size(); ++source) {
    for (std::uint32_t address = source * 0x100; address < source * 0x100 + 4 * words; address += 4) {
      ASSERT_EQ(word_at(first, address), address);
      ASSERT_EQ(word_at(second, address), ~static_cast<std::uint32_t>(second_memory + address));
    }
  }
}

}  // namespace
}  // namespace gpuvp::tests

#else

TEST(AccellerasInitiators, WorkAgainstTheBusAndTheMemoryAllAtOnce) {
  GTEST_SKIP() << "the examples of the package libsystemc-doc are not installed";
}

#endif
