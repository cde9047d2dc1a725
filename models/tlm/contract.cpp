#define SC_INCLUDE_DYNAMIC_PROCESSES  // for sc_spawn
#include "models/tlm/contract.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <stdexcept>

#include "models/tlm/run_systemc.h"
#include "models/tlm/systemc_time.h"
#include "models/tlm/transaction.h"

namespace gpuvp::models {
namespace {

using Data = std::vector<unsigned char>;
using tlm::TLM_READ_COMMAND;
using tlm::TLM_WRITE_COMMAND;

/// In simulated time, for one rule.
constexpr Time patience = 10ms;

void require(bool kept, const std::string& breach) {
  if (!kept) throw std::runtime_error(breach);
}

/// No two of its bytes are the same.
Data pattern(std::size_t size, unsigned char first) {
  Data data(size);
  for (unsigned char& byte : data) byte = first++;
  return data;
}

/// A payload with its data, behind which lie bytes that no target may touch.
class Transfer : public tlm::tlm_generic_payload, tlm::tlm_mm_interface {
 public:
  Transfer(tlm::tlm_command command, std::uint64_t address, Data data) : buffer_(std::move(data)) {
    const std::size_t size = buffer_.size();
    buffer_.resize(size + guard_size, guard);
    prepare(*this, command, address, std::as_writable_bytes(std::span(buffer_).first(size)));
    set_mm(this);
    acquire();
  }

  Data data() const { return {buffer_.begin(), buffer_.end() - guard_size}; }
  bool is_overrun() const { return std::count(buffer_.end() - guard_size, buffer_.end(), guard) != guard_size; }
  /// Whether it was turned down, as the standard has a target do with a feature that it lacks.
  bool is_refused_with(tlm::tlm_response_status status) const {
    return get_response_status() == status || get_response_status() == tlm::TLM_GENERIC_ERROR_RESPONSE;
  }

 private:
  static constexpr int guard_size = 64;
  static constexpr unsigned char guard = 0xee;

  void free(tlm::tlm_generic_payload* /*payload*/) override {}

  Data buffer_;
};

}  // namespace

class ContractTester::Initiator : public tlm::tlm_bw_transport_if<> {
 public:
  explicit Initiator(tlm::tlm_initiator_socket<64>& socket) : socket_(socket) {}

  std::vector<Breach> run(const TargetProfile& target) {
    target_ = target;
    breaches_.clear();
    // Debug transport goes first, while the target is as its owner has set it up.
    try_rule("debug transport", &Initiator::debug_transport);
    try_rule("response status", &Initiator::response_status);
    try_rule("byte enables", &Initiator::byte_enables);
    try_rule("streaming width", &Initiator::streaming_width);
    try_rule("DMI", &Initiator::direct_memory);
    try_rule("non-blocking", &Initiator::non_blocking);
    return breaches_;
  }

 private:
  void try_rule(const std::string& rule, void (Initiator::*check)()) {
    sc_core::sc_process_handle thread = sc_core::sc_spawn([this, rule, check] {
      try {
        (this->*check)();
      } catch (const std::exception& breach) {
        breaches_.push_back({rule, breach.what()});
      }
      sc_core::sc_pause();
    });
    run_systemc_for(patience);
    if (!thread.terminated()) breaches_.push_back({rule, fmt::format("no answer came in {}", to_text(patience))});
  }

  std::uint64_t end() const { return target_.start + target_.size.count; }

  /// It lasts as long as the tester, since a faulty target may keep it.
  Transfer& transfer(tlm::tlm_command command, std::uint64_t address, Data data) {
    return transfers_.emplace_back(command, address, std::move(data));
  }

  Transfer& send(Transfer& sent) {
    const tlm::tlm_command command = sent.get_command();
    const Data before = sent.data();
    sc_core::sc_time delay = to_systemc(1us);
    const sc_core::sc_time start = sc_core::sc_time_stamp() + delay;
    socket_->b_transport(sent, delay);
    require(sent.get_response_status() != tlm::TLM_INCOMPLETE_RESPONSE, "b_transport returned with no response status");
    require(sc_core::sc_time_stamp() + delay >= start,
            "a transaction ended before it began: add to the delay, which "
            "holds the initiator's lead, and do not replace it");
    require(!sent.is_overrun(), fmt::format("an access of {} bytes wrote past the end of its data", before.size()));
    require(sent.get_command() == command && sent.get_data_length() == before.size(),
            "the command or the length was changed, which only an initiator may do");
    require(command == TLM_READ_COMMAND || sent.data() == before, "the data was changed, though it was not a read");
    sc_core::wait(delay);
    return sent;
  }

