#include "gpu_bridge/backend_choice.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/choices.h"
#include "base/split.h"
#include "gpu_bridge/cpu/cpu_backend.h"
#include "gpu_bridge/remote/token.h"
#include "gpu_bridge/remote/worker.h"

namespace gpuvp::bridge {

namespace {

std::vector<ServerAddress> parse_servers(std::string_view list) {
  std::vector<ServerAddress> servers;
  for (const std::string& address : split_fields(list, ',')) servers.push_back(parse_server_address(address));
  return servers;
}

/// Without a token it is still worth knocking: the server's absence is the first thing for the user to know.
std::string token_for(const BackendRequest& request) {
  std::error_code ignored;
  if (!request.token_file && !std::filesystem::exists(default_token_file(), ignored)) return {};
  return read_token(request.token_file.value_or(default_token_file()));
}

BackendChoice greet_servers(const BackendRequest& request, const std::atomic<bool>* stop) {
  const std::string token = token_for(request);
  BackendChoice choice;
  for (const ServerAddress& address : request.servers) {
    const RemoteServer server(address, token);
    const protocol::Welcome welcome = server.open_session(stop)->welcome();
    const BackendChoice lent{welcome.backend == "cuda" ? BackendChoice::Kind::cuda : BackendChoice::Kind::cpu,
                             welcome.card};
    if (choice.servers.empty()) choice = lent;
    if (lent.description() != choice.description()) {
      throw InputError(fmt::format(
          "--backend: {} lends {}, and {} lends {}. A kernel's time would depend on where its tenant lands, so name "
          "servers of one kind",
          request.servers.front().text(), choice.description(), address.text(), lent.description()));
    }
    choice.servers.push_back(server);
  }
  return choice;
}

const RemoteServer& server_of(const SessionOwner& owner, const BackendChoice& choice) {
  const std::size_t place = std::ranges::find(choice.tenants, owner.tenant) - choice.tenants.begin();
  return choice.servers[(place + owner.rank) % choice.servers.size()];
}

}  // namespace

BackendRequest parse_backend(std::string_view text) {
  using enum BackendRequest::Kind;
  if (text == "auto") return {automatic};
  if (text == "cpu") return {cpu};
  if (text == "cuda") return {cuda};
  if (constexpr std::string_view prefix = "replay:"; text.starts_with(prefix)) {
    if (text == prefix) throw InputError("replay: needs the recording's file, as in replay:run.rec");
    return {.kind = replay, .recording = std::string(text.substr(prefix.size()))};
  }
  if (text.find_first_of(":,.") != std::string_view::npos) return {servers, parse_servers(text)};
  constexpr std::array<std::string_view, 5> choices = {"auto", "cpu", "cuda", "HOST:PORT", "replay:FILE"};
  throw InputError(unknown_choice("back end", text, choices));
}

std::string_view BackendChoice::name() const {
  if (recording) return "replay";
  return kind == Kind::cuda ? "cuda" : "cpu";
}

std::string BackendChoice::description() const {
  if (kind == Kind::cuda) return fmt::format("cuda ({})", card);
  return why_no_gpu.empty() ? "cpu" : fmt::format("cpu (no GPU: {})", why_no_gpu);
}

BackendChoice resolve_backend(const BackendRequest& request, const std::atomic<bool>* stop) {
  if (request.kind == BackendRequest::Kind::cpu) return {};
  if (request.kind == BackendRequest::Kind::servers) return greet_servers(request, stop);
  try {
    return {.kind = BackendChoice::Kind::cuda, .card = open_worker(worker_program(), "cuda", stop)->welcome().card};
  } catch (const UnavailableError& error) {
    if (request.kind == BackendRequest::Kind::automatic) return {.why_no_gpu = error.what()};
    throw UnavailableError(fmt::format("the cuda back end needs a GPU: {}. --backend cpu needs none", error.what()));
  }
}

std::unique_ptr<Backend> open_session(const BackendChoice& choice, const std::atomic<bool>* stop,
                                      const SessionOwner& owner) {
  if (!choice.servers.empty()) return server_of(owner, choice).open_session(stop);
  if (choice.kind == BackendChoice::Kind::cpu) return make_cpu_backend({.stop = stop});
  return open_worker(worker_program(), choice.name(), stop);
}

}  // namespace gpuvp::bridge
