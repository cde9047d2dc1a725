#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "apps/labs/lab.h"
#include "base/error.h"
#include "base/files.h"

namespace gpuvp::platform {
struct YamlNode;
}

namespace gpuvp::apps {

/// Ends the trial of a goal. Its text tells the student what is wrong.
class GoalMissed : public Error {
 public:
  using Error::Error;
};

template <class... Values>
void require(bool met, fmt::format_string<Values...> advice, Values&&... values) {
  if (!met) throw GoalMissed(fmt::format(advice, std::forward<Values>(values)...));
}

/// One run of a student's code inside the lab's harness.
struct Trial {
  std::string output;
  std::shared_ptr<const platform::YamlNode> summary;  ///< of a simulation

  /// Of the harness's line `NAME: VALUE`. A second such line can only be a forgery, so it misses the goal.
  std::string printed(std::string_view name) const;
  double printed_number(std::string_view name) const { return std::stod(printed(name)); }
  /// Whether the line "answer" has this value.
  bool answers(std::uint64_t expected) const { return printed("answer") == std::to_string(expected); }

  /// What the platform measured, by its dotted key in summary.json. 0 if it is absent.
  double measured(std::string_view key) const;
  std::string measured_text(std::string_view key) const;
  Time measured_time(std::string_view key) const { return from_seconds(measured(key)); }
};

struct Goal {
  std::string title;
  std::optional<std::string> advice;  ///< none if it is met
};

/// Marks a student's file in a fresh copy of the starter, so that no other file of theirs counts.
class Marker {
 public:
  Marker(const Lab& lab, const std::filesystem::path& work);

  /// For the harness's inputs. It follows from the student's file, so a mark repeats, but no answer can be written in.
  std::uint64_t seed() const { return seed_; }

  /// The goal is met unless `trial` throws GoalMissed.
  void goal(std::string title, const std::function<void()>& trial);
  const std::vector<Goal>& goals() const { return goals_; }

  // Each throws GoalMissed if the code does not build, fails or does not end.

  /// `gpuvp run lab.yaml` with these overrides. Goals that ask for the same run share it.
  const Trial& simulate(const std::vector<std::string>& overrides);
  /// The same, where the harness is the tenant "main". It gets `arguments`, and then the seed.
  const Trial& run_harness(std::string_view arguments, std::vector<std::string> overrides = {});
  /// Builds a SystemC program of the lab's, and runs it with the seed.
  Trial run_on_host(const std::filesystem::path& source);
  /// Calls `body`, which may throw GoalMissed, in a process of its own and in the copy's folder.
  void isolate(const std::function<void()>& body);

 private:
  struct Ended {
    int status = 0;
    std::string output, errors;
  };

  Ended run_child(const std::function<void()>& body);
  Trial run_scenario(const std::vector<std::string>& overrides);
  void require_built(const Ended& ended);

  TemporaryFolder scratch_;
  std::filesystem::path copy_ = scratch_.path() / "lab";
  std::uint64_t seed_ = 0;
  std::vector<Goal> goals_;
  std::map<std::vector<std::string>, Trial> trials_;
  std::map<std::vector<std::string>, std::string> failures_;
  std::optional<std::string> build_failure_;
};

}  // namespace gpuvp::apps
