#include "apps/gpuvp/command_line.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <fmt/core.h>

#include <algorithm>

#include "base/choices.h"

namespace gpuvp::apps {

struct CommandLine::Parser {
  template <class Value>
  CLI::Option* add(std::string_view form, Value& value, const char* help) {
    const std::size_t space = form.find(' ');
    const std::string& name = option_names.emplace_back(form.substr(0, space));
    return app.add_option(name, value, help)->type_name(std::string(form.substr(space + 1)));
  }

  CLI::App app;
  std::vector<std::string> option_names;
};

CommandLine::CommandLine(std::string_view command, std::string_view summary, std::vector<std::string> words)
    : words_(std::move(words)), parser_(std::make_unique<Parser>()) {
  parser_->app.name(fmt::format("gpuvp {}", command))->description(std::string(summary))->allow_extras();
}

CommandLine::~CommandLine() = default;

void CommandLine::argument(const char* name, std::string& value, const char* help) {
  parser_->app.add_option(name, value, help)->type_name("")->required();
}

void CommandLine::argument(const char* name, std::optional<std::string>& value, const char* help) {
  parser_->app.add_option(name, value, help)->type_name("");
}

void CommandLine::option(std::string_view form, std::string& value, const char* help) {
  parser_->add(form, value, help);
}

void CommandLine::option(std::string_view form, std::optional<std::string>& value, const char* help) {
  parser_->add(form, value, help);
}

void CommandLine::option(std::string_view form, std::uint32_t& value, const char* help) {
  parser_->add(form, value, help);
}

void CommandLine::option(std::string_view form, std::vector<std::string>& values, const char* help) {
  parser_->add(form, values, help)->allow_extra_args(false);
}

void CommandLine::required_option(std::string_view form, std::string& value, const char* help) {
  parser_->add(form, value, help)->required();
}

void CommandLine::flag(const char* name, bool& value, const char* help) {
  parser_->app.add_flag(parser_->option_names.emplace_back(name), value, std::string(help));
}

void CommandLine::examples(std::initializer_list<std::string_view> commands) {
  std::string text = "Examples:";
  for (const std::string_view command : commands) text += fmt::format("\n  {}", command);
  parser_->app.footer(text);
}

std::vector<std::string> CommandLine::take_words_after_dashes() {
  const auto dashes = std::ranges::find(words_, "--");
  if (dashes == words_.end()) return {};
  std::vector<std::string> rest(dashes + 1, words_.end());
  words_.erase(dashes, words_.end());
  return rest;
}

void CommandLine::parse() {
  if (const std::optional<std::string> complaint = parse_leniently()) throw InputError(*complaint);
}

std::optional<std::string> CommandLine::parse_leniently() {
  CLI::App& app = parser_->app;
  try {
    app.parse(std::vector(words_.rbegin(), words_.rend()));
  } catch (const CLI::CallForHelp&) {
    fmt::print("{}", app.help());
    throw HelpShown();
  } catch (const CLI::ParseError& error) {
    throw InputError(fmt::format("{}. See: {} --help", error.what(), app.get_name()));
  }
  if (app.remaining_size() == 0) return std::nullopt;
  std::vector<std::string_view> known(parser_->option_names.begin(), parser_->option_names.end());
  known.emplace_back("--help");
  return unknown_choice("option", app.remaining().front(), known);
}

}  // namespace gpuvp::apps
