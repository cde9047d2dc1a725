#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace gpuvp {

/// Writes one JSON document piece by piece:
///
///     JsonWriter json;
///     json.begin_object().field("version", 1).key("gpus").begin_array().value(0.97).end_array().end_object();
///     replace_file(path, json.take());
///
/// The text is always valid: bytes that are not UTF-8 become U+FFFD, and a number that is not finite becomes null.
class JsonWriter {
 public:
  enum class Layout { pretty, compact };

  explicit JsonWriter(Layout layout = Layout::pretty);
  ~JsonWriter();

  JsonWriter& begin_object();
  JsonWriter& end_object();
  JsonWriter& begin_array();
  JsonWriter& end_array();
  JsonWriter& key(std::string_view name);

  JsonWriter& null();
  JsonWriter& value(std::string_view text);
  /// In the fewest digits that read back as the same number.
  JsonWriter& value(double number);
  template <std::integral Integer>
  JsonWriter& value(Integer number) {
    if constexpr (std::same_as<Integer, bool>) return literal(number ? "true" : "false");
    return literal(std::to_string(number));
  }

  template <class Value>
  JsonWriter& field(std::string_view name, const Value& content) {
    return key(name).value(content);
  }

  /// Writes `text`, which must be valid JSON, as one value. For callers that write millions of like objects.
  JsonWriter& literal(std::string_view text);

  /// The size of the text that `take` would give.
  std::size_t pending_bytes() const;
  /// The text written since the last call. A long document goes to disk in such pieces. A newline ends the last.
  std::string take();

 private:
  struct State;

  std::unique_ptr<State> state_;
};

/// Appends `text` to `json` as a JSON string, with its quotes.
void append_json_string(std::string& json, std::string_view text);
/// The same by itself. It is a YAML string too.
std::string json_string(std::string_view text);

}  // namespace gpuvp
