#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gpuvp::platform::sweep {

/// A scenario key, and the values that a sweep gives it.
struct Axis {
  struct Value {
    std::string yaml;
    std::string label;  ///< the same without quotes
  };

  std::string key;
  std::vector<Value> values;
};

/// Reads the KEY=A,B,C of a --vary. A comma within brackets, braces or quotes is part of its value.
Axis parse_axis(std::string_view option);
Axis axis_of_cases(std::span<const std::string> names);

/// One value of each axis.
struct Point {
  std::vector<std::string> labels;
  std::vector<std::string> overrides;  ///< KEY=VALUE
  /// The name of its folder, which needs no quotes in a shell or a URL. It is the same in every sweep that has the
  /// same keys, whatever their other values.
  std::string name;
};

/// The last axis changes fastest. Throws an InputError for a key that comes twice, or for too many points.
std::vector<Point> combinations(std::span<const Axis> axes);

}  // namespace gpuvp::platform::sweep
