#include "platform/sweep/outline.h"

#include "base/json_writer.h"
#include "platform/cluster/scenario/study_reader.h"
#include "platform/scenario/scenario_document.h"

namespace gpuvp::platform::sweep {
namespace {

void append_settings(std::string& text, const YamlNode& node) {
  append_json_string(text, node.key);
  text += std::to_string(static_cast<int>(node.kind));
  append_json_string(text, node.text);
  for (const YamlNode& child : node.children) append_settings(text, child);
  text += '\n';
}

}  // namespace

ScenarioOutline outline_scenario(const std::filesystem::path& path, std::span<const std::string> overrides) {
  const ScenarioDocument document(path, overrides);
  ScenarioOutline outline;
  if (document.has_jobs()) {
    cluster::check_study(document);
  } else {
    outline.programs = check_keys_and_list_programs(document);
  }
  append_settings(outline.settings, document.root().node());
  outline.files = document.named_files();
  return outline;
}

}  // namespace gpuvp::platform::sweep
