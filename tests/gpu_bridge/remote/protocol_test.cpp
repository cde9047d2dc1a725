#include <sys/socket.h>

#include <numeric>
#include <thread>

#include "base/random.h"
#include "gpu_bridge/cpu/cpu_backend.h"
#include "gpu_bridge/remote/client.h"
#include "gpu_bridge/remote/session.h"
#include "gpu_bridge/remote/wire.h"
#include "tests/support/errors.h"
#include "tests/support/paths.h"

namespace gpuvp::tests {
namespace {

using namespace bridge;
using namespace bridge::protocol;
using namespace std::string_literals;

constexpr DeviceAddress buffer = device_window_start;

template <class Message>
std::string encoded(const Message& message) {
  std::vector<std::byte> bytes;
  encode(message, bytes);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

std::span<const std::byte> bytes_of(std::string_view text) { return std::as_bytes(std::span(text)); }

std::string sized(const std::string& bytes) {
  const auto size = static_cast<std::uint32_t>(bytes.size());
  return std::string(reinterpret_cast<const char*>(&size), sizeof size) + bytes;
}

std::string framed(const std::string& message, const std::string& payload = {}) {
  return sized(message).substr(0, 4) + sized(payload).substr(0, 4) + message + payload;
}

/// The message as a release with more fields, or with fewer, would send it.
std::string with_fields(const std::string& message, const std::string& added, std::size_t dropped_bytes = 0) {
  return message[0] + sized(message.substr(5, message.size() - 5 - dropped_bytes) + added);
}

std::string frame_of(const Request& request) { return framed(encoded(request)); }

std::vector<std::string> sample_requests() {
  const std::vector three(3, std::byte{7});
  std::vector<std::string> bodies;
  for (const Request& request : std::vector<Request>{
           Hello{.token = "secret"}, Map{1, {2}}, Unmap{3}, Write{4}, Read{5, {6}}, WriteShared{7, {8}},
           ReadShared{9, {10}}, Copy{11, 12, {13}}, Fill{14, std::byte{15}, {16}}, Load{{three, {three, {}}}, 17},
           Launch{
               ModuleId{1}, 2, {3, 4, 5}, {6, 7, 8}, {9}, three, {10ms, 11}, true, {true, true}, {{12}, {13}, {14}}}}) {
    bodies.push_back(encoded(request));
  }
  return bodies;
}

std::vector<std::string> sample_replies() {
  const KernelInfo kernel{"blur", {{0, 8}, {8, 4}}, 32, {1024}, {16}, 256};
  return {encoded<Reply>(Failure{Failure::Kind::request, "no"}),
          encoded<Reply>(Welcome{"cuda", "card"}),
          encoded<Reply>(Done{}),
          encoded<Reply>(Working{}),
          encoded<Reply>(ModuleInfo{ModuleId{1}, {kernel}, {{"table", buffer, {64}}}}),
          encoded<Reply>(LaunchResult{KernelCounters{.warp_instructions = 5}, "out", "error"}),
          encoded<Reply>(LaunchResult{MeasuredTime{9us, "card"}, "", "", KernelFault{KernelFault::Kind::trap, "why"}})};
}

/// Each body is read back as it was; is refused when cut short or padded; and, when damaged, is refused or is some
/// other whole message.
template <class Decode>
void expect_strict_decoding(const std::vector<std::string>& bodies, Decode decode) {
  RandomStream random(1, "damage");
  for (const std::string& body : bodies) {
    EXPECT_EQ(encoded(decode(bytes_of(body))), body);
    EXPECT_THROW(decode(bytes_of(body + '\0')), Violation);
    for (std::size_t size = 0; size < body.size(); ++size) EXPECT_THROW(decode(bytes_of(body).first(size)), Violation);
    for (int round = 0; round < 300; ++round) {
      std::string damaged = body;
      damaged[random.below(body.size())] = static_cast<char>(random.next());
      try {
        const std::string other = encoded(decode(bytes_of(damaged)));
        EXPECT_EQ(encoded(decode(bytes_of(other))), other);
      } catch (const Violation&) {
      }
    }
  }
}

TEST(Messages, RequestsAreReadStrictly) { expect_strict_decoding(sample_requests(), decode_request); }
TEST(Messages, RepliesAreReadStrictly) { expect_strict_decoding(sample_replies(), decode_reply); }

TEST(Messages, KeepTheirDocumentedBytes) {
  EXPECT_EQ(frame_of(Hello{.token = "ab", .client = 7}),
            "\x1F\0\0\0\0\0\0\0\0gpuvpbrg\1\0\0\0\x0E\0\0\0\2\0\0\0ab\7\0\0\0\0\0\0\0"s);
  EXPECT_EQ(encoded<Request>(Map{buffer, {256}}), "\1\x10\0\0\0\0\0\0\0\x40\0\0\0\0\1\0\0\0\0\0\0"s);
  EXPECT_EQ(encoded<Reply>(Failure{Failure::Kind::session, "no"}), "\0\7\0\0\0\1\2\0\0\0no"s);
}

/// version1.bin holds one of each message, as the first release sent it. Each must still mean the same.
TEST(Messages, OfVersion1AreStillRead) {
  const std::string file = read_file(source_path("tests/gpu_bridge/remote/version1.bin"), 1_MiB);
  WireReader wire(bytes_of(file));
  std::vector<std::string> requests, replies;
  wire(requests, replies);
  for (std::string& request : requests) request = encoded(decode_request(bytes_of(request)));
  for (std::string& reply : replies) reply = encoded(decode_reply(bytes_of(reply)));
  EXPECT_EQ(requests, sample_requests());
  EXPECT_EQ(replies, sample_replies());
}

TEST(Messages, ARequestMayGainFieldsButNoneIsOverlooked) {
  const std::string launch = encoded<Request>(Launch{.kernel = 3});
  EXPECT_EQ(encoded(decode_request(bytes_of(with_fields(launch, "\0\0\0"s)))), launch);
  EXPECT_TRUE(contains(message_of<Violation>([&] { decode_request(bytes_of(with_fields(launch, "\0\1"s))); }),
                       "Update the server"));
  const std::string map = encoded<Request>(Map{buffer, {256}});
  EXPECT_EQ(encoded(decode_request(bytes_of(with_fields(map, "", 8)))), encoded<Request>(Map{buffer}));
}

TEST(Messages, AReplyMayGainFieldsCountersAndKindsOfFault) {
  const std::string five = "\5\0\0\0\0\0\0\0"s;
  const std::string counters = "\0\2\0\0\0"s + sized("yet_to_come") + five + sized("warp_instructions") + five;
  const std::string fault = "\1" + sized("\x63" + sized("why") + "more");
  const std::string later = "\5" + sized(counters + sized("out") + sized("") + fault + "more");
  EXPECT_EQ(encoded(decode_reply(bytes_of(later))),
            encoded<Reply>(LaunchResult{KernelCounters{.warp_instructions = 5}, "out", "",
                                        KernelFault{KernelFault::Kind::other, "why"}}));
}

void serve(FileDescriptor socket, const std::function<Backend&()>& backend) {
  std::vector<std::byte> staging(chunk_limit.count);
  serve_session(std::move(socket), {[] { return Welcome{"cpu"}; }, backend, staging});
}

/// Sends a server `bytes` and no more. Gives a word for each reply, or the message of a failure.
std::vector<std::string> replies_to(const std::string& bytes) {
  auto [near_end, far_end] = socket_pair();
  EXPECT_TRUE(write_all(near_end.get(), bytes));
  ::shutdown(near_end.get(), SHUT_WR);
  const std::unique_ptr<Backend> cpu = make_cpu_backend();
  serve(std::move(far_end), [&]() -> Backend& { return *cpu; });

  Connection connection(Socket(std::move(near_end)), Connection::Side::client);
  std::vector<std::string> replies;
  try {
    for (;;) {
      const Connection::Frame frame = connection.receive(frame_limit);
      const Reply reply = decode_reply(frame.message);
      std::vector<std::byte> payload(frame.payload_size);
      connection.receive_payload(payload);
      if (std::holds_alternative<Working>(reply)) continue;
      const auto* failure = std::get_if<Failure>(&reply);
      replies.push_back(failure == nullptr                        ? "ok"
                        : failure->kind == Failure::Kind::request ? "refused"
                                                                  : failure->message);
    }
  } catch (const ConnectionClosed&) {
    return replies;
  }
}

using Replies = std::vector<std::string>;

TEST(Session, AnswersABatchInOrderAndGoesOnAfterARefusal) {
  EXPECT_EQ(replies_to(frame_of(Hello{}) + frame_of(Map{buffer, {8}}) + frame_of(Read{buffer, {9}}) +
                       frame_of(Read{buffer, {8}})),
            (Replies{"ok", "ok", "refused", "ok"}));
}

TEST(Session, NamesBothVersionsWhenTheyDiffer) {
  const Replies replies = replies_to(framed("\0gpuvpbrg\2\0\0\0whatever follows in that version"s));
  ASSERT_EQ(replies.size(), 1);
  EXPECT_TRUE(contains(replies[0], "the client speaks version 2 of the bridge protocol and the server version 1"));
}

TEST(Session, DoesNothingForAClientThatItHasNotWelcomed) {
  const std::string map = frame_of(Map{buffer, {8}});
  EXPECT_EQ(replies_to(map + map), Replies{"a session must start with a hello"});
  EXPECT_EQ(replies_to(framed("\0GET / HTTP/1.1"s) + map), Replies{"this is not gpuvp's bridge protocol"});
  EXPECT_TRUE(contains(replies_to(framed(std::string(5000, 'x'))).at(0), "over the limit of 4"));
}

TEST(Session, EndsASessionThatBreaksTheProtocol) {
  const auto ending = [](const std::string& bytes) {
    const Replies replies = replies_to(frame_of(Hello{}) + bytes + frame_of(Map{buffer, {8}}));
    EXPECT_EQ(replies.size(), 2);
    return replies.back();
  };
  EXPECT_TRUE(contains(ending("\xFF\xFF\xFF\xFF"), "over the limit of 256"));
  EXPECT_TRUE(contains(ending("\0\0\0\0\xFF\xFF\xFF\xFF"s), "payload of 4 GiB is over the limit of 1 MiB"));
  EXPECT_EQ(ending(framed(encoded<Request>(Unmap{}), "bytes")), "only a write has a payload");
  EXPECT_EQ(ending(framed("")), "a message is cut short");
  EXPECT_EQ(ending(framed("\x63")), "a tag is unknown");
  EXPECT_EQ(ending(frame_of(Hello{})), "a second hello");
  EXPECT_EQ(ending(frame_of(Read{buffer, 1_GiB})), "a read is larger than a chunk");
  EXPECT_EQ(ending(frame_of(ReadShared{buffer, {1}})), "a read or write does not fit the shared memory");
}

TEST(Session, EndsQuietlyWhereverTheStreamIsCutOff) {
  const std::string hello = frame_of(Hello{}), stream = hello + frame_of(Map{buffer, {8}});
  for (std::size_t size = 0; size < stream.size(); ++size) {
    EXPECT_EQ(replies_to(stream.substr(0, size)), Replies(size < hello.size() ? 0 : 1, "ok"));
  }
}

class DistantPeer : public Peer {
 public:
  std::string name() const override { return "the server"; }
  std::string part(Connection& /*connection*/) override { return "has gone"; }
};

/// A client whose server has all its replies ready, and says no more.
class Scripted {
 public:
  explicit Scripted(const std::string& replies, Patience patience = {}) {
    auto [near_end, far_end] = socket_pair();
    server = std::move(far_end);
    EXPECT_TRUE(write_all(server.get(), framed(encoded<Reply>(Welcome{})) + replies));
    if (patience.limit == never) ::shutdown(server.get(), SHUT_WR);
    client.emplace(std::move(near_end), std::make_unique<DistantPeer>(), patience);
  }

  /// What the client has sent since the last call.
  std::string sent() const {
    std::string bytes(4096, '\0');
    bytes.resize(std::max<ssize_t>(::recv(server.get(), bytes.data(), bytes.size(), MSG_DONTWAIT), 0));
    return bytes;
  }

  FileDescriptor server;
  std::optional<Client> client;
};

const std::string done = framed(encoded<Reply>(Done{}));

TEST(Client, SendsTransfersWithTheNextCallThatNeedsAnAnswer) {
  Scripted script(done + done + done + done);
  script.client->map(buffer, {8});
  script.sent();
  script.client->write(buffer, bytes_of("data"));
  script.client->copy(buffer + 4, buffer, {4});
  EXPECT_EQ(script.sent(), "");
  script.client->unmap(buffer);
  EXPECT_EQ(script.sent(), framed(encoded<Request>(Write{buffer}), "data") + frame_of(Copy{buffer + 4, buffer, {4}}) +
                               frame_of(Unmap{buffer}));
}

TEST(Client, LosesTheSessionIfATransferFailsAfterItHasReturned) {
  Scripted script(done + framed(encoded<Reply>(Failure{Failure::Kind::request, "the card is full"})) + done);
  script.client->map(buffer, {8});
  script.client->fill(buffer, {}, {8});
  EXPECT_EQ(message_of<UnavailableError>([&] { script.client->map(buffer + 256, {8}); }), "the card is full");
  EXPECT_EQ(message_of<UnavailableError>([&] { script.client->fill(buffer, {}, {8}); }), "the card is full");
}

TEST(Client, GivesUpOnAServerThatMakesNoSense) {
  const auto read_answered_with = [](const std::string& answer) {
    std::vector<std::byte> four(4);
    return message_of<UnavailableError>([&] { Scripted(answer).client->read(buffer, four); });
  };
  EXPECT_TRUE(contains(read_answered_with("some garbage"), "the server does not keep to the bridge protocol: a frame"));
  EXPECT_TRUE(contains(read_answered_with(framed(encoded<Reply>(Done{}), "too long")), "number of bytes"));
  EXPECT_EQ(read_answered_with(framed("cut off").substr(0, 10)), "the server has gone");
  EXPECT_TRUE(contains(message_of<UnavailableError>([] { Scripted(done).client->launch({}); }), "does not fit"));
}

TEST(Client, GivesUpOnASilentServerAndSoDoItsSiblings) {
  std::atomic<bool> found_silent = false;
  Scripted first(done, {.limit = 100ms, .found_silent = &found_silent});
  Scripted second("", {.limit = 1h, .found_silent = &found_silent});
  first.client->map(buffer, 8_MiB);
  const std::vector<std::byte> more_than_a_socket_holds((8_MiB).count);
  EXPECT_TRUE(contains(message_of<UnavailableError>([&] { first.client->write(buffer, more_than_a_socket_holds); }),
                       "the server has been silent for 100 ms"));
  EXPECT_THROW(second.client->unmap(buffer), UnavailableError);
}

TEST(Client, TakesLongWorkForNoSilenceEvenWhileItCannotSend) {
  auto [near_end, far_end] = socket_pair();
  const std::unique_ptr<Backend> cpu = make_cpu_backend();
  int requests = 0;
  const std::jthread server(serve, std::move(far_end), [&]() -> Backend& {
    if (++requests == 2) std::this_thread::sleep_for(4s);
    return *cpu;
  });
  Client client(std::move(near_end), std::make_unique<DistantPeer>(), {.limit = 3s});
  std::vector<std::uint64_t> sent(500'003), received(sent.size());
  std::iota(sent.begin(), sent.end(), 1);
  client.map(buffer, 5_MiB);
  client.write(buffer, std::as_bytes(std::span(sent)));
  client.read(buffer, std::as_writable_bytes(std::span(received)));
  EXPECT_TRUE(sent == received);
}

}  // namespace
}  // namespace gpuvp::tests
