#include "platform/scenario/yaml_tree.h"

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/mark.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <optional>
#include <sstream>

#include "base/error.h"
#include "base/files.h"
#include "base/split.h"
#include "base/utf8.h"

namespace gpuvp::platform {
namespace {

using Kind = YamlNode::Kind;

constexpr Bytes largest_file = 1_MiB;
constexpr std::size_t deepest_nesting = 32;
constexpr std::string_view no_break_space = "\u00a0";
constexpr std::string_view no_break_advice =
    "The file has no-break spaces, as text from a web page may. Use plain ones";

struct Extent {
  std::size_t bytes = 0;
  std::size_t depth = 0;
};

Extent extent_of(const YamlNode& node) {
  Extent extent{sizeof(node) + node.text.size() + node.key.size() + node.place.size() + node.key_place.size()};
  for (const YamlNode& child : node.children) {
    const Extent below = extent_of(child);
    extent = {extent.bytes + below.bytes, std::max(extent.depth, below.depth + 1)};
  }
  return extent;
}

[[noreturn]] void fail(std::string_view place, std::string_view cause) {
  throw InputError(fmt::format("{}: {}", place, cause));
}

/// YAML allows a lone CR as a line end, and yaml-cpp does not know it.
std::string with_line_feeds(std::string text) {
  const auto encoded = [&](char letter) -> std::string {
    if (text.starts_with("\xff\xfe")) return {letter, '\0'};
    if (text.starts_with("\xfe\xff")) return {'\0', letter};
    return {letter};
  };
  const std::string carriage_return = encoded('\r');
  const std::string line_feed = encoded('\n');
  const std::size_t width = line_feed.size();
  for (std::size_t at = 0; at < text.size(); at += width) {
    const std::string_view rest = std::string_view(text).substr(at);
    if (rest.starts_with(carriage_return) && !rest.substr(width).starts_with(line_feed)) {
      text.replace(at, width, line_feed);
    }
  }
  return text;
}

/// As in `seed:3` and `seed = 3`.
bool has_misspelt_colon(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of(' '), line.size()));
  const std::size_t after_key = line.find_first_not_of("abcdefghijklmnopqrstuvwxyz_ ");
  if (after_key == 0 || after_key == std::string_view::npos || after_key + 1 == line.size()) return false;
  return line[after_key] == '=' || (line[after_key] == ':' && std::isgraph(line[after_key + 1] & 0xff) != 0);
}

/// The parser's own words name none of these common causes.
std::string syntax_advice(std::string_view text, const YAML::Exception& error) {
  constexpr int longest_plain_key = 1024;
  const YAML::Mark& mark = error.mark;
  if (text.find("```") != std::string_view::npos) return "Remove the lines of ```, which are Markdown's";
  if (text.find("\n\t") != std::string_view::npos) return "Indent with spaces, not tabs";
  if (text.find(no_break_space) != std::string_view::npos) return std::string(no_break_advice);
  // The parser takes such a line for the start of a long value, and stumbles only at the next key.
  const std::vector<std::string> lines = split_fields(text, '\n');
  for (int line = std::max(mark.line - 1, 0); line <= mark.line && line < std::ssize(lines); ++line) {
    if (lines.size() > 1 && has_misspelt_colon(lines[line])) {
      return fmt::format("Line {} needs a colon and a space after its key", line + 1);
    }
  }
  if (mark.column > longest_plain_key && error.msg == YAML::ErrorMsg::MAP_VALUE) {
    return R"(A key of over 1024 bytes is written "? KEY", with ": VALUE" below it)";
  }
  return "Check the indentation, brackets and quotes";
}

/// Replaces a `<<` key with those members of its maps that `map` lacks, and refuses a key that comes twice.
void finish_map(YamlNode& map) {
  std::map<std::string, std::string> places;
  for (const YamlNode& member : map.children) {
    const auto [first, is_new] = places.emplace(member.key, member.key_place);
    if (is_new) continue;
    fail(member.key_place, fmt::format("duplicate key \"{}\", also at {}. Keep one", member.key, first->second));
  }
  const auto merge = std::ranges::find(map.children, "<<", &YamlNode::key);
  if (merge == map.children.end()) return;
  std::vector<YamlNode> sources = merge->kind == Kind::list ? merge->children : std::vector{*merge};
  map.children.erase(merge);
  for (YamlNode& source : sources) {
    if (source.kind != Kind::map) fail(source.place, "<< takes a map or a list of maps, as in <<: *defaults");
    for (YamlNode& member : source.children) {
      if (places.emplace(member.key, member.key_place).second) map.children.push_back(std::move(member));
    }
  }
}

