#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "platform/cluster/results/figures.h"

namespace gpuvp {
class JsonWriter;
}

namespace gpuvp::platform::cluster {

/// What a run of a study writes, which docs/cluster.md describes.
struct StudyResults {
  const LoadedStudy& loaded;
  const Outcome& outcome;
  Figures figures = add_up(loaded, outcome);

  /// Of the scenario, the log and the run.
  std::vector<std::string> notices() const;
  std::string summary_json() const;
  /// The cluster's state over time.
  std::string cluster_csv() const;
  /// A row for each job, so it goes to disk as it is made.
  void write_jobs_csv(const std::filesystem::path& path) const;
  /// A few lines for the terminal.
  std::string table() const;
};

// For `gpuvp inspect` too.

void write_texts(JsonWriter& json, std::string_view name, const std::vector<std::string>& texts);
/// Adds `skipped_rows` and `bad_rows` to the open object.
void write_skipped_rows(JsonWriter& json, const LogContents& contents);
/// "181 (job step: 179, bad row: 2)"
std::string skipped_rows_text(const LogContents& contents);

}  // namespace gpuvp::platform::cluster
