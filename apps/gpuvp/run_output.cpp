#include "apps/gpuvp/run_output.h"

#include <fmt/core.h>
#include <unistd.h>

#include "base/error.h"

namespace gpuvp::apps {
namespace {

constexpr std::string_view clear_line = "\r\x1b[K";

}  // namespace

ProgressLine::ProgressLine(bool is_wanted) : is_shown_(is_wanted && ::isatty(STDERR_FILENO) != 0) {}

void ProgressLine::show(std::string_view simulated) {
  next_ = WallClock::now() + std::chrono::milliseconds(200);
  fmt::print(stderr, "{}simulated {}", clear_line, simulated);
}

void ProgressLine::clear() const {
  if (is_shown_) fmt::print(stderr, "{}", clear_line);
}

void print_notices(std::span<const std::string> notices) {
  for (const std::string& notice : notices) fmt::print(stderr, "gpuvp: notice: {}\n", notice);
}

void publish_and_print(const platform::ResultsFolder& folder, const std::string& name,
                       const std::vector<std::string>& notices, const std::function<void()>& write_drafts,
                       const std::function<void()>& print) {
  try {
    write_drafts();
    folder.publish(notices);
  } catch (const std::exception& error) {
    print();
    throw Error(fmt::format("the results could not be saved in {}, which is as it was: {}", name, error.what()));
  }
  print();
}

std::string simulated_sentence(std::string_view time, bool cut_short) {
  return fmt::format("Simulated {}{}. ", time, cut_short ? " before the run was stopped" : "");
}

}  // namespace gpuvp::apps
