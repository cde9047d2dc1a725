#include "base/json_writer.h"

#include <fmt/core.h>
#include <rapidjson/prettywriter.h>

#include <cmath>
#include <optional>
#include <utility>

#include "base/utf8.h"

namespace gpuvp {
namespace {

/// A RapidJSON output stream.
struct Output {
  using Ch = char;

  void Put(char letter) { text += letter; }  // NOLINT(readability-identifier-naming)
  void Flush() {}                            // NOLINT(readability-identifier-naming)

  std::string text;
};

/// Whether the text stands for itself between quotes. It has no early exit, so that it is vectorised.
bool needs_no_escapes(std::string_view text) {
  unsigned char special = 0;
  for (const char letter : text)
    special |= (static_cast<signed char>(letter) < ' ') | (letter == '"') | (letter == '\\');
  return special == 0;
}

}  // namespace

void append_json_string(std::string& json, std::string_view text) {
  if (needs_no_escapes(text)) {
    json.append(1, '"').append(text).append(1, '"');
    return;
  }
  json += JsonWriter(JsonWriter::Layout::compact).value(text).take();
  json.pop_back();  // the document's newline
}

struct JsonWriter::State {
  /// RapidJSON's two writers have the same functions, but none is virtual.
  template <class Action>
  void write(Action action) {
    pretty ? action(*pretty) : action(compact);
    if (pretty ? pretty->IsComplete() : compact.IsComplete()) output.Put('\n');
  }

  Output output;
  rapidjson::Writer<Output> compact{output};
  std::optional<rapidjson::PrettyWriter<Output>> pretty;
};

JsonWriter::JsonWriter(Layout layout) : state_(std::make_unique<State>()) {
  if (layout == Layout::pretty) state_->pretty.emplace(state_->output).SetIndent(' ', 2);
}

JsonWriter::~JsonWriter() = default;

JsonWriter& JsonWriter::begin_object() {
  state_->write([](auto& writer) { writer.StartObject(); });
  return *this;
}

JsonWriter& JsonWriter::end_object() {
  state_->write([](auto& writer) { writer.EndObject(); });
  return *this;
}

JsonWriter& JsonWriter::begin_array() {
  state_->write([](auto& writer) { writer.StartArray(); });
  return *this;
}

JsonWriter& JsonWriter::end_array() {
  state_->write([](auto& writer) { writer.EndArray(); });
  return *this;
}

// RapidJSON knows from the position whether a string is a key.
JsonWriter& JsonWriter::key(std::string_view name) { return value(name); }

JsonWriter& JsonWriter::null() { return literal("null"); }

JsonWriter& JsonWriter::value(std::string_view text) {
  const std::string valid = valid_utf8(text);
  state_->write([&](auto& writer) { writer.String(valid.data(), static_cast<rapidjson::SizeType>(valid.size())); });
  return *this;
}

// RapidJSON's own digits are not always the fewest.
JsonWriter& JsonWriter::value(double number) {
  if (!std::isfinite(number)) return null();
  std::string text = fmt::format("{}", number);
  if (text.find_first_of(".e") == std::string::npos) text += ".0";  // so that a field keeps its type for readers
  return literal(text);
}

JsonWriter& JsonWriter::literal(std::string_view text) {
  state_->write([&](auto& writer) {
    writer.RawValue("", 0, rapidjson::kNumberType);  // the separator: RapidJSON would copy the text letter by letter
    state_->output.text.append(text);
  });
  return *this;
}

std::size_t JsonWriter::pending_bytes() const { return state_->output.text.size(); }

std::string JsonWriter::take() { return std::exchange(state_->output.text, {}); }

}  // namespace gpuvp
