#include "apps/gpuvp/check_option.h"

#include <algorithm>
#include <array>

#include "base/choices.h"
#include "base/split.h"

namespace gpuvp::apps {
namespace {

bridge::Checks parse_checks(std::string_view names) {
  constexpr std::array<std::string_view, 2> choices = {"races", "uninitialized"};
  bridge::Checks checks;
  for (const std::string& name : split_fields(names, ',')) {
    if (std::ranges::count(choices, name) == 0) throw InputError(unknown_choice("check", name, choices));
    (name == "races" ? checks.races : checks.uninitialized) = true;
  }
  return checks;
}

[[noreturn]] void refuse(const std::string& backend) {
  throw InputError("--check needs the cpu back end, and this is " + backend + ". Use --backend cpu");
}

}  // namespace

void CheckOption::declare(CommandLine& line) {
  line.option("--check CHECKS", names_, "Look for mistakes in kernels: races, uninitialized, or both with a comma");
}

bridge::BackendRequest CheckOption::adapt(bridge::BackendRequest request) const {
  using Kind = bridge::BackendRequest::Kind;
  if (!names_) return request;
  parse_option("--check", *names_, parse_checks);  // before the programs are built
  if (request.kind == Kind::cuda) refuse("cuda");
  if (request.kind == Kind::replay) refuse("a replay");
  if (request.kind == Kind::automatic) request.kind = Kind::cpu;
  return request;
}

bridge::Checks CheckOption::checks_on(const bridge::BackendChoice& backend) const {
  if (!names_) return {};
  if (backend.kind != bridge::BackendChoice::Kind::cpu) refuse(backend.description());
  return parse_checks(*names_);
}

}  // namespace gpuvp::apps
