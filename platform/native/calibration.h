#pragma once

#include <atomic>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace gpuvp::platform {

/// What probe.cu printed in each of its runs, by the reading's name.
class Readings {
 public:
  void add_run(std::string_view output);

  bool has(std::string_view name) const { return runs_.contains(name); }
  /// The median. Throws an UnavailableError if the probe did not give it.
  double operator[](std::string_view name) const;
  /// Throws an UnavailableError if most runs disagree about a reading that the model leans on.
  void require_quiet() const;

 private:
  std::map<std::string, std::vector<double>, std::less<>> runs_;
};

struct ProbedCard {
  std::string product, driver, date;
  Readings readings;
};

/// Runs probe.cu on the real GPU. Throws an UnavailableError if the card is absent, busy or noisy.
ProbedCard probe_card(const std::atomic<bool>* stop);

/// The text of a GPU description. What cannot be measured is that of the nearest built-in model.
std::string describe_card(const ProbedCard& card, std::string_view name);

}  // namespace gpuvp::platform
