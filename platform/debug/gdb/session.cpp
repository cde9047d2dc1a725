#include "platform/debug/gdb/session.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/split.h"
#include "platform/debug/gdb/architecture.h"
#include "platform/debug/gdb/hex.h"
#include "platform/debug/gdb/queries.h"
#include "platform/os/process/process.h"

namespace gpuvp::platform::gdb {
namespace {

constexpr const char* done = "OK";
constexpr const char* failed = "E01";
constexpr const char* unsupported = "";

/// The register with this number, or with no number, all.
std::vector<std::span<char>> chosen_registers(models::Registers& registers, std::string_view number) {
  std::vector<std::span<char>> all = register_bytes(registers);
  if (number.empty()) return all;
  if (hex_number(number) >= all.size()) throw BadPacket();
  return {all[hex_number(number)]};
}

}  // namespace

Resumption Session::serve(const Stop& stop) {
  stop_ = stop;
  selected_ = stop.thread;
  if (std::exchange(waiting_, false)) connection_.send(stop.reply());
  while (const std::optional<std::string> packet = connection_.receive()) {
    try {
      if (const std::optional<Resumption> resumption = resumption_in(*packet)) {
        waiting_ = resumption->kind == Resumption::Kind::run;
        return *resumption;
      }
      connection_.send(answer(*packet));
    } catch (const BadPacket&) {
      connection_.send(failed);
    }
  }
  return {Resumption::Kind::detach};
}

std::optional<Resumption> Session::resumption_in(std::string_view packet) {
  constexpr std::string_view resume = "vCont;";
  if (packet.starts_with(resume)) return Resumption::parse(packet.substr(resume.size()), stop_.thread);
  if (packet.find_first_of("cCsS") == 0) return Resumption::parse(packet, stop_.thread);
  if (packet == "k") return Resumption{Resumption::Kind::kill};
  const bool kills = packet.starts_with("vKill;");
  if (!kills && packet != "D" && !packet.starts_with("D;")) return std::nullopt;
  connection_.send(done);
  return Resumption{kills ? Resumption::Kind::kill : Resumption::Kind::detach};
}

std::string Session::answer(std::string_view packet) {
  if (packet.empty()) return unsupported;
  if (packet == "vCont?") return "vCont;c;C;s;S;r";
  if (packet == "qC") return fmt::format("QC{:x}", selected_);
  if (packet == "QStartNoAckMode") {
    connection_.stop_acknowledging();
    return done;
  }
  std::string_view arguments = packet.substr(1);
  switch (packet.front()) {
    case '?':
      return stop_.reply();
    case 'q':
      return answer_query(packet, inferior_);
    case 'H':
      return select_thread(arguments);
    case 'T':
      return inferior_.thread(hex_number(arguments)) != nullptr ? done : failed;
    case 'g':
    case 'p':
      return read_registers(arguments);
    case 'G':
      return write_registers("", arguments);
    case 'P': {
      const std::string_view number = take_until(arguments, '=');
      return write_registers(number, arguments);
    }
    case 'm':
      return read_memory(arguments);
    case 'M':
      return write_memory(arguments, from_hex);
    case 'X':
      return write_memory(arguments, unescape);
    case 'Z':
    case 'z':
      return traps_.change(arguments, packet.front() == 'Z') ? done : unsupported;
    default:
      return unsupported;
  }
}

std::string Session::select_thread(std::string_view arguments) {
  // `Hc` chooses for the packets that vCont has replaced.
  if (!arguments.starts_with('g')) return done;
  arguments.remove_prefix(1);
  if (arguments == "0" || arguments == "-1") return done;
  if (inferior_.thread(hex_number(arguments)) == nullptr) return failed;
  selected_ = hex_number(arguments);
  return done;
}

Thread& Session::selected_thread() const {
  Thread* thread = inferior_.thread(selected_);
  if (thread == nullptr) throw BadPacket();
  return *thread;
}

std::string Session::read_registers(std::string_view number) const {
  std::string digits;
  for (const std::span<char> bytes : chosen_registers(selected_thread().registers, number))
    digits += to_hex({bytes.data(), bytes.size()});
  return digits;
}

std::string Session::write_registers(std::string_view number, std::string_view digits) {
  models::Registers registers = selected_thread().registers;
  for (const std::span<char> bytes : chosen_registers(registers, number)) {
    if (digits.size() < 2 * bytes.size()) throw BadPacket();
    std::ranges::copy(from_hex(digits.substr(0, 2 * bytes.size())), bytes.begin());
    digits.remove_prefix(2 * bytes.size());
  }
  if (!digits.empty()) throw BadPacket();
  // GDB shows what follows the E.
  return inferior_.set_registers(selected_thread(), registers)
             ? done
             : "E.the thread is in a system call or a device access, or the program has ended";
}

std::string Session::read_memory(std::string_view arguments) {
  const std::uint64_t address = hex_number(take_until(arguments, ','));
  const std::string bytes = inferior_.read(address, std::min(hex_number(arguments), Connection::longest_packet / 2));
  return bytes.empty() ? failed : to_hex(bytes);
}

std::string Session::write_memory(std::string_view arguments, std::string (*decode)(std::string_view)) {
  const std::uint64_t address = hex_number(take_until(arguments, ','));
  const std::uint64_t size = hex_number(take_until(arguments, ':'));
  std::string bytes = decode(arguments);
  return bytes.size() == size && inferior_.write(address, std::move(bytes)) ? done : failed;
}

void Session::print(std::string_view text) {
  if (!waiting_) return;
  constexpr std::size_t piece = Connection::longest_packet / 4;
  const std::string line = fmt::format("gpuvp: {}\n", text);
  for (std::size_t at = 0; at < line.size(); at += piece) connection_.send('O' + to_hex(line.substr(at, piece)));
}

void Session::tell_exit(int code) {
  if (waiting_) connection_.send(fmt::format("W{:02x}", code));
}

void Session::tell_death(int signal) {
  if (waiting_) connection_.send(fmt::format("X{:02x}", to_gdb_signal(signal)));
}

}  // namespace gpuvp::platform::gdb
