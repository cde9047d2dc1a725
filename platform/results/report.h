#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpuvp::platform {

struct Results;
struct Scenario;

inline constexpr std::string_view report_file = "report.html";

/// report.html: the page of page/, with results in it. The page shows what it finds, by the names of the parts.
class Report {
 public:
  /// `subject` is the scenario or the program. Its folder is left out.
  explicit Report(const std::filesystem::path& subject);

  /// A name that ends in ".json" has JSON, and any other has text, such as CSV.
  void add(std::string_view name, std::string text);
  /// What was simulated, for the diagram of the platform.
  void add_setup(const Scenario& scenario);
  /// summary.json, and what the results hold for the page alone, which is moved out of them.
  void add_run(Results& results);

  /// Writes `report_file` in `folder`. If that fails, the file is left empty, and a notice says why.
  [[nodiscard]] std::optional<std::string> write(const std::filesystem::path& folder) const;

 private:
  struct Part {
    std::string name, json;
  };

  std::vector<Part> parts_;
};

}  // namespace gpuvp::platform
