#include "gpu_bridge/backend_choice.h"

#include <fmt/core.h>

#include <array>

#include "base/choices.h"
#include "gpu_bridge/cpu/cpu_backend.h"
#include "gpu_bridge/remote/worker.h"

namespace gpuvp::bridge {

namespace {

std::vector<ServerAddress> parse_servers(std::string_view list) {
  std::vector<ServerAddress> servers;
  for (std::size_t start = 0; start <= list.size();) {
    const std::size_t end = std::min(list.find(',', start), list.size());
    servers.push_back(parse_server_address(list.substr(start, end - start)));
    start = end + 1;
  }
  return servers;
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
  if (request.kind == BackendRequest::Kind::servers) throw InputError("a remote GPU is not in this release");
  try {
    return {.kind = BackendChoice::Kind::cuda, .card = open_worker(worker_program(), "cuda", stop)->welcome().card};
  } catch (const UnavailableError& error) {
    if (request.kind == BackendRequest::Kind::automatic) return {.why_no_gpu = error.what()};
    throw UnavailableError(fmt::format("the cuda back end needs a GPU: {}. --backend cpu needs none", error.what()));
  }
}

std::unique_ptr<Backend> open_session(const BackendChoice& choice, const std::atomic<bool>* stop,
                                      const SessionOwner& /*owner*/) {
  if (choice.kind == BackendChoice::Kind::cpu) return make_cpu_backend({.stop = stop});
  return open_worker(worker_program(), choice.name(), stop);
}

}  // namespace gpuvp::bridge
