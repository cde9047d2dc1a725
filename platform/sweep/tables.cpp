#include "platform/sweep/tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "base/csv_text.h"
#include "base/json_writer.h"
#include "base/shown_text.h"
#include "platform/results/text_table.h"
#include "platform/sweep/figures.h"

namespace gpuvp::platform::sweep {
namespace {

namespace fs = std::filesystem;
using Row = SweepResults::Row;

constexpr std::size_t most_rows_shown = 48;
constexpr std::size_t most_figures_shown = 5;

/// A figure that the terminal may show, by the end of its name. The first are the likeliest to be the answer.
struct Headline {
  std::string_view ending;
  std::string_view title;
  enum { factor, time, share, number } kind;
};
constexpr Headline headlines[] = {
    {"slowdown", "slowdown", Headline::factor},
    {"latency.p99_seconds", "p99 latency", Headline::time},
    {"missed_deadlines", "missed", Headline::number},
    {"finish_seconds", "finish", Headline::time},
    {"jobs.gpu_allocation", "GPUs allocated", Headline::share},
    {"jobs.wait.mean_seconds", "mean wait", Headline::time},
    {"jobs.wait.p99_seconds", "p99 wait", Headline::time},
    {"gpus.utilization", "GPUs busy", Headline::share},
    {"simulated_seconds", "simulated", Headline::time},
};

/// A cause names files as the command line did, and the results must not depend on that.
std::string without_folder(std::string cause, const fs::path& scenario) {
  for (const fs::path& folder : {fs::absolute(scenario).parent_path(), fs::current_path()}) {
    const std::string prefix = folder / "";
    if (!folder.has_relative_path()) continue;
    for (std::size_t at = 0; (at = cause.find(prefix, at)) != std::string::npos;) cause.erase(at, prefix.size());
  }
  return cause;
}

std::string_view status_of(const Row& row) { return row.cause.empty() ? "finished" : "failed"; }

std::string folder_of(const Row& row) { return fmt::format("{}/{}", points_folder, row.point.name); }

std::string cell_of(const std::string& figure, const Headline& headline) {
  if (figure.empty()) return std::string(no_value);
  const double value = std::strtod(figure.c_str(), nullptr);
  constexpr double hour = 3600;
  switch (headline.kind) {
    case Headline::factor:
      return fmt::format("{:.2f}x", value);
    case Headline::time:
      return value < hour ? to_text(from_seconds(value)) : fmt::format("{:.1f} h", value / hour);
    case Headline::share:
      return fmt::format("{:.1f}%", 100 * value);
    default:
      return figure;
  }
}

/// Each starts with its title.
std::vector<std::vector<std::string>> headline_columns(const SweepResults& results, std::span<const Row> rows) {
  constexpr std::string_view of_tenant = "tenants.";
  std::vector<std::vector<std::string>> columns;
  for (const Headline& headline : headlines) {
    for (std::size_t figure = 0; figure < results.figure_names.size(); ++figure) {
      std::string_view name = results.figure_names[figure];
      if (!name.ends_with(headline.ending)) continue;
      name.remove_suffix(headline.ending.size());
      std::vector<std::string>& cells = columns.emplace_back(1, std::string(headline.title));
      if (name.starts_with(of_tenant)) {
        cells[0] = shown(name.substr(of_tenant.size(), name.size() - of_tenant.size() - 1)) + " " + cells[0];
      }
      for (const Row& row : rows) cells.push_back(cell_of(row.figures[figure], headline));
    }
  }
  const auto varies = [](const std::vector<std::string>& cells) {
    const auto first = std::find_if(cells.begin() + 1, cells.end(), [](auto& cell) { return cell != no_value; });
    return std::any_of(first, cells.end(), [&](auto& cell) { return cell != no_value && cell != *first; });
  };
  if (std::ranges::any_of(columns, varies)) std::erase_if(columns, std::not_fn(varies));
  columns.resize(std::min(columns.size(), most_figures_shown));
  return columns;
}

/// "gpu.count=4 seed=1 "
std::string values_of(const SweepResults& results, const Row& row) {
  std::string values;
  for (std::size_t key = 0; key < results.keys.size(); ++key) {
    values += fmt::format("{}={} ", results.keys[key], shown(row.point.labels[key]));
  }
  return values;
}

/// Why the point's figures are missing, or are not those of the whole log. Empty if they are.
std::string caveat_line(const SweepResults& results, const Row& row) {
  if (!row.cause.empty()) return fmt::format("{}failed: {}\n", values_of(results, row), row.cause);
  const auto column = std::ranges::find(results.figure_names, "jobs.status.never_fits");
  if (column == results.figure_names.end()) return {};
  const std::uint64_t misfits = std::strtoull(row.figures[column - results.figure_names.begin()].c_str(), nullptr, 10);
  if (misfits == 0) return {};
  return fmt::format("{}leaves out {} that can never fit\n", values_of(results, row), counted(misfits, "job", "jobs"));
}

/// Whether there are points that differ in this key alone, and all such have the same figures.
bool changes_nothing(const SweepResults& results, std::size_t key) {
  std::map<std::vector<std::string>, const Row*> by_other_values;
  for (const Row& row : results.rows) {
    std::vector<std::string> others = row.point.labels;
    others[key].clear();
    const Row* first = by_other_values.try_emplace(std::move(others), &row).first->second;
    if (!row.cause.empty() || first->figures != row.figures) return false;
  }
  return by_other_values.size() < results.rows.size();
}

}  // namespace

SweepResults gather(const Plan& plan, const Sweep& sweep) {
  SweepResults results{plan.keys};
  std::map<std::string, std::size_t> columns;
  for (const PointRun& run : sweep.runs()) {
    Row& row = results.rows.emplace_back(Row{run.point, without_folder(run.cause, plan.scenario)});
    if (run.state != PointRun::State::finished) continue;
    PointSummary summary = read_summary(run.folder.summary());
    row.backend = summary.backend;
    for (Figure& figure : summary.figures) {
      // A summary repeats some settings, such as jobs.fill, and no two columns may have one title.
      if (std::ranges::count(plan.keys, figure.name) > 0) continue;
      const auto [column, is_new] = columns.try_emplace(figure.name, columns.size());
      if (is_new) results.figure_names.push_back(figure.name);
      row.figures.resize(columns.size());
      row.figures[column->second] = std::move(figure.text);
    }
  }
  for (Row& row : results.rows) row.figures.resize(columns.size());
  return results;
}

std::string sweep_csv(const SweepResults& results) {
  std::string text;
  const auto add = [&](std::span<const std::string> cells) {
    for (const std::string& cell : cells) text += csv_text(cell) + ',';
  };
  add(results.keys);
  text += "status,";
  add(results.figure_names);
  text += "backend,folder,cause\n";
  for (const Row& row : results.rows) {
    add(row.point.labels);
    text += fmt::format("{},", status_of(row));
    add(row.figures);
    text += fmt::format("{},{},{}\n", row.backend, csv_text(folder_of(row)), csv_text(row.cause));
  }
  return text;
}

std::string sweep_json(const SweepResults& results) {
  JsonWriter json(JsonWriter::Layout::compact);
  const auto write_texts = [&](std::string_view key, std::span<const std::string> texts) {
    json.key(key).begin_array();
    for (const std::string& text : texts) json.value(text);
    json.end_array();
  };
  json.begin_object();
  write_texts("keys", results.keys);
  write_texts("figures", results.figure_names);
  json.key("points").begin_array();
  for (const Row& row : results.rows) {
    json.begin_object().field("folder", folder_of(row));
    write_texts("values", row.point.labels);
    if (!row.cause.empty()) json.field("cause", row.cause);
    json.key("figures").begin_array();
    for (const std::string& figure : row.figures) json.literal(figure.empty() ? "null" : figure);
    json.end_array().end_object();
  }
  return json.end_array().end_object().take();
}

std::string sweep_table(const SweepResults& results) {
  const std::span<const Row> rows = std::span(results.rows).first(std::min(results.rows.size(), most_rows_shown));
  std::vector<std::vector<std::string>> columns;
  for (std::size_t key = 0; key < results.keys.size(); ++key) {
    columns.push_back({results.keys[key]});
    for (const Row& row : rows) columns.back().push_back(shown(row.point.labels[key]));
  }
  columns.push_back({"status"});
  for (const Row& row : rows) columns.back().emplace_back(status_of(row));
  std::ranges::move(headline_columns(results, rows), std::back_inserter(columns));

  std::string text = text_table(columns);
  if (rows.size() < results.rows.size()) text += fmt::format("and {} more\n", results.rows.size() - rows.size());
  for (const Row& row : results.rows) text += caveat_line(results, row);
  for (std::size_t key = 0; key < results.keys.size(); ++key) {
    if (changes_nothing(results, key)) text += fmt::format("{} changed no figure\n", results.keys[key]);
  }
  return text;
}

}  // namespace gpuvp::platform::sweep
