#include "gpu_bridge/server/listener.h"

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <fmt/core.h>

#include <csignal>
#include <deque>

namespace gpuvp::bridge {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using ErrorCode = boost::system::error_code;

ServerAddress address_of(const tcp::endpoint& endpoint) { return {endpoint.address().to_string(), endpoint.port()}; }

/// A connection that has yet to be admitted. It lives for as long as it waits for something.
class Stranger : public std::enable_shared_from_this<Stranger> {
 public:
  Stranger(tcp::socket socket, Lender& lender, const Log& log)
      : socket_(std::move(socket)), deadline_(socket_.get_executor(), greeting_time), lender_(lender), log_(log) {
    ErrorCode ignored;  // it may have left already
    origin_ = address_of(socket_.remote_endpoint(ignored)).text();
  }

  void start() {
    deadline_.async_wait([weak = weak_from_this()](ErrorCode /*cancelled*/) {
      if (const auto self = weak.lock()) self->drop();
    });
    read(asio::buffer(&header_, sizeof header_), &Stranger::read_hello);
  }

  void drop() {
    ErrorCode ignored;
    socket_.close(ignored);
  }

 private:
  /// Reads no further than it must, since what follows the hello is the worker's.
  void read(asio::mutable_buffer room, void (Stranger::*next)()) {
    asio::async_read(socket_, room, [self = shared_from_this(), next](ErrorCode error, std::size_t /*count*/) {
      try {
        if (!error && self->socket_.is_open()) std::invoke(next, self);
      } catch (const std::exception& refusal) {
        self->turn_away(refusal.what());
      }
    });
  }

  void read_hello() {
    protocol::check(header_, protocol::greeting_limit);
    if (header_.payload_size != 0) throw protocol::Violation("this is not gpuvp's bridge protocol");
    bytes_.resize(header_.message_size);
    read(asio::buffer(bytes_), &Stranger::hand_over);
  }

  void hand_over() {
    lender_.admit(protocol::decode_hello(bytes_), socket_.native_handle(), origin_);
    // A socket that is closed while copies of it live on would stay in the event loop, and wake it at every frame.
    const FileDescriptor released(socket_.release());
  }

  void turn_away(const std::string& reason) {
    log_(fmt::format("{} is turned away: {}", origin_, reason));
    bytes_.clear();
    protocol::encode_frame(protocol::Reply(protocol::Failure{protocol::Failure::Kind::session, reason}), 0, bytes_);
    ErrorCode ignored;
    socket_.send(asio::buffer(bytes_), 0, ignored);  // a new socket has room for it
    socket_.shutdown(tcp::socket::shutdown_send, ignored);
    bytes_.resize(protocol::greeting_limit.count);
    await_close();
  }

  /// To close with input unread would reset the connection, and could take the reason with it.
  void await_close() { read(asio::buffer(bytes_), &Stranger::await_close); }

  tcp::socket socket_;
  asio::steady_timer deadline_;
  Lender& lender_;
  const Log& log_;
  std::string origin_;
  protocol::FrameHeader header_;
  std::vector<std::byte> bytes_;
};

tcp::endpoint resolve(asio::io_context& context, const ServerAddress& address) {
  const auto places = tcp::resolver(context).resolve(address.host, std::to_string(address.port), {});
  // Of a name with both kinds of address, such as localhost, IPv4 is the one that every client and tunnel tries.
  for (const auto& place : places) {
    if (place.endpoint().address().is_v4()) return place;
  }
  return *places.begin();
}

}  // namespace

class Listener::Loop {
 public:
  Loop(const ServerAddress& address, Lender& lender, Log log)
      : lender_(lender), log_(std::move(log)), acceptor_(context_, resolve(context_, address)) {
    // nohup has chosen to ignore a hang-up.
    if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) signals_.add(SIGHUP);
  }

  tcp::endpoint endpoint() const { return acceptor_.local_endpoint(); }

  void run() {
    accept();
    await_signal();
    context_.run();
  }

 private:
  void accept() {
    acceptor_.async_accept([this](ErrorCode error, tcp::socket socket) {
      if (!error) {
        meet(std::move(socket));
        return accept();
      }
      // Most likely it is out of descriptors, until some client leaves.
      log_("cannot take a connection: " + error.message());
      pause_.expires_after(1s);
      pause_.async_wait([this](ErrorCode /*cancelled*/) { accept(); });
    });
  }

  /// Room is made by dropping whoever has dawdled longest, so idle connections cannot keep a real client out.
  void meet(tcp::socket socket) {
    std::erase_if(strangers_, [](const auto& stranger) { return stranger.expired(); });
    if (strangers_.size() == most_strangers) {
      strangers_.front().lock()->drop();
      strangers_.pop_front();
    }
    const auto stranger = std::make_shared<Stranger>(std::move(socket), lender_, log_);
    strangers_.push_back(stranger);
    stranger->start();
  }

  void await_signal() {
    signals_.async_wait([this](ErrorCode /*cancelled*/, int signal) {
      if (signal != SIGCHLD) return context_.stop();
      lender_.reap();
      await_signal();
    });
  }

  Lender& lender_;
  Log log_;
  asio::io_context context_{1};
  asio::signal_set signals_{context_, SIGCHLD, SIGINT, SIGTERM};
  tcp::acceptor acceptor_;
  asio::steady_timer pause_{context_};
  std::deque<std::weak_ptr<Stranger>> strangers_;
};

Listener::Listener(const ServerAddress& address, Lender& lender, Log log) {
  try {
    loop_ = std::make_unique<Loop>(address, lender, std::move(log));
  } catch (const boost::system::system_error& error) {
    throw InputError(fmt::format("cannot listen on {}: {}. Choose another address or port with --listen",
                                 address.text(), error.code().message()));
  }
}

Listener::~Listener() = default;

ServerAddress Listener::address() const { return address_of(loop_->endpoint()); }

bool Listener::is_loopback() const { return loop_->endpoint().address().is_loopback(); }

void Listener::run() { loop_->run(); }

}  // namespace gpuvp::bridge
