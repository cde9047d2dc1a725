#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gpuvp::apps {

class Marker;

/// One row of the table in lab.cpp. Its folder has the handout, README.md, and the files to begin with, in starter/.
struct Lab {
  std::string_view folder;  ///< starts with its number
  std::string_view title;
  std::string_view work;  ///< the one file that a student changes
  void (*check)(Marker&) = nullptr;
  std::string_view library;  ///< a built plugin that comes with the starter, if any

  int number() const { return folder.front() - '0'; }
  bool needs_cuda() const { return work.ends_with(".cuh"); }
  /// All that `gpuvp lab start` copies.
  std::vector<std::filesystem::path> files() const;
};

std::span<const Lab> all_labs();

/// Copies those of the lab's files that `folder` lacks, and returns their names.
std::vector<std::string> hand_out(const Lab& lab, const std::filesystem::path& folder);

}  // namespace gpuvp::apps
