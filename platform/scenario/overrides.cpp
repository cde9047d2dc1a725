#include "platform/scenario/overrides.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "base/error.h"
#include "base/lower_case.h"

namespace gpuvp::platform {
namespace {

using Kind = YamlNode::Kind;

constexpr std::ptrdiff_t most_dots = 16;

[[noreturn]] void fail(const YamlNode& change, std::string_view cause) {
  throw InputError(fmt::format("{}: {}", change.key_place, cause));
}

class Overrider {
 public:
  void apply(YamlNode& root, const YamlNode& change) { set_below(root, change.key, change); }

 private:
  /// A change goes to every item of a list, so a small file could ask for any amount of memory and time.
  void spend(Bytes cost, const YamlNode& change) {
    if ((spent_ += cost) <= largest_tree) return;
    fail(change, fmt::format("the overrides expand to more than the limit of {}", to_text(largest_tree)));
  }

  /// Sets what `rest` names below `node`, or `node` itself if it is empty. Otherwise it starts with a dot.
  void set(YamlNode& node, std::string_view rest, const YamlNode& change) {
    if (!rest.empty()) return set_below(node, rest.substr(1), change);
    if (change.kind == Kind::map && node.kind == Kind::map) {
      for (const YamlNode& member : change.children) set_below(node, member.key, member);
      return;
    }
    spend(change.size_in_memory(), change);
    YamlNode old = std::exchange(node, change);
    node.key = std::move(old.key);
    node.is_made_by_override = old.is_made_by_override;
  }

  void set_in_list(YamlNode& list, std::string_view key, const YamlNode& change) {
    const std::string_view first = key.substr(0, key.find('.'));
    std::size_t index = 0;
    if (std::from_chars(first.data(), first.data() + first.size(), index).ptr != first.data() + first.size()) {
      for (YamlNode& item : list.children) set_below(item, key, change);
    } else if (index < list.children.size()) {
      set(list.children[index], key.substr(first.size()), change);
    } else {
      fail(change, fmt::format("there is no item {} in a list of {}. Items count from 0", first, list.children.size()));
    }
  }

  void set_in_map(YamlNode& map, std::string_view key, const YamlNode& change) {
    spend({map.children.size() + sizeof(YamlNode)}, change);
    // A tenant's name may have dots of its own, so the longest key that fits is the one.
    auto member = map.children.end();
    for (auto other = map.children.begin(); other != map.children.end(); ++other) {
      const bool fits = key == other->key || (key.starts_with(other->key) && key[other->key.size()] == '.');
      if (fits && (member == map.children.end() || other->key.size() > member->key.size())) member = other;
    }
    if (member == map.children.end()) {
      member = map.children.insert(member, {.place = change.key_place,
                                            .is_made_by_override = true,
                                            .key = std::string(key.substr(0, key.find('.'))),
                                            .key_place = change.key_place});
    } else if (key == member->key && change.kind == Kind::null) {
      map.children.erase(member);
      return;
    }
    set(*member, key.substr(member->key.size()), change);
  }

  void set_below(YamlNode& parent, std::string_view key, const YamlNode& change) {
    if (key.empty() || key.starts_with('.') || std::ranges::count(key, '.') > most_dots) {
      fail(change, fmt::format("\"{}\" is not a dotted key such as gpu.sharing", change.key));
    }
    // A switch gives way to its details: `caches: true` to cpu.caches.l1.size.
    const bool is_switch = lower_case(parent.text) == "true" || lower_case(parent.text) == "false";
    if (parent.kind == Kind::scalar && !is_switch) {
      fail(change, fmt::format("cannot set \"{}\" within the single value \"{}\"", key, parent.text));
    }
    if (parent.kind == Kind::list) return set_in_list(parent, key, change);
    parent.kind = Kind::map;
    set_in_map(parent, key, change);
  }

  Bytes spent_;
};

}  // namespace

YamlNode parse_override(std::string_view option) {
  const std::size_t equals = option.find('=');
  const std::string key(option.substr(0, equals));
  const std::string place = fmt::format("--set {}", key);
  if (equals == std::string_view::npos || equals + 1 == option.size()) {
    throw InputError(fmt::format("{}: there is no value. Write KEY=VALUE, as in --set gpu.sharing=mps", place));
  }
  YamlNode change = parse_yaml_option(std::string(option.substr(equals + 1)), place);
  change.key = key;
  change.key_place = place;
  return change;
}

void apply_overrides(YamlNode& root, std::span<const YamlNode> changes) {
  Overrider overrider;
  for (const YamlNode& change : changes) overrider.apply(root, change);
}

}  // namespace gpuvp::platform
