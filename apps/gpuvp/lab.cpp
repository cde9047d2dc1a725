#include "apps/labs/lab.h"

#include <fmt/core.h>

#include <algorithm>

#include "apps/gpuvp/commands.h"
#include "apps/labs/marker.h"
#include "base/choices.h"
#include "base/json_writer.h"
#include "platform/toolchain/toolchain.h"

namespace gpuvp::apps {
namespace {

namespace fs = std::filesystem;

constexpr int format_version = 1;

const Lab& find_lab(const std::string& action, const std::optional<std::string>& number) {
  for (const Lab& lab : all_labs()) {
    if (number == std::to_string(lab.number())) return lab;
  }
  throw InputError(fmt::format("{}give a lab's number from 1 to {}, as in: gpuvp lab {} 1",
                               number ? fmt::format("there is no lab \"{}\"; ", *number) : "", all_labs().size(),
                               action));
}

/// labN in the current folder, unless the student is working in the current folder itself.
fs::path folder_of(const Lab& lab) {
  fs::path own = fmt::format("lab{}", lab.number());
  return !exists(own) && (fs::current_path().filename() == own || fs::exists(lab.work)) ? "." : own;
}

void list(bool as_json) {
  JsonWriter json;
  json.begin_object().field("version", format_version).key("labs").begin_array();
  for (const Lab& lab : all_labs()) {
    json.begin_object().field("lab", lab.number()).field("title", lab.title).field("file", lab.work);
    json.field("needs_cuda_toolkit", lab.needs_cuda()).end_object();
    if (!as_json) fmt::print("{}  {}{}\n", lab.number(), lab.title, lab.needs_cuda() ? " (needs nvcc)" : "");
  }
  fmt::print("{}", as_json ? json.end_array().end_object().take() : "\nBegin with: gpuvp lab start 1\n");
}

void start(const Lab& lab) {
  const fs::path folder = folder_of(lab);
  const std::vector<std::string> copied = hand_out(lab, folder);
  fmt::print("Lab {}: {}\n", lab.number(), lab.title);
  for (const fs::path& file : lab.files()) {
    const bool is_new = std::ranges::count(copied, file.filename().string()) > 0;
    fmt::print("  {:<8}{}\n", is_new ? "copied" : "kept", (folder / file.filename()).lexically_normal().string());
  }
  fmt::print("Read README.md there, work on {}, and then run: gpuvp lab check {}\n", lab.work, lab.number());
}

void print_indented(std::string_view text) {
  constexpr std::size_t width = 100;
  while (!text.empty()) {
    std::size_t end = std::min(text.find('\n'), text.size());
    if (end > width) end = std::min(end, text.rfind(' ', width));
    fmt::print("          {}\n", text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
}

void print_marks(const Lab& lab, const std::vector<Goal>& goals, std::size_t met) {
  fmt::print("Lab {}: {}\n", lab.number(), lab.title);
  const Goal* last_missed = nullptr;
  for (const Goal& goal : goals) {
    fmt::print("  {:<8}{}\n", goal.advice ? "missed" : "met", goal.title);
    if (!goal.advice) continue;
    print_indented(last_missed != nullptr && last_missed->advice == goal.advice ? "As above." : *goal.advice);
    last_missed = &goal;
  }
  fmt::print("{}: {} of {} goals met.\n", met == goals.size() ? "Passed" : "Not yet", met, goals.size());
}

void print_marks_as_json(const Lab& lab, const std::vector<Goal>& goals, std::size_t met) {
  JsonWriter json;
  json.begin_object().field("version", format_version).field("lab", lab.number()).field("title", lab.title);
  json.field("passed", met == goals.size()).field("met", met).field("total", goals.size()).key("goals").begin_array();
  for (const Goal& goal : goals) {
    json.begin_object().field("goal", goal.title).field("met", !goal.advice);
    if (goal.advice) json.field("advice", *goal.advice);
    json.end_object();
  }
  fmt::print("{}", json.end_array().end_object().take());
}

int check(const Lab& lab, bool as_json) {
  const fs::path work = folder_of(lab) / lab.work;
  if (!exists(work)) {
    throw InputError(
        fmt::format("{} is not here. Go to the lab's folder, or run: gpuvp lab start {}", work.string(), lab.number()));
  }
  if (const platform::Toolchain toolchain = platform::installed_toolchain(); lab.needs_cuda() && !toolchain.cuda)
    throw InputError(fmt::format("lab {} needs {}", lab.number(), toolchain.how_to_get_cuda()));
  Marker marker(lab, work);
  lab.check(marker);
  const std::size_t met = std::ranges::count_if(marker.goals(), [](const Goal& goal) { return !goal.advice; });
  as_json ? print_marks_as_json(lab, marker.goals(), met) : print_marks(lab, marker.goals(), met);
  return met == marker.goals().size() ? exit_success : exit_failed;
}

}  // namespace

int lab(CommandLine& line) {
  std::string action;
  std::optional<std::string> number;
  bool as_json = false;
  line.argument("ACTION", action, "list; start, which copies a lab to the folder labN; or check, which marks it");
  line.argument("N", number, "The lab's number");
  line.flag("--json", as_json, "With list or check: print JSON");
  line.examples({"gpuvp lab list", "gpuvp lab start 1", "gpuvp lab check 1"});
  line.parse();

  if (action == "check") return check(find_lab(action, number), as_json);
  if (action == "list") {
    if (number) throw InputError("list takes no number");
    list(as_json);
  } else if (action == "start") {
    if (as_json) throw InputError("--json goes with list and check");
    start(find_lab(action, number));
  } else {
    constexpr std::string_view actions[] = {"list", "start", "check"};
    throw InputError(unknown_choice("action", action, actions));
  }
  return exit_success;
}

}  // namespace gpuvp::apps
