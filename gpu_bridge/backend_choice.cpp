#include "gpu_bridge/backend_choice.h"

#include <fmt/core.h>

#include <array>

#include "base/choices.h"
#include "gpu_bridge/cpu/cpu_backend.h"
#include "gpu_bridge/remote/worker.h"

namespace gpuvp::bridge {

BackendRequest parse_backend(std::string_view text) {
  if (text == "auto") return BackendRequest::automatic;
  if (text == "cpu") return BackendRequest::cpu;
  if (text == "cuda") return BackendRequest::cuda;
  if (text.find(':') != std::string_view::npos) {
    throw InputError(fmt::format("\"{}\": {} is not in this release. Use auto, cpu or cuda", text,
                                 text.starts_with("replay:") ? "replaying a recording" : "a remote GPU (HOST:PORT)"));
  }
  constexpr std::array<std::string_view, 3> choices = {"auto", "cpu", "cuda"};
  throw InputError(unknown_choice("back end", text, choices));
}

std::string_view BackendChoice::name() const { return kind == Kind::cuda ? "cuda" : "cpu"; }

std::string BackendChoice::description() const {
  if (kind == Kind::cuda) return fmt::format("cuda ({})", card);
  return why_no_gpu.empty() ? "cpu" : fmt::format("cpu (no GPU: {})", why_no_gpu);
}

BackendChoice resolve_backend(BackendRequest request) {
  if (request == BackendRequest::cpu) return {};
  try {
    return {.kind = BackendChoice::Kind::cuda, .card = open_worker(worker_program(), "cuda", nullptr)->welcome().card};
  } catch (const UnavailableError& error) {
    if (request == BackendRequest::automatic) return {.why_no_gpu = error.what()};
    throw UnavailableError(fmt::format("the cuda back end needs a GPU: {}. --backend cpu needs none", error.what()));
  }
}

std::unique_ptr<Backend> open_session(const BackendChoice& choice, const std::atomic<bool>* stop) {
  if (choice.kind == BackendChoice::Kind::cpu) return make_cpu_backend({.stop = stop});
  return open_worker(worker_program(), choice.name(), stop);
}

}  // namespace gpuvp::bridge
