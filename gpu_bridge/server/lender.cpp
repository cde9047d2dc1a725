#include "gpu_bridge/server/lender.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>
#include <optional>

#include "gpu_bridge/cuda/card_lock.h"
#include "gpu_bridge/remote/shared_memory.h"
#include "gpu_bridge/remote/token.h"
#include "gpu_bridge/remote/worker_process.h"

namespace gpuvp::bridge {
namespace {

/// A client may rightly say nothing for hours, so it is its machine that is asked whether it is still there.
void set_options(int socket) {
  const auto set = [&](int level, int name, std::int64_t number) {
    const auto value = static_cast<int>(number);
    ::setsockopt(socket, level, name, &value, sizeof value);
  };
  constexpr auto probe_period = vanishing_time / 6;
  set(IPPROTO_TCP, TCP_NODELAY, 1);
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
  set(IPPROTO_TCP, TCP_KEEPIDLE, probe_period / 1s);
  set(IPPROTO_TCP, TCP_KEEPINTVL, probe_period / 1s);
  set(IPPROTO_TCP, TCP_USER_TIMEOUT, vanishing_time / 1ms);
}

void send_welcome(int socket, const Offer& offer) {
  std::vector<std::byte> frame;
  protocol::encode_frame(protocol::Reply(protocol::Welcome{offer.backend(), offer.card_name}), 0, frame);
  ::send(socket, frame.data(), frame.size(), MSG_DONTWAIT | MSG_NOSIGNAL);  // a new socket has room for it
}

}  // namespace

struct Lender::Session {
  std::string origin;
  std::uint64_t client = 0;
  std::shared_ptr<SharedMemory> account;
  std::size_t slot = 0;
  const Offer::Card* card = nullptr;
  // The worker has these two as well. They are let go only when it is wholly gone, so that by the time the client
  // sees the connection close, or another worker gets its turn, the memory is free and an endless kernel has stopped.
  FileDescriptor socket;
  FileDescriptor card_lock;
  std::optional<WorkerProcess> worker;
};

Lender::Lender(Terms terms, Log log) : terms_(std::move(terms)), log_(std::move(log)) {}

Lender::~Lender() = default;

void Lender::admit(const protocol::Hello& hello, int socket, const std::string& origin) {
  if (!is_same_token(hello.token, terms_.token)) {
    throw Error(fmt::format("the token is {}. Copy the server's token file, and name the copy with --token-file",
                            hello.token.empty() ? "missing" : "wrong"));
  }
  reap();
  hold_to_limits(hello.client);

  // It joins the others only once nothing more can fail.
  std::list<Session> newcomer;
  Session& session = newcomer.emplace_back();
  session.origin = origin;
  session.client = hello.client;
  session.account = account_of(hello.client);
  session.slot = free_slot();
  session.card = least_used_card();
  session.socket = FileDescriptor(::fcntl(socket, F_DUPFD_CLOEXEC, 0));
  std::vector<std::string> arguments{"session", terms_.offer.backend(), std::to_string(session.slot)};
  std::vector<int> descriptors{session.socket.get(), session.account->descriptor()};
  if (session.card != nullptr) {
    session.card_lock = cuda::CardLock::open(session.card->id);
    arguments.insert(arguments.end(), {std::to_string(session.card->ordinal), std::to_string(hello.client)});
    descriptors.push_back(session.card_lock.get());
  }
  set_options(socket);
  // If the worker then cannot start, the failure answers the client's first request.
  send_welcome(socket, terms_.offer);
  session.worker.emplace(worker_program(), std::move(arguments), descriptors);
  sessions_.splice(sessions_.end(), newcomer);
}

void Lender::reap() {
  sessions_.remove_if([&](Session& session) {
    if (!session.worker->has_ended()) return false;
    if (!session.worker->ended_well()) log_(fmt::format("{}: its worker {}", session.origin, session.worker->end()));
    session.account->as<MemoryAccount>().slots[session.slot] = 0;
    return true;
  });
}

void Lender::hold_to_limits(std::uint64_t client) const {
  if (std::ranges::count(sessions_, client, &Session::client) >= terms_.limits.sessions) {
    throw Error(fmt::format(
        "a client may have {} sessions at once, and each simulated process that uses a GPU takes one. Raise the "
        "server's --max-sessions, or spread the tenants over more servers",
        terms_.limits.sessions));
  }
  if (sessions_.size() >= most_sessions) {
    throw Error(fmt::format("all of its {} sessions are taken. Try again later", most_sessions));
  }
}

std::shared_ptr<SharedMemory> Lender::account_of(std::uint64_t client) const {
  const auto sibling = std::ranges::find(sessions_, client, &Session::client);
  if (sibling != sessions_.end()) return sibling->account;
  auto account = std::make_shared<SharedMemory>(Bytes{sizeof(MemoryAccount)});
  account->as<MemoryAccount>().limit = terms_.limits.memory;
  return account;
}

std::size_t Lender::free_slot() const {
  std::size_t slot = 0;
  while (std::ranges::count(sessions_, slot, &Session::slot) > 0) ++slot;
  return slot;
}

const Offer::Card* Lender::least_used_card() const {
  if (terms_.offer.cards.empty()) return nullptr;
  const auto sessions_on = [&](const Offer::Card& card) {
    return std::ranges::count(sessions_, &card, &Session::card);
  };
  return &*std::ranges::min_element(terms_.offer.cards, {}, sessions_on);
}

}  // namespace gpuvp::bridge
