#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace gpuvp::apps {

/// The help was asked for and has been printed, so the command has nothing more to do.
class HelpShown : public std::exception {};

/// The words after a subcommand's name. The command declares what it takes, and calls `parse` to have it filled in.
/// Only command_line.cpp sees CLI11, which is slow to compile.
class CommandLine {
 public:
  CommandLine(std::string_view command, std::string_view summary, std::vector<std::string> words);
  ~CommandLine();

  // Positional arguments, in order. One that is no std::optional must be given.
  void argument(const char* name, std::string& value, const char* help);
  void argument(const char* name, std::optional<std::string>& value, const char* help);

  // `form` is the option as the help shows it: "--out DIR". A value keeps what it holds if its option is not given.
  void option(std::string_view form, std::string& value, const char* help);
  void option(std::string_view form, std::optional<std::string>& value, const char* help);
  /// It takes a whole number from 1.
  void option(std::string_view form, std::uint32_t& count, const char* help);
  /// It may be given many times.
  void option(std::string_view form, std::vector<std::string>& values, const char* help);
  void required_option(std::string_view form, std::string& value, const char* help);
  void flag(const char* name, bool& value, const char* help);

  void examples(std::initializer_list<std::string_view> commands);
  /// Takes away the words after `--`, so that `parse` does not judge them.
  std::vector<std::string> take_words_after_dashes();

  /// Throws HelpShown, or an InputError.
  void parse();
  /// The same, but the complaint about a word that is no option is returned and not thrown.
  std::optional<std::string> parse_leniently();

  /// For a command that reads them itself.
  const std::vector<std::string>& words() const { return words_; }

 private:
  struct Parser;

  std::vector<std::string> words_;
  std::unique_ptr<Parser> parser_;
};

/// Returns `parse(text)`. Its InputError gets the option's name as its place.
template <class Parse>
auto parse_option(std::string_view name, const std::string& text, Parse parse) {
  try {
    return parse(text);
  } catch (const InputError& error) {
    throw InputError(std::string(name) + ": " + error.what());
  }
}

}  // namespace gpuvp::apps
