#include "apps/gpuvp/backend_options.h"

#include <fmt/core.h>

namespace gpuvp::apps {

void BackendOptions::declare(CommandLine& line) {
  line.option("--backend BACKEND", backend_,
              "What runs the kernels: auto (the default), cpu, cuda, or servers as HOST:PORT[,HOST:PORT...]");
  line.option("--token-file FILE", token_file_, "The servers' token (default: ~/.config/gpuvp/token)");
}

bridge::BackendRequest BackendOptions::request() const {
  bridge::BackendRequest request = parse_option("--backend", backend_, bridge::parse_backend);
  request.token_file = token_file_;
  return request;
}

bridge::BackendChoice choose_backend(const bridge::BackendRequest& request, const platform::Scenario& scenario,
                                     const std::atomic<bool>* stop) {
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
