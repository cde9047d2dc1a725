#include "base/json_writer.h"

#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "base/utf8.h"

namespace gpuvp {
namespace {

/// Whether the text stands for itself between quotes. It has no early exit, so that it is vectorised.
bool needs_no_escapes(std::string_view text) {
  unsigned char special = 0;
  for (const char letter : text)
    special |= (static_cast<signed char>(letter) < ' ') | (letter == '"') | (letter == '\\');
  return special == 0;
}

void append_escaped(std::string& json, char letter) {
  constexpr std::string_view special = "\"\\\b\f\n\r\t", escapes = "\"\\bfnrt";
  if (const std::size_t found = special.find(letter); found != std::string_view::npos) {
    json += {'\\', escapes[found]};
  } else if (static_cast<unsigned char>(letter) < ' ') {
    json += fmt::format("\\u{:04X}", static_cast<int>(letter));
  } else {
    json += letter;
  }
}

}  // namespace

void append_json_string(std::string& json, std::string_view text) {
  json += '"';
  if (needs_no_escapes(text)) {
    json += text;
  } else {
    for (const char letter : valid_utf8(text)) append_escaped(json, letter);
  }
  json += '"';
}

std::string json_string(std::string_view text) {
  std::string json;
  append_json_string(json, text);
  return json;
}

struct JsonWriter::State {
  enum class Place : std::uint8_t { first, later, after_key };

  void break_line() {
    if (layout == Layout::pretty) text.append(1, '\n').append(2 * depth, ' ');
  }
  /// Writes what comes before a key or a value.
  void separate() {
    if (place == Place::later) text += ',';
    if (place != Place::after_key && depth > 0) break_line();
  }
  void end_value() {
    place = Place::later;
    if (depth == 0) text += '\n';
  }
  void open(char bracket) {
    separate();
    text += bracket;
    ++depth;
    place = Place::first;
  }
  void close(char bracket) {
    --depth;
    if (place != Place::first) break_line();
    text += bracket;
    end_value();
  }

  Layout layout;
  std::string text;
  std::size_t depth = 0;
  Place place = Place::first;
};

JsonWriter::JsonWriter(Layout layout) : state_(std::make_unique<State>(State{layout})) {}

JsonWriter::~JsonWriter() = default;

JsonWriter& JsonWriter::begin_object() {
  state_->open('{');
  return *this;
}

JsonWriter& JsonWriter::end_object() {
  state_->close('}');
  return *this;
}

JsonWriter& JsonWriter::begin_array() {
  state_->open('[');
  return *this;
}

JsonWriter& JsonWriter::end_array() {
  state_->close(']');
  return *this;
}

JsonWriter& JsonWriter::key(std::string_view name) {
  state_->separate();
  append_json_string(state_->text, name);
  state_->text += state_->layout == Layout::pretty ? ": " : ":";
  state_->place = State::Place::after_key;
  return *this;
}

JsonWriter& JsonWriter::null() { return literal("null"); }

JsonWriter& JsonWriter::value(std::string_view text) {
  state_->separate();
  append_json_string(state_->text, text);
  state_->end_value();
  return *this;
}

JsonWriter& JsonWriter::value(double number) {
  if (!std::isfinite(number)) return null();
  std::string text = fmt::format("{}", number);
  if (text.find_first_of(".e") == std::string::npos) text += ".0";  // so that a field keeps its type for readers
  return literal(text);
}

JsonWriter& JsonWriter::literal(std::string_view text) {
  state_->separate();
  state_->text += text;
  state_->end_value();
  return *this;
}

std::size_t JsonWriter::pending_bytes() const { return state_->text.size(); }

std::string JsonWriter::take() { return std::exchange(state_->text, {}); }

}  // namespace gpuvp
