#include <sys/socket.h>

#include <numeric>
#include <thread>

#include "base/random.h"
#include "gpu_bridge/cpu/cpu_backend.h"
#include "gpu_bridge/remote/client.h"
#include "gpu_bridge/remote/server.h"
#include "tests/support/errors.h"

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

std::string framed(const std::string& body) {
  const auto length = static_cast<std::uint32_t>(body.size());
  return std::string(reinterpret_cast<const char*>(&length), sizeof length) + body;
}

std::string frame_of(const Request& request) { return framed(encoded(request)); }

std::vector<std::string> sample_requests() {
  const std::vector three(3, std::byte{7});
  std::vector<std::string> bodies;
  for (const Request& request : std::vector<Request>{
           Hello{.token = "secret"}, Map{1, {2}}, Unmap{3}, Write{4, three}, Read{5, {6}}, WriteShared{7, {8}},
           ReadShared{9, {10}}, Copy{11, 12, {13}}, Fill{14, std::byte{15}, {16}}, Load{{three, {three, {}}}, 17},
           Launch{ModuleId{1}, 2, {3, 4, 5}, {6, 7, 8}, {9}, three, {10ms, 11}}}) {
    bodies.push_back(encoded(request));
  }
  return bodies;
}

std::vector<std::string> sample_replies() {
  const KernelInfo kernel{"blur", {{0, 8}, {8, 4}}, 32, {1024}, {16}, 256};
  return {encoded<Reply>(Failure{Failure::Kind::request, "no"}),
          encoded<Reply>(Welcome{"cuda", "card"}),
          encoded<Reply>(Done{}),
          encoded<Reply>(Data{bytes_of("data")}),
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
        EXPECT_EQ(encoded(decode(bytes_of(damaged))), damaged);
      } catch (const Violation&) {
      }
    }
  }
}

TEST(Messages, RequestsAreReadStrictly) { expect_strict_decoding(sample_requests(), decode_request); }
TEST(Messages, RepliesAreReadStrictly) { expect_strict_decoding(sample_replies(), decode_reply); }

TEST(Messages, KeepTheirDocumentedBytes) {
  EXPECT_EQ(frame_of(Hello{.token = "ab"}), "\x13\0\0\0\0gpuvpbrg\1\0\0\0\2\0\0\0ab"s);
  EXPECT_EQ(frame_of(Map{buffer, {256}}), "\x11\0\0\0\1\0\0\0\0\x40\0\0\0\0\1\0\0\0\0\0\0"s);
  EXPECT_EQ(encoded<Reply>(Failure{Failure::Kind::session, "no"}), "\0\1\2\0\0\0no"s);
}

class CpuService : public Service {
 public:
  Welcome greet(const Hello& hello) override {
    if (!hello.token.empty()) throw Error("the token is wrong");
    return {.backend = "cpu"};
  }
  Backend& backend() override { return *backend_; }

 private:
  std::unique_ptr<Backend> backend_ = make_cpu_backend();
};

void serve_cpu(FileDescriptor socket) {
  Connection connection(std::move(socket));
  CpuService service;
  serve(connection, service);
}

