#include "apps/gpuvp/backend_options.h"

#include <fmt/core.h>

#include "gpu_bridge/replay/recording.h"

namespace gpuvp::apps {
namespace {

bridge::BackendChoice replay_of(const std::string& file) {
  using Kind = bridge::BackendChoice::Kind;
  const auto recording = std::make_shared<bridge::replay::Recording>(file);
  return {.kind = recording->index().backend == "cuda" ? Kind::cuda : Kind::cpu,
          .card = recording->index().card,
          .recording = recording};
}

}  // namespace

void BackendOptions::declare(CommandLine& line) {
  line.option("--backend BACKEND", backend_,
              "What runs the kernels: auto (the default), cpu, cuda, servers as HOST:PORT[,...], or replay:FILE");
  line.option("--token-file FILE", token_file_, "The servers' token (default: ~/.config/gpuvp/token)");
}

bridge::BackendRequest BackendOptions::request() const {
  bridge::BackendRequest request = parse_option("--backend", backend_, bridge::parse_backend);
  request.token_file = token_file_;
  return request;
}

std::vector<std::string> BackendOptions::words() const {
  std::vector<std::string> words{"--backend=" + backend_};
  if (token_file_) words.push_back("--token-file=" + *token_file_);
  return words;
}

bridge::BackendChoice choose_backend(const bridge::BackendRequest& request, const platform::Scenario& scenario,
                                     const std::atomic<bool>* stop) {
  if (request.kind == bridge::BackendRequest::Kind::replay) return replay_of(request.recording);
  std::vector<std::string> programs;
  for (const platform::TenantSpec& tenant : scenario.tenants) {
    if (std::holds_alternative<platform::ProgramSpec>(tenant.work)) programs.push_back(tenant.name);
  }
  const bool automatic = request.kind == bridge::BackendRequest::Kind::automatic;
  if (automatic && programs.empty()) return {};  // traces bring their own kernel times, and need no card

  bridge::BackendChoice choice = bridge::resolve_backend(request, stop);
  choice.tenants = std::move(programs);
  if (automatic) fmt::print(stderr, "gpuvp: back end: {}\n", choice.description());
  return choice;
}

}  // namespace gpuvp::apps
