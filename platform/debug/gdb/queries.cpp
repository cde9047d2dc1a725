#include "platform/debug/gdb/queries.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/split.h"
#include "platform/debug/gdb/architecture.h"
#include "platform/debug/gdb/connection.h"
#include "platform/debug/gdb/hex.h"
#include "platform/os/process/diagnosis.h"
#include "platform/os/process/process.h"

namespace gpuvp::platform::gdb {
namespace {

std::string xml_text(std::string_view text) {
  std::string xml;
  for (const char letter : text) {
    if (letter == '<' || letter == '>' || letter == '&' || letter == '"') {
      xml += fmt::format("&#{};", int{letter});
    } else {
      xml += letter >= ' ' && letter <= '~' ? letter : '?';
    }
  }
  return xml;
}

std::string thread_list(const Process& process) {
  std::string xml = "<threads>";
  for (const std::shared_ptr<Thread>& thread : process.threads()) {
    xml +=
        fmt::format(R"(<thread id="{:x}" name="{}">{}</thread>)", thread->number(),
                    xml_text(thread->name.empty() ? process.name() : thread->name), xml_text(describe_wait(*thread)));
  }
  return xml + "</threads>";
}

std::string supported(std::string_view /*arguments*/, Inferior& /*inferior*/) {
  return fmt::format(
      "PacketSize={:x};QStartNoAckMode+;qXfer:features:read+;qXfer:threads:read+;qXfer:exec-file:read+;swbreak+;"
      "vContSupported+;no-resumed+",
      Connection::longest_packet);
}

/// One piece of a longer text.
std::string transfer(std::string_view arguments, Inferior& inferior) {
  const std::string_view object = take_until(arguments, ':');
  if (take_until(arguments, ':') != "read") return "";
  std::string text;
  if (object == "features") {
    text = target_description();
  } else if (object == "threads") {
    text = thread_list(inferior.process());
  } else if (object == "exec-file") {
    text = absolute(inferior.process().program().path());
  } else {
    return "";
  }
  take_until(arguments, ':');  // which of the kind; there is one of each
  const std::size_t offset = std::min(hex_number(take_until(arguments, ',')), text.size());
  const std::string piece = text.substr(offset, std::min(hex_number(arguments), Connection::longest_packet / 4));
  return (offset + piece.size() < text.size() ? 'm' : 'l') + escape(piece);
}

std::string load_offsets(std::string_view /*arguments*/, Inferior& inferior) {
  return fmt::format("Text={0:x};Data={0:x};Bss={0:x}", inferior.process().program().load_offset());
}

std::string thread_local_address(std::string_view arguments, Inferior& inferior) {
  const Thread* thread = inferior.thread(hex_number(take_until(arguments, ',')));
  if (thread == nullptr) throw BadPacket();
  return fmt::format("{:x}", thread->registers.thread_pointer + inferior.process().program().thread_local_offset() +
                                 hex_number(take_until(arguments, ',')));
}

std::string monitor(std::string_view arguments, Inferior& inferior) {
  if (from_hex(arguments) != "time") return to_hex("The only command is: monitor time\n");
  const Time now = inferior.process().os().clock().now();
  return to_hex(fmt::format("{} ns ({})\n", now / 1ns, to_text(now)));
}

/// So GDB detaches when it quits, and the run goes on to its results.
std::string attached(std::string_view /*arguments*/, Inferior& /*inferior*/) { return "1"; }

struct Query {
  std::string_view prefix;
  std::string (*answer)(std::string_view arguments, Inferior& inferior);
};

constexpr Query queries[] = {
    {"qSupported", supported},  {"qXfer:", transfer},
    {"qOffsets", load_offsets}, {"qGetTLSAddr:", thread_local_address},
    {"qRcmd,", monitor},        {"qAttached", attached},
};

}  // namespace

std::string answer_query(std::string_view packet, Inferior& inferior) {
  for (const Query& query : queries) {
    if (packet.starts_with(query.prefix)) return query.answer(packet.substr(query.prefix.size()), inferior);
  }
  return "";
}

}  // namespace gpuvp::platform::gdb