/// Sends a server `bytes` and no more. Gives a word for each reply, or the message of a failure.
std::vector<std::string> replies_to(const std::string& bytes) {
  auto [near_end, far_end] = socket_pair();
  EXPECT_TRUE(write_all(near_end.get(), bytes));
  ::shutdown(near_end.get(), SHUT_WR);
  serve_cpu(std::move(far_end));

  Connection connection(std::move(near_end));
  std::vector<std::string> replies;
  try {
    for (;;) {
      const Reply reply = decode_reply(connection.receive(frame_limit));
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

TEST(Server, AnswersABatchInOrderAndGoesOnAfterARefusal) {
  EXPECT_EQ(replies_to(frame_of(Hello{}) + frame_of(Map{buffer, {8}}) + frame_of(Read{buffer, {9}}) +
                       frame_of(Read{buffer, {8}})),
            (Replies{"ok", "ok", "refused", "ok"}));
}

TEST(Server, NamesBothVersionsWhenTheyDiffer) {
  const Replies replies = replies_to(framed("\0gpuvpbrg\2\0\0\0whatever follows in that version"s));
  ASSERT_EQ(replies.size(), 1);
  EXPECT_TRUE(contains(replies[0], "the client speaks version 2 of the bridge protocol and the server version 1"));
}

TEST(Server, DoesNothingForAClientThatItHasNotWelcomed) {
  const std::string map = frame_of(Map{buffer, {8}});
  EXPECT_EQ(replies_to(map + map), Replies{"a session must start with a hello"});
  EXPECT_EQ(replies_to(frame_of(Hello{.token = "guess"}) + map), Replies{"the token is wrong"});
  EXPECT_EQ(replies_to(framed("\0GET / HTTP/1.1"s) + map), Replies{"this is not gpuvp's bridge protocol"});
  EXPECT_TRUE(contains(replies_to(framed(std::string(5000, 'x'))).at(0), "over the limit of 4"));
}

TEST(Server, EndsASessionThatBreaksTheProtocol) {
  const auto ending = [](const std::string& bytes) {
    const Replies replies = replies_to(frame_of(Hello{}) + bytes + frame_of(Map{buffer, {8}}));
    EXPECT_EQ(replies.size(), 2);
    return replies.back();
  };
  EXPECT_TRUE(contains(ending("\xFF\xFF\xFF\xFF"), "over the limit of 256"));
  EXPECT_EQ(ending(framed("")), "a message is cut short");
  EXPECT_EQ(ending(framed("\x63")), "a tag is unknown");
  EXPECT_EQ(ending(frame_of(Hello{})), "a second hello");
  EXPECT_EQ(ending(frame_of(Read{buffer, 1_GiB})), "a read or write is larger than a chunk");
  EXPECT_EQ(ending(frame_of(ReadShared{buffer, {1}})), "a read or write does not fit the shared memory");
}

TEST(Server, EndsQuietlyWhereverTheStreamIsCutOff) {
  const std::string hello = frame_of(Hello{}), stream = hello + frame_of(Map{buffer, {8}});
  for (std::size_t size = 0; size < stream.size(); ++size) {
    EXPECT_EQ(replies_to(stream.substr(0, size)), Replies(size < hello.size() ? 0 : 1, "ok"));
  }
}

class DistantPeer : public Peer {
 public:
  std::string name() const override { return "the server"; }
  std::span<std::byte> shared_memory() const override { return {}; }
  std::string part() override { return "has gone"; }
};

TEST(Client, MovesLargeDataThroughTheSocketWhereNoMemoryIsShared) {
  auto [near_end, far_end] = socket_pair();
  const std::jthread server(serve_cpu, std::move(far_end));
  Client client(std::move(near_end), std::make_unique<DistantPeer>(), nullptr);
  std::vector<std::uint64_t> sent(chunk_limit.count / 8 + 3), received(sent.size());
  std::iota(sent.begin(), sent.end(), 1);
  client.map(buffer, 5_MiB);
  client.write(buffer, std::as_bytes(std::span(sent)));
  client.read(buffer, std::as_writable_bytes(std::span(received)));
  EXPECT_TRUE(sent == received);
}

TEST(Client, GivesUpOnAServerThatMakesNoSense) {
  const auto read_answered_with = [](const std::string& answer) {
    auto [near_end, far_end] = socket_pair();
    EXPECT_TRUE(write_all(far_end.get(), framed(encoded<Reply>(Welcome{})) + answer));
    ::shutdown(far_end.get(), SHUT_WR);
    Client client(std::move(near_end), std::make_unique<DistantPeer>(), nullptr);
    std::vector<std::byte> four(4);
    return message_of<UnavailableError>([&] { client.read(buffer, four); });
  };
  EXPECT_TRUE(contains(read_answered_with("garbage"), "the server does not keep to the bridge protocol: a frame of"));
  EXPECT_TRUE(contains(read_answered_with(framed(encoded<Reply>(Done{}))), "does not fit its request"));
  EXPECT_TRUE(contains(read_answered_with(framed(encoded<Reply>(Data{bytes_of("too long")}))), "number of bytes"));
  EXPECT_EQ(read_answered_with(framed("cut off").substr(0, 6)), "the server has gone");
}

}  // namespace
}  // namespace gpuvp::tests