/// yaml-cpp's own tree keeps both of two equal keys, and lets aliases form cycles.
class TreeBuilder : public YAML::EventHandler {
 public:
  TreeBuilder(std::string_view source, bool is_option) : source_(source), is_option_(is_option) {}

  YamlNode build(const std::string& text) {
    std::istringstream stream(text);
    root_ = node_at({}, Kind::null);
    try {
      YAML::Parser parser(stream);
      // The second call looks for text after the document.
      if (parser.HandleNextDocument(*this)) parser.HandleNextDocument(*this);
    } catch (const YAML::Exception& error) {
      fail(place_of(error.mark), fmt::format("not valid YAML ({}). {}", error.msg, syntax_advice(text, error)));
    }
    return std::move(root_);
  }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { add(node_at(mark, Kind::null), anchor); }
  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& value) override {
    YamlNode node = node_at(mark, Kind::scalar);
    // A path on the command line may hold any bytes.
    if (!is_option_ && valid_utf8(value) != value) fail(node.place, "this text is not UTF-8. Save the file as UTF-8");
    node.text = value;
    add(std::move(node), anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) fail(place_of(mark), "an alias cannot stand within the value that it names");
    account_for(found->second, place_of(mark));
    add(found->second, YAML::NullAnchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open_.push_back({node_at(mark, Kind::list), anchor});
  }
  void OnSequenceEnd() override { close(); }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open_.push_back({node_at(mark, Kind::map), anchor});
  }
  void OnMapEnd() override {
    finish_map(open_.back().node);
    close();
  }

 private:
  struct Collection {
    YamlNode node;
    YAML::anchor_t anchor = YAML::NullAnchor;
    std::optional<YamlNode> key;  // whose value comes next
  };

  std::string place_of(const YAML::Mark& mark) const {
    return is_option_ ? source_ : fmt::format("{}:{}:{}", source_, mark.line + 1, mark.column + 1);
  }

  YamlNode node_at(const YAML::Mark& mark, Kind kind) {
    YamlNode node{.kind = kind, .place = place_of(mark), .is_from_command_line = is_option_};
    account_for(node, node.place);
    return node;
  }

  void account_for(const YamlNode& node, std::string_view place) {
    const Extent extent = extent_of(node);
    if (open_.size() + extent.depth > deepest_nesting) {
      fail(place, fmt::format("nested deeper than the limit of {}", deepest_nesting));
    }
    bytes_ += extent.bytes;
    if (bytes_ > largest_tree.count) {
      fail(place, fmt::format("with its aliases expanded, the file is over the limit of {}", to_text(largest_tree)));
    }
  }

  void close() {
    Collection closed = std::move(open_.back());
    open_.pop_back();
    add(std::move(closed.node), closed.anchor);
  }

  void add(YamlNode node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) {
      account_for(node, node.place);
      anchors_[anchor] = node;
    }
    if (open_.empty()) return set_root(std::move(node));
    Collection& parent = open_.back();
    if (parent.node.kind == Kind::map && !parent.key) {
      if (node.kind != Kind::scalar) fail(node.place, "expected a key here. Put a key such as null in quotes");
      if (node.text.find(no_break_space) != std::string::npos) fail(node.place, no_break_advice);
      parent.key = std::move(node);
      return;
    }
    if (parent.key) {
      if (node.kind == Kind::null) node.place = parent.key->place;  // the parser gives that of the next key
      node.key = std::move(parent.key->text);
      node.key_place = std::move(parent.key->place);
      parent.key.reset();
    }
    parent.node.children.push_back(std::move(node));
  }

  void set_root(YamlNode node) {
    if (node.kind == Kind::null) return;
    if (root_.kind != Kind::null) fail(node.place, "a second YAML document starts here, and only one can be used");
    root_ = std::move(node);
  }

  std::string source_;
  bool is_option_;
  YamlNode root_;
  std::vector<Collection> open_;
  std::map<YAML::anchor_t, YamlNode> anchors_;
  std::size_t bytes_ = 0;
};

}  // namespace

const YamlNode* YamlNode::find(std::string_view name) const {
  const auto found = std::ranges::find(children, name, &YamlNode::key);
  return kind != Kind::map || found == children.end() ? nullptr : &*found;
}

Bytes YamlNode::size_in_memory() const { return {extent_of(*this).bytes}; }

YamlNode read_yaml(const std::filesystem::path& path) {
  return parse_yaml(read_file(path, largest_file), path.string());
}

YamlNode parse_yaml(const std::string& text, std::string_view file_name) {
  return TreeBuilder(file_name, false).build(with_line_feeds(text));
}

YamlNode parse_yaml_option(const std::string& text, std::string_view place) {
  return TreeBuilder(place, true).build(text);
}

}  // namespace gpuvp::platform
