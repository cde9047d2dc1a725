#pragma once

#include <chrono>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "platform/results/results_folder.h"

/// What `gpuvp run` shows and saves in the same way, for tenants and for jobs.
namespace gpuvp::apps {

inline constexpr std::string_view summary_file = "summary.json";

/// How far the run has come, on standard error if that is a terminal.
class ProgressLine {
 public:
  explicit ProgressLine(bool is_wanted = true);

  bool is_shown() const { return is_shown_; }
  bool is_due() const { return is_shown_ && WallClock::now() >= next_; }
  void show(std::string_view simulated);
  void clear() const;

 private:
  using WallClock = std::chrono::steady_clock;

  bool is_shown_;
  WallClock::time_point next_ = WallClock::now() + std::chrono::milliseconds(500);
};

void print_notices(std::span<const std::string> notices);

/// The files come first, in case nobody is reading the table. If they cannot be written, there is still the table.
/// `write_drafts` may add to `notices`.
void publish_and_print(const platform::ResultsFolder& folder, const std::string& name,
                       const std::vector<std::string>& notices, const std::function<void()>& write_drafts,
                       const std::function<void()>& print);

/// "Simulated 3 s. "
std::string simulated_sentence(std::string_view time, bool cut_short);

}  // namespace gpuvp::apps
