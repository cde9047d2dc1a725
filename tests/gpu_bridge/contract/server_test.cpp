// What gpuvp serve owes its clients beyond the contract: that none can harm another, or the server.

#include <arpa/inet.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <numeric>
#include <thread>

#include "base/random.h"
#include "gpu_bridge/remote/token.h"
#include "gpu_bridge/server/limits.h"
#include "tests/gpu_bridge/contract/backend_fixture.h"
#include "tests/gpu_bridge/contract/kernels.h"

namespace gpuvp::tests {
namespace {

using namespace std::string_literals;
using Words = std::vector<std::uint32_t>;

constexpr DeviceAddress start = device_window_start;

FileDescriptor connect_to(const TestServer& server) {
  FileDescriptor socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_in place{AF_INET, htons(parse_server_address(server.address()).port), {htonl(INADDR_LOOPBACK)}};
  EXPECT_EQ(::connect(socket.get(), reinterpret_cast<const sockaddr*>(&place), sizeof place), 0);
  return socket;
}

/// All that the server says before it closes the connection.
std::string answer_to(const std::string& bytes, const TestServer& server) {
  const FileDescriptor socket = connect_to(server);
  EXPECT_TRUE(write_all(socket.get(), bytes));
  std::string answer;
  for (char letter = 0; ::read(socket.get(), &letter, 1) == 1;) answer += letter;
  return answer;
}

std::string hello_frame(const protocol::Hello& hello) {
  std::vector<std::byte> frame;
  protocol::encode_frame(protocol::Request(hello), 0, frame);
  return {reinterpret_cast<const char*>(frame.data()), frame.size()};
}

TEST(Server, MakesAPrivateTokenAndAsksForIt) {
  const TestServer server;
  using std::filesystem::perms;
  EXPECT_EQ(std::filesystem::status(server.token_file()).permissions(), perms::owner_read | perms::owner_write);
  const std::string token = read_token(server.token_file());
  EXPECT_EQ(token.size(), 64);
  const auto refusal = [&](const std::string& offered) {
    return message_of<UnavailableError>(
        [&] { RemoteServer(parse_server_address(server.address()), offered).open_session(nullptr); });
  };
  EXPECT_TRUE(contains(refusal(""), "the server at " + server.address() + " says: the token is missing"));
  EXPECT_TRUE(contains(refusal(token.substr(0, 63)), "the token is wrong"));
  EXPECT_TRUE(contains(refusal(token + token), "the token is wrong"));
  EXPECT_TRUE(server.workers().empty());
  EXPECT_EQ(server.log().find(token), std::string::npos);
}

TEST(Server, ClosesOnlyTheConnectionThatSendsGarbage) {
  const TestServer server;
  const std::unique_ptr<Backend> bystander = open_session(client_of(server), nullptr);
  bystander->map(start, {4});
  const std::string hello = hello_frame({.token = read_token(server.token_file())});
  EXPECT_TRUE(contains(answer_to("GET / HTTP/1.1\r\n\r\n", server), "over the limit of 4 KiB"));
  EXPECT_TRUE(contains(answer_to(hello_frame({.version = 2}), server), "version 2 of the bridge protocol"));
  EXPECT_TRUE(contains(answer_to(hello + std::string(100, '\xFF'), server), "over the limit of 256 MiB"));
  EXPECT_TRUE(contains(answer_to(hello + "\1\0\0\0\0\0\0\0\x63"s, server), "a tag is unknown"));
  bystander->unmap(start);
  EXPECT_TRUE(eventually([&] { return server.workers().size() == 1; }));
}

TEST(Server, LetsNoIdleConnectionsKeepAClientOut) {
  const TestServer server;
  std::vector<FileDescriptor> idle(most_strangers + 10);
  for (FileDescriptor& socket : idle) socket = connect_to(server);
  open_session(client_of(server), nullptr)->map(start, {4});
  for (const FileDescriptor& socket : idle) {
    char letter = 0;
    EXPECT_EQ(::read(socket.get(), &letter, 1), 0);
  }
}

TEST(Server, HoldsEachClientToItsSessions) {
  const TestServer server("cpu", {"--max-sessions", "2"});
  const BackendChoice client = client_of(server);
  std::unique_ptr<Backend> first = open_session(client, nullptr);
  const std::unique_ptr<Backend> second = open_session(client, nullptr);
  EXPECT_TRUE(contains(message_of<UnavailableError>([&] { open_session(client, nullptr); }), "may have 2 sessions"));
  open_session(client_of(server), nullptr)->map(start, {4});
  first.reset();
  ASSERT_TRUE(eventually([&] { return server.workers().size() == 1; }));
  open_session(client, nullptr)->map(start, {4});
}

TEST(Server, HoldsEachClientToItsMemoryOverAllItsSessions) {
  const TestServer server("cpu", {"--max-memory", "10MiB"});
  const BackendChoice client = client_of(server);
  const std::unique_ptr<Backend> first = open_session(client, nullptr), second = open_session(client, nullptr);
  first->map(start, 9_MiB);
  first->unmap(start);
  first->map(start, 5_MiB);
  second->map(start, 2_MiB);
  EXPECT_TRUE(contains(message_of<UnavailableError>([&] { second->map(start + (1_GiB).count, 4_MiB); }),
                       "this run would hold 11 MiB of device memory, and a client may hold 10 MiB"));
  open_session(client_of(server), nullptr)->map(start, 10_MiB);
  ASSERT_TRUE(eventually([&] { return server.workers().size() == 1; }));
  open_session(client, nullptr)->map(start, 5_MiB);
  EXPECT_THROW(first->launch({.limits{.heap = 1_GiB}}), UnavailableError);
}

TEST(Server, TellsOfAWorkerThatDiesAndEndsTheOthersWhenItIsStopped) {
  TestServer server;
  const std::unique_ptr<Backend> unlucky = open_session(client_of(server), nullptr);
  unlucky->map(start, {4});
  ASSERT_TRUE(eventually([&] { return server.workers().size() == 1; }));
  ::kill(server.workers()[0], SIGKILL);
  EXPECT_TRUE(contains(message_of<UnavailableError>([&] { unlucky->unmap(start); }), "closed the connection"));
  EXPECT_TRUE(contains(server.log(), "its worker was killed by signal 9"));

  const std::unique_ptr<Backend> last = open_session(client_of(server), nullptr);
  last->map(start, {4});
  const pid_t worker = server.workers().at(0);
  EXPECT_EQ(server.stop().exit_code, 0);
  EXPECT_NE(::kill(worker, 0), 0);
}

class SharedServer : public BackendContract {
 protected:
  /// Whether a session of its own gives the right result.
  bool computes(std::uint32_t factor) {
    backend = open();
    load(kernels::scale);
    Words values(1 << 17);
    std::iota(values.begin(), values.end(), factor);
    backend->map(buffer, {4 * values.size()});
    if (read(buffer, values.size()) != Words(values.size(), 0)) return false;
    write(buffer, values);
    Launch launch = launch_of("scale", buffer, factor);
    launch.grid.x = 8;
    launch.block.x = 128;
    for (int round = 0; round < 3; ++round) {
      if (backend->launch(launch).fault) return false;
      for (std::size_t i = 0; i < 1024; ++i) values[i] *= factor;
      if (read(buffer, values.size()) != values) return false;
    }
    return true;
  }

