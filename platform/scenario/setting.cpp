#include "platform/scenario/setting.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "base/choices.h"
#include "base/lower_case.h"
#include "base/shown_text.h"

namespace gpuvp::platform {
namespace {

using Kind = YamlNode::Kind;

std::string described(const YamlNode& node) {
  if (node.kind == Kind::null) return "nothing";
  if (node.kind != Kind::scalar) return node.kind == Kind::list ? "a list" : "a map";
  return fmt::format("\"{}\"", shown(node.text));
}

template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return number;
}

}  // namespace

void Setting::fail_at(std::string_view place, std::string_view cause) const {
  if (place.empty()) throw InputError(std::string(cause));
  const bool place_has_name = name_.empty() || place.starts_with("--set " + name_);
  throw InputError(fmt::format("{}: {}{}", place, place_has_name ? "" : name_ + ": ", cause));
}

void Setting::fail(std::string_view cause) const { fail_at(node_->place, cause); }

void Setting::fail_at_key(std::string_view cause) const {
  fail_at(node_->key_place.empty() ? node_->place : node_->key_place, cause);
}

Setting Setting::child(const YamlNode& node, std::string_view key) const {
  Setting child(node, named_files_);
  child.name_ = fmt::format("{}{}{}", name_, name_.empty() ? "" : ".", key);
  return child;
}

void Setting::allow_keys(std::span<const std::string_view> keys) const {
  if (node_->kind == Kind::scalar || is_list()) {
    fail(fmt::format("expected keys with values, such as \"{}: ...\", and found {}", keys.front(), described(*node_)));
  }
  for (const YamlNode& member : node_->children) {
    if (std::ranges::find(keys, member.key) != keys.end()) continue;
    const bool lacks_space = member.kind == Kind::null && member.key.find_first_of(":=") != std::string::npos;
    fail_at(member.key_place, lacks_space ? fmt::format("\"{}\" needs a colon and a space after the key", member.key)
                                          : unknown_choice("key", member.key, keys));
  }
}

std::optional<Setting> Setting::find(std::string_view key) const {
  const YamlNode* member = node_->find(key);
  if (member != nullptr && member->kind != Kind::null) return child(*member, key);
  return usual_ ? usual_->find(key) : std::nullopt;
}

Setting Setting::inheriting(const std::optional<Setting>& usual) const {
  Setting heir = *this;
  if (usual && usual->items().size() == 1) heir.usual_ = std::make_shared<const Setting>(usual->items().front());
  return heir;
}

Setting Setting::require(std::string_view key) const {
  std::optional<Setting> member = find(key);
  if (!member) fail(fmt::format("the key \"{}\" is missing", key));
  return *std::move(member);
}

std::vector<Setting> Setting::members() const {
  if (node_->kind != Kind::map) fail(fmt::format("expected lines like \"NAME: ...\", and found {}", described(*node_)));
  std::vector<Setting> result;
  for (const YamlNode& member : node_->children) result.push_back(child(member, member.key));
  return result;
}

std::vector<Setting> Setting::items() const {
  if (!is_list()) return {*this};
  std::vector<Setting> result;
  for (const YamlNode& item : node_->children) result.push_back(child(item, std::to_string(result.size())));
  return result;
}

const std::string& Setting::text() const {
  if (node_->kind != Kind::scalar) fail(fmt::format("expected a single value, and found {}", described(*node_)));
  if (node_->text.find('\0') != std::string::npos) fail("a value cannot hold a zero byte");
  return node_->text;
}

std::string Setting::lower_case_text() const { return lower_case(text()); }

std::string_view Setting::choice(std::string_view what, std::span<const std::string_view> choices) const {
  const auto found = std::ranges::find(choices, lower_case_text());
  if (found == choices.end()) fail(unknown_choice(what, text(), choices));
  return *found;
}

bool Setting::flag() const {
  const std::string word = lower_case_text();
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  fail(fmt::format("expected true or false, and found {}", described(*node_)));
}

std::int64_t Setting::integer(std::int64_t least, std::int64_t most) const {
  const auto number = parse_number<std::int64_t>(text());
  if (number && *number >= least && *number <= most) return *number;
  fail(fmt::format("expected a whole number from {} to {}, and found {}", least, most, described(*node_)));
}

std::uint64_t Setting::any_unsigned() const {
  if (const auto number = parse_number<std::uint64_t>(text())) return *number;
  fail(fmt::format("expected a whole number from 0 to 2^64 - 1, and found {}", described(*node_)));
}

double Setting::number(double least, double most) const {
  const auto number = parse_number<double>(text());
  if (number && *number >= least && *number <= most) return *number;
  fail(fmt::format("expected a number from {} to {}, and found {}", least, most, described(*node_)));
}

double Setting::share(double most) const {
  const std::string& written = text();
  if (parse_number<double>(written)) fail(fmt::format("\"{}\" has no unit. Write a percentage, like 50%", written));
  const double fraction = with_place([&] { return parse_percentage(written); });
  if (fraction <= 0 || fraction > most)
    fail(fmt::format("must be above 0% and at most {}%, not {}", 100 * most, written));
  return fraction;
}

Time Setting::time(Time least) const {
  const std::string& written = text();
  const Time time = with_place([&] { return parse_time(written); });
  if (time < least) fail(fmt::format("must be at least {}, and is {}", to_text(least), written));
  return time;
}

Bytes Setting::bytes() const {
  return with_place([&written = text()] { return parse_bytes(written); });
}

Frequency Setting::frequency() const {
  return with_place([&written = text()] { return parse_frequency(written); });
}

Bandwidth Setting::bandwidth() const {
  return with_place([&written = text()] { return parse_bandwidth(written); });
}

std::filesystem::path Setting::path(const std::filesystem::path& folder) const {
  const std::string& written = text();
  if (written.empty()) fail("the path is empty");
  const char* home = std::getenv("HOME");
  std::filesystem::path path =
      written.starts_with("~/") && home != nullptr ? home + written.substr(1) : (folder / written).string();
  std::error_code error;
  if (std::filesystem::exists(path, error)) return path;
  // The shell completes names from the current folder.
  if (std::error_code ignored; node_->is_from_command_line && std::filesystem::exists(written, ignored)) return written;
  if (error) fail(fmt::format("cannot reach {}: {}", path.string(), error.message()));
  fail(fmt::format("{} does not exist{}", path.string(),
                   path == written ? "" : ". Paths are relative to the scenario's folder"));
}

std::filesystem::path Setting::file(const std::filesystem::path& folder) const {
  std::filesystem::path found = path(folder);
  if (std::filesystem::is_directory(found)) fail(fmt::format("{} is a folder. Name a file in it", found.string()));
  if (named_files_ != nullptr) named_files_->push_back(found);
  return found;
}

void check_version(const Setting& root) {
  const std::optional<Setting> version = root.find("version");
  if (!version || parse_number<double>(version->text()) == 1) return;
  version->fail(fmt::format("this gpuvp reads version 1, and the file says {}. Use a newer gpuvp, or write version: 1",
                            described(version->node())));
}

}  // namespace gpuvp::platform
