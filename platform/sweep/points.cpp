#include "platform/sweep/points.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "base/error.h"
#include "base/json_writer.h"
#include "base/random.h"
#include "platform/scenario/yaml_tree.h"

namespace gpuvp::platform::sweep {
namespace {

constexpr std::size_t most_points = 10'000;
constexpr std::size_t longest_name = 160;

bool is_one_of(char letter, std::string_view letters) { return letters.find(letter) != std::string_view::npos; }

std::string trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return std::string(text.substr(0, text.find_last_not_of(' ') + 1));
}

/// Where the first value of `list` ends. As in YAML, a quote within a word is no more than a letter.
std::size_t end_of_value(std::string_view list) {
  int depth = 0;
  char quote = 0;
  char previous = ',';
  for (std::size_t at = 0; at < list.size(); ++at) {
    const char letter = list[at];
    if (quote != 0) {
      if (letter == '\\' && quote == '"') ++at;
      if (letter == quote) quote = 0;
    } else if (letter == ',' && depth <= 0) {
      return at;
    } else if (is_one_of(letter, "\"'") && is_one_of(previous, ",:[{'")) {
      quote = letter;
    } else {
      depth += static_cast<int>(is_one_of(letter, "[{")) - static_cast<int>(is_one_of(letter, "]}"));
    }
    if (letter != ' ') previous = letter;
  }
  return list.size();
}

std::string with_plain_letters(std::string text) {
  const auto is_odd = [](unsigned char letter) { return std::isalnum(letter) == 0 && !is_one_of(letter, "._+-"); };
  std::ranges::replace_if(text, is_odd, '_');
  return text;
}

/// Where the name cannot show the keys and values as they are, a digest of them tells it from others.
std::string folder_name(std::span<const Axis> axes, const Point& point) {
  std::string name, exact;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    const std::string_view comma = axis > 0 ? "," : "";
    name += fmt::format("{}{}={}", comma, with_plain_letters(axes[axis].key), with_plain_letters(point.labels[axis]));
    exact += fmt::format("{}{}={}", comma, axes[axis].key, point.labels[axis]);
  }
  if (name == exact && name.size() <= longest_name) return name;
  return fmt::format("{}-{:012x}", name.substr(0, longest_name), stable_hash(exact) >> 16);
}

}  // namespace

Axis parse_axis(std::string_view option) {
  const std::size_t equals = std::min(option.find('='), option.size());
  Axis axis{trimmed(option.substr(0, equals))};
  const std::string place = "--vary " + axis.key;
  std::set<std::string> labels;
  std::string_view rest = option.substr(equals);
  do {
    if (!rest.empty()) rest.remove_prefix(1);
    const std::size_t end = end_of_value(rest);
    const std::string yaml = trimmed(rest.substr(0, end));
    rest.remove_prefix(end);
    if (yaml.empty()) {
      throw InputError(
          fmt::format("{}: a value is missing. Write KEY=A,B,C, as in --vary gpu.sharing=time-slice,mps", place));
    }
    const YamlNode value = parse_yaml_option(yaml, place);
    const std::string label = value.kind == YamlNode::Kind::scalar ? value.text : yaml;
    if (!labels.insert(label).second) throw InputError(fmt::format("{}: \"{}\" comes twice. Keep one", place, label));
    axis.values.push_back({yaml, label});
  } while (!rest.empty());
  return axis;
}

Axis axis_of_cases(std::span<const std::string> names) {
  Axis axis{"case"};
  // A JSON string is a YAML string too.
  for (const std::string& name : names)
    append_json_string(axis.values.emplace_back(Axis::Value{.label = name}).yaml, name);
  return axis;
}

std::vector<Point> combinations(std::span<const Axis> axes) {
  std::vector<Point> points(1);
  for (const Axis& axis : axes) {
    if (std::ranges::count(axes, axis.key, &Axis::key) > 1) {
      throw InputError(fmt::format("--vary {0}: the key comes twice. List all its values, as in {0}=A,B", axis.key));
    }
    if (points.size() * axis.values.size() > most_points) {
      throw InputError(
          fmt::format("--vary {}: a sweep has at most {} points. Split it into several", axis.key, most_points));
    }
    std::vector<Point> longer;
    for (const Point& start : points) {
      for (const Axis::Value& value : axis.values) {
        Point& point = longer.emplace_back(start);
        point.labels.push_back(value.label);
        point.overrides.push_back(axis.key + "=" + value.yaml);
      }
    }
    points = std::move(longer);
  }
  for (Point& point : points) point.name = folder_name(axes, point);
  return points;
}

}  // namespace gpuvp::platform::sweep
