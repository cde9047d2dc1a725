// The core, the bus, memory and the interrupt controller, wired as in someone else's platform.
#include <gtest/gtest.h>

#include <array>
#include <cstring>

#include "base/random.h"
#include "models/bus/bus.h"
#include "models/cpu/core.h"
#include "models/interrupt/abi.h"
#include "models/interrupt/interrupt_controller.h"
#include "models/memory/memory.h"
#include "models/tlm/systemc_time.h"
#include "models/tlm/transaction.h"

namespace gpuvp::tests {
namespace {

using namespace models;

constexpr std::uint64_t memory_start = 0x10'0000;
constexpr Bytes memory_size = 64_KiB;
constexpr std::uint64_t controller_start = 0x20'0000;
constexpr std::uint64_t counter_start = 0x30'0000;

/// A slow device: each read waits, and gives the next number.
struct Counter : sc_core::sc_module {
  explicit Counter(const sc_core::sc_module_name& name) : sc_module(name) {
    socket.register_b_transport(this, &Counter::transport);
  }

  void transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& /*delay*/) {
    access_times.push_back(systemc_now());
    wait(to_systemc(1us));
    const std::uint64_t value = access_times.size();
    std::memcpy(payload.get_data_ptr(), &value, sizeof value);
    payload.set_response_status(payload.is_read() ? tlm::TLM_OK_RESPONSE : tlm::TLM_COMMAND_ERROR_RESPONSE);
  }

  tlm_utils::simple_target_socket<Counter, 64> socket{"socket"};
  std::vector<Time> access_times;
};

struct Platform : sc_core::sc_module {
  Platform(const sc_core::sc_module_name& name, std::function<void(Platform&, Cpu&)> software, bool dmi)
      : sc_module(name), core("core", {0, Frequency{1e9}, 1us, dmi}, [this, software = std::move(software)](Cpu& cpu) {
          software(*this, cpu);
          finished = true;
        }) {
    // The memory is larger than its window, which the bus has to clip.
    bus.map(memory.socket, memory_start, memory_size);
    bus.map(controller.socket, controller_start, {interrupt_abi::register_space});
    bus.map(counter.socket, counter_start, 4_KiB);
    core.socket.bind(bus.initiators);
    probe.bind(bus.initiators);
    controller.lines[0].bind(device_line);
    controller.cores[0].bind(core_line);
    core.interrupt.bind(core_line);
    space.map({0x1000, page_size, memory_start, {.read = true, .execute = true}});
    space.map({0x2000, page_size, memory_start + page_size, read_write});
    space.map({0x3000, page_size, counter_start, read_write, true});
  }

  Trap execute(Cpu& cpu, std::span<const std::uint32_t> code) {
    std::memcpy(memory.storage().bytes().data(), code.data(), code.size_bytes());
    registers.pc = 0x1000;
    return cpu.execute(registers, space, never);
  }

