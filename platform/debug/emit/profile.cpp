#include "platform/debug/emit/profile.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "base/json_writer.h"

namespace gpuvp::platform {
namespace {

constexpr int format_version = 1;
constexpr std::array<std::string_view, time_use_count> use_names{"executing", "system", "gpu", "blocked", "core"};

std::string table_row(const FunctionTime& function, Time all) {
  const double share = all > Time{} ? to_seconds(function.total()) / to_seconds(all) : 0;
  std::string row = fmt::format("{:5.1f}% {:>10}", 100 * share, to_text(function.total()));
  for (const Time time : function.by_use) row += fmt::format(" {:>10}", time > Time{} ? to_text(time) : "-");
  return row + fmt::format(" {:>13}  {}\n", function.instructions, function.name);
}

}  // namespace

Time FunctionTime::total() const { return std::accumulate(by_use.begin(), by_use.end(), Time{}, later_by); }

void FunctionTime::add(const FunctionTime& other) {
  instructions += other.instructions;
  std::ranges::transform(by_use, other.by_use, by_use.begin(), later_by);
}

std::string profile_table(std::span<const Profile> profiles) {
  std::string table;
  for (const Profile& profile : profiles) {
    table += fmt::format("{}Tenant \"{}\": simulated time by function, summed over its threads\n\n{:>6} {:>10}",
                         table.empty() ? "" : "\n", profile.tenant, "share", "total");
    for (const std::string_view use : use_names) table += fmt::format(" {:>10}", use);
    table += fmt::format(" {:>13}  function\n", "instructions");

    FunctionTime all{.name = "(all)"};
    for (const FunctionTime& function : profile.functions) all.add(function);
    table += table_row(all, all.total());
    for (const FunctionTime& function : profile.functions) table += table_row(function, all.total());
  }
  return table;
}

std::string profile_json(std::span<const Profile> profiles) {
  JsonWriter json;
  json.begin_object().field("version", format_version).key("tenants").begin_object();
  for (const Profile& profile : profiles) {
    json.key(profile.tenant).begin_object().key("functions").begin_array();
    for (const FunctionTime& function : profile.functions) {
      json.begin_object().field("name", function.name).field("instructions", function.instructions);
      json.key("seconds").begin_object().field("total", to_seconds(function.total()));
      for (std::size_t use = 0; use < use_names.size(); ++use)
        json.field(use_names[use], to_seconds(function.by_use[use]));
      json.end_object().end_object();
    }
    json.end_array().end_object();
  }
  return json.end_object().end_object().take();
}

}  // namespace gpuvp::platform
