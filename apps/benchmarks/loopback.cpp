// Times a launch and a large copy through gpuvp serve on loopback, beside a bare socket: bench_loopback [cpu|cuda]

#include <arpa/inet.h>
#include <fmt/core.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <functional>

#include "apps/benchmarks/measuring.h"
#include "gpu_bridge/backend_choice.h"
#include "gpu_bridge/remote/worker.h"

namespace gpuvp::apps {
namespace {

using namespace bridge;
using Action = std::function<void()>;

constexpr double most_round_trips = 2, least_throughput = 0.8;
constexpr std::size_t copy_size = 256 << 20, ping_size = 64;
constexpr DeviceAddress buffer = device_window_start;

/// A second process, and a TCP connection to it with nothing on top.
class BareSocket {
 public:
  BareSocket() {
    const FileDescriptor door(::socket(AF_INET, SOCK_STREAM, 0));
    sockaddr_in place{AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    auto* address = reinterpret_cast<sockaddr*>(&place);
    socklen_t size = sizeof place;
    if (::bind(door.get(), address, size) != 0 || ::listen(door.get(), 1) != 0 ||
        ::getsockname(door.get(), address, &size) != 0 || ::connect(socket_.get(), address, size) != 0) {
      throw Error("cannot connect on loopback");
    }
    const bool is_far_end = ::fork() == 0;
    if (is_far_end) socket_ = FileDescriptor(::accept(door.get(), nullptr, nullptr));
    const int on = 1;
    ::setsockopt(socket_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    memory_.resize(copy_size, 1);
    if (is_far_end) answer();
  }

  /// Sends `out` bytes of memory, and has `in` sent back.
  void exchange(std::size_t out, std::size_t in) {
    const Ping ping{out, in};
    send(ping.data(), sizeof ping);
    send(memory_.data(), out);
    receive(memory_.data(), in);
  }

 private:
  using Ping = std::array<std::size_t, ping_size / sizeof(std::size_t)>;

  [[noreturn]] void answer() {
    for (Ping ping{}; receive(ping.data(), sizeof ping) && receive(memory_.data(), ping[0]);)
      send(memory_.data(), ping[1]);
    std::_Exit(0);
  }
  void send(const void* bytes, std::size_t size) { write_all(socket_.get(), {static_cast<const char*>(bytes), size}); }
  bool receive(void* bytes, std::size_t size) {
    return size == 0 || ::recv(socket_.get(), bytes, size, MSG_WAITALL) == static_cast<ssize_t>(size);
  }

  FileDescriptor socket_{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  std::vector<char> memory_;
};

class Server {
 public:
  explicit Server(const std::string& backend) {
    const std::string token_file = folder_.path() / "token";
    const std::string command =
        fmt::format("echo $$; exec '{}/gpuvp' serve --listen 127.0.0.1:0 --backend '{}' --token-file '{}'",
                    executable_folder().string(), backend, token_file);
    output_.reset(::popen(command.c_str(), "r"));
    std::array<char, 64> address{};
    if (std::fscanf(output_.get(), "%d Listening on %63[^,]", &process_, address.data()) != 2) {
      throw Error("gpuvp serve did not start");
    }
    request_ = parse_backend(address.data());
    request_.token_file = token_file;
  }
  ~Server() { ::kill(process_, SIGTERM); }

  std::unique_ptr<Backend> open() const { return open_session(resolve_backend(request_), nullptr); }

 private:
  TemporaryFolder folder_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> output_{nullptr, ::pclose};
  pid_t process_ = 0;
  BackendRequest request_;
};

/// A fatbin with a kernel that does nothing.
ModuleImage empty_kernel() {
  constexpr char ptx[96] = ".version 8.0\n.target sm_75\n.address_size 64\n.visible .entry empty() { ret; }\n";
  // The fatbin's header, and that of its one entry. gpu_bridge/module/fatbin.cpp names the fields.
  constexpr std::uint32_t headers[20] = {0xBA55ED50, 0x100001, 64 + sizeof ptx, 0,  0x1010001, 64, sizeof ptx, 0,
                                         0,          0,        0x80000,         75, 0,         0,  0x11};
  ModuleImage image{std::vector<std::byte>(sizeof headers + sizeof ptx)};
  std::memcpy(image.fatbin.data(), headers, sizeof headers);
  std::memcpy(&image.fatbin[sizeof headers], ptx, sizeof ptx);
  return image;
}

/// The median seconds of each action. They take turns, so that a change in the host's load falls on all alike.
std::vector<double> seconds_of(const std::vector<Action>& actions, int repeats) {
  std::vector<std::array<double, 11>> samples(actions.size());
  for (std::size_t round = 0; round < samples[0].size(); ++round) {
    for (std::size_t i = 0; i < actions.size(); ++i) {
      const auto repeatedly = [&] {
        for (int repeat = 0; repeat < repeats; ++repeat) actions[i]();
      };
      samples[i][round] = seconds_for(CLOCK_MONOTONIC, repeatedly) / repeats;
    }
  }
  std::vector<double> medians;
  for (auto& rounds : samples) {
    std::ranges::sort(rounds);
    medians.push_back(rounds[rounds.size() / 2]);
  }
  return medians;
}

/// Returns whether the targets are met. They are for `cpu`, where nothing but the bridge takes time.
bool measure(const std::string& backend) {
  BareSocket bare;
  const Server server(backend);
  const std::unique_ptr<Backend> remote = server.open(), local = open_worker(worker_program(), backend, nullptr);
  for (Backend* session : {remote.get(), local.get()}) {
    session->load(empty_kernel(), buffer + copy_size);
    session->map(buffer, {copy_size});
  }
  const std::vector<double> launch =
      seconds_of({[&] { bare.exchange(0, ping_size); }, [&] { remote->launch({}); }, [&] { local->launch({}); }}, 1000);
  fmt::print("{:<9}{:>13}{:>13}{:>7}{:>15}\n", "", "bare socket", "server", "ratio", "local worker");
  fmt::print("launch   {:>10.1f} us{:>10.1f} us{:>7.2f}{:>12.1f} us   (at most {})\n", 1e6 * launch[0], 1e6 * launch[1],
             launch[1] / launch[0], 1e6 * launch[2], most_round_trips);
  bool met = launch[1] <= most_round_trips * launch[0];

  std::vector<std::byte> bytes(copy_size, std::byte{1});
  const auto compare = [&](std::string_view name, const Action& on_bare, const auto& copy) {
    const std::vector<double> seconds = seconds_of({on_bare, [&] { copy(*remote); }, [&] { copy(*local); }}, 1);
    const auto rate = [&](std::size_t i) { return copy_size / seconds[i] / 1e9; };
    fmt::print("{:<9}{:>8.2f} GB/s{:>8.2f} GB/s{:>7.2f}{:>10.2f} GB/s   (at least {})\n", name, rate(0), rate(1),
               rate(1) / rate(0), rate(2), least_throughput);
    met = met && rate(1) >= least_throughput * rate(0);
  };
  compare(
      "upload", [&] { bare.exchange(copy_size, 1); },
      [&](Backend& session) {
        session.write(buffer, bytes);
        session.read(buffer, std::span(bytes).first(1));  // a write returns before it has arrived
      });
  compare(
      "download", [&] { bare.exchange(0, copy_size); }, [&](Backend& session) { session.read(buffer, bytes); });
  return met || backend != "cpu";
}

}  // namespace
}  // namespace gpuvp::apps

int main(int argc, char** argv) {
  return gpuvp::apps::run_benchmark("bench_loopback", [&] { return gpuvp::apps::measure(argc > 1 ? argv[1] : "cpu"); });
}