  Bus bus{"bus", 2ns};
  Memory memory{"memory", 1_MiB, 10ns};
  InterruptController controller{"controller", 1, 1};
  Counter counter{"counter"};
  Core core;
  tlm_utils::simple_initiator_socket<Platform, 64> probe{"probe"};
  sc_core::sc_signal<bool> device_line, core_line;
  AddressSpace space;
  Registers registers;
  bool finished = false;
};

void run(std::function<void(Platform&, Cpu&)> software, bool dmi = true) {
  Platform platform("platform", std::move(software), dmi);
  sc_core::sc_start();
  EXPECT_TRUE(platform.finished);
}

constexpr std::uint32_t svc = 0xd4000001;
constexpr std::uint32_t nop = 0xd503201f;
constexpr std::uint32_t branch_to_itself = 0x14000000;
constexpr std::uint32_t load_x1_from_x0 = 0xf9400001;
constexpr std::uint32_t load_x1_x2_from_x0 = 0xa9400801;
constexpr std::uint32_t store_x1_to_x0 = 0xf9000001;

TEST(Core, RunsOneInstructionACycleForOneQuantum) {
  run([](Platform& platform, Cpu& cpu) {
    EXPECT_EQ(platform.execute(cpu, std::array{branch_to_itself}).instructions, 1000);
    EXPECT_EQ(systemc_now(), 1us);
  });
}

TEST(Core, ReachesADeviceOncePerAccessAndInStepWithIt) {
  run([](Platform& platform, Cpu& cpu) {
    platform.registers.x[0] = 0x3000;
    constexpr std::uint32_t branch_to_next = 0x14000001;
    const Trap trap = platform.execute(cpu, std::array{nop, nop, branch_to_next, load_x1_x2_from_x0, svc});
    EXPECT_EQ(trap.kind, Trap::Kind::none);
    EXPECT_EQ(platform.registers.pc, 0x1010);
    EXPECT_EQ(platform.registers.x[1], 1);
    EXPECT_EQ(platform.registers.x[2], 2);
    ASSERT_EQ(platform.counter.access_times.size(), 2);
    EXPECT_EQ(platform.counter.access_times[0], 3ns);
  });
}

TEST(Core, FaultsArePrecise) {
  run([](Platform& platform, Cpu& cpu) {
    for (const auto& [address, kind] : {std::pair{0x1008, Trap::Kind::memory_fault},
                                        {0x9000, Trap::Kind::memory_fault},
                                        {0x3000, Trap::Kind::bus_error}}) {
      platform.registers.x[0] = address;
      const Trap trap = platform.execute(cpu, std::array{nop, store_x1_to_x0, svc});
      EXPECT_EQ(trap.kind, kind);
      EXPECT_EQ(trap.address, address);
      EXPECT_EQ(platform.registers.pc, 0x1004);
    }
  });
}

TEST(Core, WithoutDmiEachAccessIsATimedTransaction) {
  run(
      [](Platform& platform, Cpu& cpu) {
        platform.registers.x[0] = 0x2000;
        platform.memory.storage().bytes()[page_size] = std::byte{7};
        EXPECT_EQ(platform.execute(cpu, std::array{load_x1_from_x0, svc}).kind, Trap::Kind::system_call);
        EXPECT_EQ(platform.registers.x[1], 7);
        EXPECT_EQ(systemc_now(), 2ns + 2ns + 10ns);
      },
      false);
}

TEST(Bus, RefusesWhatNoTargetHoldsAndClipsDmi) {
  run([](Platform& platform, Cpu&) {
    tlm::tlm_generic_payload payload;
    std::array<std::byte, 8> data{};
    sc_core::sc_time delay;
    for (const std::uint64_t address : {memory_start - 8, memory_start + memory_size.count - 4}) {
      prepare(payload, tlm::TLM_READ_COMMAND, address, data);
      platform.probe->b_transport(payload, delay);
      EXPECT_EQ(payload.get_response_status(), tlm::TLM_ADDRESS_ERROR_RESPONSE);
    }
    tlm::tlm_dmi dmi;
    payload.set_address(memory_start + 8);
    ASSERT_TRUE(platform.probe->get_direct_mem_ptr(payload, dmi));
    EXPECT_EQ(dmi.get_start_address(), memory_start);
    EXPECT_EQ(dmi.get_end_address(), memory_start + memory_size.count - 1);
    EXPECT_EQ(from_systemc(dmi.get_read_latency()), 12ns);
  });
}

TEST(Memory, HeedsByteEnablesAndStreamingWidth) {
  run([](Platform& platform, Cpu&) {
    std::array data{std::byte{1}, std::byte{2}, std::byte{3}, std::byte{4}};
    std::array<unsigned char, 4> enables{TLM_BYTE_ENABLED, TLM_BYTE_ENABLED, TLM_BYTE_ENABLED, TLM_BYTE_DISABLED};
    tlm::tlm_generic_payload payload;
    prepare(payload, tlm::TLM_WRITE_COMMAND, memory_start, data);
    payload.set_streaming_width(2);
    payload.set_byte_enable_ptr(enables.data());
    payload.set_byte_enable_length(enables.size());
    sc_core::sc_time delay;
    platform.probe->b_transport(payload, delay);
    prepare(payload, tlm::TLM_READ_COMMAND, memory_start, data);
    EXPECT_EQ(platform.probe->transport_dbg(payload), 4);
    EXPECT_EQ(data, (std::array{std::byte{3}, std::byte{2}, std::byte{0}, std::byte{0}}));
  });
}

TEST(InterruptController, WakesACoreOnlyForLinesThatItEnabled) {
  run([](Platform& platform, Cpu& cpu) {
    platform.device_line.write(true);
    cpu.idle_until(5us);
    EXPECT_EQ(systemc_now(), 5us);
    EXPECT_EQ(cpu.read_register(controller_start + interrupt_abi::raised), 1);
    EXPECT_EQ(cpu.read_register(controller_start + interrupt_abi::pending(0)), 0);

    platform.device_line.write(false);
    cpu.write_register(controller_start + interrupt_abi::enabled(0), 1);
    EXPECT_FALSE(cpu.interrupt_pending());
    platform.device_line.write(true);
    cpu.idle_until(never);
    EXPECT_TRUE(cpu.interrupt_pending());
  });
}

TEST(PageTable, AgreesWithAnArrayOfPages) {
  constexpr std::uint64_t pages = 64;
  RandomStream random(1, "pages");
  PageTable table;
  std::array<std::optional<std::uint64_t>, pages> expected;
  for (int round = 0; round < 2000; ++round) {
    const std::uint64_t first = random.below(pages);
    const std::uint64_t count = 1 + random.below(std::min<std::uint64_t>(8, pages - first));
    // Few distinct offsets, so that neighbours often merge.
    const std::uint64_t offset = random.below(3) * 0x100000;
    table.erase(first * page_size, count * page_size);
    if (offset != 0) table.insert({first * page_size, count * page_size, first * page_size + offset, read_write});
    std::fill_n(&expected[first], count, offset != 0 ? std::optional(offset) : std::nullopt);

    for (std::uint64_t page = 0; page < pages; ++page) {
      const Region* region = table.find(page * page_size + 5);
      ASSERT_EQ(region != nullptr ? std::optional(region->physical - region->start) : std::nullopt, expected[page]);
    }
    const auto gap = table.find_gap(2 * page_size, 0, pages * page_size);
    const auto free_pair = std::search_n(expected.begin(), expected.end(), 2, std::nullopt);
    ASSERT_EQ(gap.value_or(pages * page_size), (free_pair - expected.begin()) * page_size);
  }
}

}  // namespace
}  // namespace gpuvp::tests