  /// Some end of themselves. The doomed go on until they are killed, a few of them in an endless kernel.
  [[noreturn]] void be_client(std::uint32_t number, bool is_doomed) noexcept {
    bool is_right = computes(number + 2);
    if (is_doomed && number % 4 == 0) {
      module = backend->load(ptx_image(kernels::misbehaving), variables_at - module_variable_room.count);
      backend->fill(buffer, {}, {4});
      backend->launch(launch_of("wait_for", buffer));
    }
    while (is_right && is_doomed) is_right = computes(number + 2);
    std::_Exit(is_right ? 0 : 1);
  }

  std::filesystem::path in_proc(const char* name) const {
    return std::filesystem::path("/proc") / std::to_string(server->process()) / name;
  }
  std::ptrdiff_t descriptors() const { return std::distance(std::filesystem::directory_iterator(in_proc("fd")), {}); }
  /// Of the server's address space, which grows with its heap and with whatever it maps.
  Bytes memory() const { return {std::stoull(read_file(in_proc("statm"), 1_KiB)) * ::getpagesize()}; }
  bool is_idle() const { return server->workers().empty(); }
};

TEST_P(SharedServer, KeepsNothingOf32ClientsOfWhichSomeAreKilled) {
  backend.reset();
  ASSERT_TRUE(eventually([&] { return is_idle(); }));
  const std::ptrdiff_t descriptors_before = descriptors();
  const Bytes memory_before = memory();

  std::vector<pid_t> doomed, others;
  for (std::uint32_t number = 0; number < 32; ++number) {
    const bool is_doomed = number % 3 == 0;
    const pid_t client = ::fork();
    if (client == 0) be_client(number, is_doomed);
    (is_doomed ? doomed : others).push_back(client);
  }
  RandomStream random(1, "moments");
  for (const pid_t client : doomed) {
    std::this_thread::sleep_for(random.below(on_card() ? 1000 : 120) * 1ms);
    ::kill(client, SIGKILL);
  }
  const auto status_of = [](pid_t client) {
    int status = -1;
    ::waitpid(client, &status, 0);
    return status;
  };
  for (const pid_t client : doomed) EXPECT_EQ(status_of(client), SIGKILL);
  for (const pid_t client : others) EXPECT_EQ(status_of(client), 0);

  EXPECT_TRUE(eventually([&] { return is_idle() && descriptors() <= descriptors_before; }));
  EXPECT_EQ(read_file(in_proc("maps"), 16_MiB).find("memfd:gpuvp"), std::string::npos);
  EXPECT_LE(memory(), memory_before + 1_MiB);
  EXPECT_TRUE(computes(1));
}

TEST_P(SharedServer, AKernelFindsNothingOfAnEarlierClientPastItsOwnMemory) {
  backend->map(buffer, 64_MiB);
  backend->fill(buffer, std::byte{0x5A}, 64_MiB);
  backend->unmap(buffer);
  backend.reset();

  backend = open();
  load(R"(.visible .entry peek(.param .u64 data) {
    .reg .b64 %rd<2>;
    ld.param.u64 %rd0, [data];
    ld.global.u64 %rd1, [%rd0+65536];
    st.global.u64 [%rd0], %rd1;
    ret;
  })");
  backend->map(buffer, {8});
  // A card lets a kernel read the rest of a page.
  EXPECT_EQ(backend->launch(launch_of("peek", buffer)).fault.has_value(), !on_card());
  if (on_card()) {
    EXPECT_EQ(read(buffer, 2), Words(2, 0));
  }
}

INSTANTIATE_TEST_SUITE_P(, SharedServer, testing::Values(Way::cpu_server, Way::cuda_server), name_of);

}  // namespace
}  // namespace gpuvp::tests
