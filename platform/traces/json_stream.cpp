#include "platform/traces/json_stream.h"

#include <fmt/core.h>
#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <array>
#include <vector>

#include "base/error.h"
#include "base/units.h"
#include "platform/traces/json_mender.h"

namespace gpuvp::platform {
namespace {

constexpr std::size_t piece_size = 1 << 16;
constexpr std::size_t deepest_nesting = 64;
constexpr Bytes longest_string = 16_MiB;

// NOLINTBEGIN(readability-identifier-naming): RapidJSON dictates the names.

/// A RapidJSON input stream of mended text. A zero byte stands for its end.
class Input {
 public:
  using Ch = char;

  explicit Input(UnpackedFile& file) : file_(file) { refill(); }

  char Peek() const { return *next_; }
  char Take() {
    const char letter = *next_;
    if (++next_ >= mended_end_) refill();
    return letter;
  }
  std::size_t Tell() const { return bytes_before_ + (next_ - buffer_.data()); }
  // Only for parsing in place.
  static char* PutBegin() { return nullptr; }
  static void Put(char /*letter*/) {}
  static std::size_t PutEnd(char* /*start*/) { return 0; }

  /// The parser holds a string whole, so the text between two calls of this is limited.
  void note_progress() { pieces_without_progress_ = 0; }
  /// Whether the rest has no closing bracket, and so cannot end a document.
  bool is_near_end() const {
    return is_last_ && std::none_of(next_, mended_end_, [](char letter) { return letter == '}' || letter == ']'; });
  }
  std::uint64_t line() const {
    const std::string_view taken(buffer_.data(), next_);
    std::uint64_t line = 1 + lines_before_;
    // Several times faster than std::count.
    for (auto at = taken.find('\n'); at != std::string_view::npos; at = taken.find('\n', at + 1)) ++line;
    return line;
  }

 private:
  [[gnu::noinline]] void refill() {
    if (is_last_) {
      next_ = mended_end_;
      return;
    }
    if (++pieces_without_progress_ > longest_string.count / piece_size) {
      throw InputError(fmt::format("line {}: a value is longer than the limit of {}", line(), to_text(longest_string)));
    }
    bytes_before_ = Tell();
    lines_before_ = line() - 1;
    const std::size_t kept = std::copy(mended_end_, read_end_, buffer_.data()) - buffer_.data();
    const std::size_t size = kept + file_.read({buffer_.data() + kept, piece_size - kept});
    is_last_ = size < piece_size;
    buffer_[size] = '\0';
    next_ = buffer_.data();
    read_end_ = next_ + size;
    mended_end_ = next_ + mender_.mend({buffer_.data(), size}, is_last_);
  }

  UnpackedFile& file_;
  JsonMender mender_;
  std::vector<char> buffer_ = std::vector<char>(piece_size + 1);
  const char* next_ = buffer_.data();
  const char* mended_end_ = next_;
  const char* read_end_ = next_;
  bool is_last_ = false;
  std::uint64_t bytes_before_ = 0;
  std::uint64_t lines_before_ = 0;
  std::size_t pieces_without_progress_ = 0;
};

/// A RapidJSON handler that keeps the path for a JsonVisitor.
class PathTracker : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, PathTracker> {
 public:
  PathTracker(Input& input, JsonVisitor& visitor) : input_(input), visitor_(visitor) {}

  bool String(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    input_.note_progress();
    visitor_.on_value({keys_.data(), key_count_}, {text, size});
    return true;
  }
  bool Key(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    input_.note_progress();
    keys_[key_count_ - 1].assign(text, size);
    return true;
  }
  bool StartObject() {
    descend();
    ++key_count_;
    return true;
  }
  bool EndObject(rapidjson::SizeType /*members*/) {
    --nesting_;
    visitor_.on_object_end({keys_.data(), --key_count_});
    return true;
  }
  bool StartArray() {
    if (nesting_ == 0) ++key_count_;
    descend();
    visitor_.on_array_start();
    return true;
  }
  bool EndArray(rapidjson::SizeType /*elements*/) {
    --nesting_;
    visitor_.on_array_end();
    return true;
  }

 private:
  void descend() {
    if (++nesting_ <= deepest_nesting) return;
    throw InputError(fmt::format("line {}: nested deeper than the limit of {}", input_.line(), deepest_nesting));
  }

  Input& input_;
  JsonVisitor& visitor_;
  std::array<std::string, deepest_nesting> keys_;
  std::size_t key_count_ = 0;
  std::size_t nesting_ = 0;
};

// NOLINTEND(readability-identifier-naming)

}  // namespace

void read_json(UnpackedFile& file, JsonVisitor& visitor) {
  Input input(file);
  PathTracker tracker(input, visitor);
  constexpr unsigned flags = rapidjson::kParseNumbersAsStringsFlag | rapidjson::kParseTrailingCommasFlag;
  const rapidjson::ParseResult result = rapidjson::Reader().Parse<flags>(input, tracker);
  if (!result.IsError()) return;

  constexpr std::string_view way_out = "write it again with prof.export_chrome_trace(\"trace.json.gz\")";
  if (input.is_near_end() && result.Code() != rapidjson::kParseErrorDocumentRootNotSingular) {
    throw InputError(
        fmt::format("the trace is truncated: it ends at line {}, in the middle of its JSON. Copy the file "
                    "again, or {} and let the program finish",
                    input.line(), way_out));
  }
  throw InputError(fmt::format("line {} (byte {}) is not valid JSON: {} Mend that line, or {}", input.line(),
                               result.Offset(), rapidjson::GetParseError_En(result.Code()), way_out));
}

}  // namespace gpuvp::platform
