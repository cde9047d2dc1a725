#include "apps/gpuvp/command_line.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <deque>

#include "base/choices.h"
#include "base/shown_text.h"

namespace gpuvp::apps {
namespace {

std::uint32_t parse_count(const std::string& text) {
  std::uint32_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error == std::errc() && *end == '\0' && count > 0) return count;
  throw InputError(fmt::format("expected a whole number from 1, and found \"{}\"", shown(text)));
}

/// For CLI11's "--out: At Most 1 required but received 2" and "--out: 1 required DIR missing".
std::string reworded(const std::string& mismatch) {
  const std::string option = mismatch.substr(0, mismatch.find(':'));
  if (mismatch.ends_with(" missing")) return option + ": it needs a value";
  return mismatch.find("At Most") != std::string::npos ? option + ": it may be given only once" : mismatch;
}

}  // namespace

struct CommandLine::Parser {
  template <class Value>
  CLI::Option* add(std::string_view form, Value& value, const char* help) {
    const std::size_t space = form.find(' ');
    const std::string& name = option_names.emplace_back(form.substr(0, space));
    return app.add_option(name, value, help)->type_name(std::string(form.substr(space + 1)));
  }

  /// CLI11 would take 010 for eight, and would not say what is wrong with -1.
  struct Count {
    std::string option;
    std::optional<std::string> text;
    std::uint32_t* value = nullptr;
  };

  CLI::App app;
  std::vector<std::string> option_names;
  std::deque<Count> counts;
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

void CommandLine::option(std::string_view form, std::uint32_t& count, const char* help) {
  parser_->add(form, parser_->counts.emplace_back(Parser::Count{.value = &count}).text, help);
  parser_->counts.back().option = parser_->option_names.back();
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
    throw InputError(fmt::format("{}. See: {} --help", reworded(error.what()), app.get_name()));
  }
  for (const auto& [option, text, value] : parser_->counts) {
    if (text) *value = parse_option(option, *text, parse_count);
  }
  if (app.remaining_size() == 0) return std::nullopt;
  const std::string word = app.remaining().front();
  if (!word.starts_with('-')) {
    return fmt::format("\"{}\" is one argument too many. See: {} --help", shown(word), app.get_name());
  }
  std::vector<std::string_view> known(parser_->option_names.begin(), parser_->option_names.end());
  known.emplace_back("--help");
  return unknown_choice("option", word, known);
}

}  // namespace gpuvp::apps