  Data access_scratch(tlm::tlm_command command, Data data) {
    const Transfer& sent = send(transfer(command, target_.scratch, std::move(data)));
    require(sent.is_response_ok(),
            fmt::format("a plain access at {:#x} got {}", target_.scratch, sent.get_response_string()));
    return sent.data();
  }
  Data store(unsigned char first) { return access_scratch(TLM_WRITE_COMMAND, pattern(target_.word, first)); }
  Data load() { return access_scratch(TLM_READ_COMMAND, Data(target_.word)); }

  /// The bytes that the target gave.
  Data peek(std::uint64_t address, std::size_t size) {
    Transfer& sent = transfer(TLM_READ_COMMAND, address, Data(size));
    sent.set_streaming_width(0);  // debug transport has only a command, an address and data
    const sc_dt::uint64 cycle = sc_core::sc_delta_count();
    const unsigned count = socket_->transport_dbg(sent);
    require(sc_core::sc_delta_count() == cycle, "transport_dbg called wait");
    require(count <= size && !sent.is_overrun(), fmt::format("asked for {} bytes, transport_dbg gave more", size));
    return {sent.get_data_ptr(), sent.get_data_ptr() + count};
  }

  void debug_transport() {
    // Only the first read of a register might change another, so each register is seen before and after all reads.
    std::vector<Data> first;
    for (const std::uint64_t address : target_.registers) first.push_back(peek(address, target_.word));
    for (std::size_t index = 0; index < first.size(); ++index) {
      require(peek(target_.registers[index], target_.word) == first[index],
              fmt::format("debug reads changed the word at {:#x}: they must have no side effect",
                          target_.registers[index]));
    }
    store(0x10);
    const Data stored = load();
    const Data seen = peek(target_.scratch, target_.word);
    require(std::equal(seen.begin(), seen.end(), stored.begin()), "a debug read differs from a plain one");
    peek(target_.scratch, 1);
    require(peek(end(), target_.word).empty(), "a debug read beyond the target gave bytes");
    require(peek(end() - 1, target_.word).size() <= 1, "a debug read went on past the target's last byte");
    require(load() == stored, "debug reads changed the target");
  }

  void response_status() {
    const Data stored = store(0x20);
    require(load() == stored, "a read differs from what was written");
    for (const tlm::tlm_command command : {TLM_READ_COMMAND, TLM_WRITE_COMMAND}) {
      const Transfer& beyond = send(transfer(command, end(), Data(target_.word)));
      require(beyond.is_refused_with(tlm::TLM_ADDRESS_ERROR_RESPONSE),
              fmt::format("an access beyond the target got {}, not an address error", beyond.get_response_string()));
      require(send(transfer(command, end() - 1, Data(target_.word))).is_response_error(),
              "an access that runs past the target's last byte got no error");
    }
    send(transfer(tlm::TLM_IGNORE_COMMAND, target_.scratch, pattern(target_.word, 0x30)));
    require(load() == stored, "TLM_IGNORE_COMMAND changed the target");
    const Transfer& narrow = send(transfer(TLM_READ_COMMAND, target_.scratch, Data(1)));
    require(narrow.is_response_error() || narrow.data()[0] == stored[0], "a read of one byte gave the wrong one");
  }

  void byte_enables() {
    Data enables{TLM_BYTE_ENABLED, TLM_BYTE_DISABLED};  // shorter than the data, so it repeats
    for (const tlm::tlm_command command : {TLM_WRITE_COMMAND, TLM_READ_COMMAND}) {
      const Data stored = store(0x40);
      const Data offered = pattern(target_.word, 0x80);
      Transfer& sent = transfer(command, target_.scratch, offered);
      sent.set_byte_enable_ptr(enables.data());
      sent.set_byte_enable_length(enables.size());
      if (send(sent).is_refused_with(tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE)) {
        require(load() == stored, "an access with byte enables was refused, and yet changed the target");
        continue;
      }
      Data expected = sent.is_write() ? stored : offered;
      for (std::size_t at = 0; at < expected.size(); at += 2) expected[at] = (sent.is_write() ? offered : stored)[at];
      require(sent.is_response_ok() && (sent.is_write() ? load() : sent.data()) == expected,
              "byte enables were neither heeded nor refused with TLM_BYTE_ENABLE_ERROR_RESPONSE");
    }
  }

  /// Two beats to one address, so the second stays.
  void streaming_width() {
    for (const unsigned width : {target_.word, target_.word / 2}) {
      Data expected = store(0x50);
      const Data beats = pattern(2 * std::size_t{width}, 0x90);
      Transfer& sent = transfer(TLM_WRITE_COMMAND, target_.scratch, beats);
      sent.set_streaming_width(width);
      if (send(sent).is_response_ok()) std::copy_n(beats.begin() + width, width, expected.begin());
      require((sent.is_response_ok() || sent.is_refused_with(tlm::TLM_BURST_ERROR_RESPONSE)) && load() == expected,
              fmt::format("{} bytes with a streaming width of {} were neither streamed nor refused with "
                          "TLM_BURST_ERROR_RESPONSE",
                          beats.size(), width));
    }
  }

  void direct_memory() {
    const Data stored = store(0x60);
    tlm::tlm_dmi dmi;
    require(!socket_->get_direct_mem_ptr(transfer(TLM_READ_COMMAND, end(), {}), dmi),
            "DMI was granted for an address beyond the target");
    dmi.init();
    const bool granted = socket_->get_direct_mem_ptr(transfer(TLM_READ_COMMAND, target_.scratch, {}), dmi);
    const std::uint64_t first = dmi.get_start_address();
    const std::uint64_t last = dmi.get_end_address();
    require(first <= target_.scratch && target_.scratch <= last, "the range does not hold the address asked for");
    if (!granted) return;
    require(first >= target_.start && last < end(), fmt::format("{:#x} to {:#x} is more than the target", first, last));
    unsigned char* bytes = dmi.get_dmi_ptr() + (target_.scratch - first);
    require(dmi.is_read_allowed() && *bytes == stored[0], "the pointer does not show what was written");
    if (dmi.is_write_allowed()) {
      *bytes = 0x70;
      require(load()[0] == 0x70, "a read does not show what was written through the pointer");
    }
    if (!target_.withdraw_dmi) return;
    withdrawn_.clear();
    target_.withdraw_dmi();
    const auto covers_grant = [&](const auto& range) { return range.first <= first && last <= range.second; };
    require(std::ranges::any_of(withdrawn_, covers_grant), "no invalidation covered the range that was granted");
  }

  /// A write and then a read, by the four phases. The read begins while the write's response is still open.
  void non_blocking() {
    Transfer& write = transfer(TLM_WRITE_COMMAND, target_.scratch, pattern(target_.word, 0xa0));
    Transfer& read = transfer(TLM_READ_COMMAND, target_.scratch, Data(target_.word));
    responses_.clear();
    const bool write_is_open = begin_request(write, [] {});
    const bool read_is_open = begin_request(read, [&] {
      if (!write_is_open) return;
      sc_core::wait(to_systemc(10us));
      require(std::ranges::count(responses_, &read) == 0, "a second response began before the first had ended");
      end_response(write);
    });
    if (read_is_open) end_response(read);
    require(write.is_response_ok() && read.is_response_ok(), "a plain access did not get TLM_OK_RESPONSE");
    require(read.data() == write.data(), "a read differs from what was written");
  }

  /// Returns once the response has begun, with whether it awaits END_RESP.
  bool begin_request(Transfer& sent, const std::function<void()>& meanwhile) {
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    sc_core::sc_time delay;
    const tlm::tlm_sync_enum status = socket_->nb_transport_fw(sent, phase, delay);
    if (status == tlm::TLM_UPDATED && phase == tlm::BEGIN_RESP) responses_.push_back(&sent);
    sc_core::wait(delay);
    meanwhile();
    if (status == tlm::TLM_COMPLETED) return false;
    while (std::ranges::count(responses_, &sent) == 0) sc_core::wait(responded_);
    return true;
  }

  void end_response(Transfer& sent) {
    tlm::tlm_phase phase = tlm::END_RESP;
    sc_core::sc_time delay;
    socket_->nb_transport_fw(sent, phase, delay);
    sc_core::wait(delay);
  }

  tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override {
    if (phase == tlm::BEGIN_RESP) {
      responses_.push_back(&payload);
      responded_.notify(delay);
    }
    return tlm::TLM_ACCEPTED;
  }

  void invalidate_direct_mem_ptr(sc_dt::uint64 first, sc_dt::uint64 last) override {
    withdrawn_.emplace_back(first, last);
  }

  tlm::tlm_initiator_socket<64>& socket_;
  TargetProfile target_;
  std::vector<Breach> breaches_;
  std::deque<Transfer> transfers_;
  std::vector<const tlm::tlm_generic_payload*> responses_;
  sc_core::sc_event responded_;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> withdrawn_;
};

ContractTester::ContractTester(const sc_core::sc_module_name& name)
    : sc_module(name), initiator_(std::make_unique<Initiator>(socket)) {
  socket.bind(*initiator_);
}

ContractTester::~ContractTester() = default;

std::vector<Breach> ContractTester::run(const TargetProfile& target) { return initiator_->run(target); }

}  // namespace gpuvp::models
