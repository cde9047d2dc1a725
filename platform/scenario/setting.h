#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/units.h"
#include "platform/scenario/yaml_tree.h"

namespace gpuvp::platform {

/// Reads a YamlNode as a typed value. What does not fit is an InputError: `lab.yaml:4:12: gpu.sharing: CAUSE`.
class Setting {
 public:
  /// `named_files` gets what `file` finds, here or below. Both it and `node` must outlive the Setting.
  explicit Setting(const YamlNode& node, std::vector<std::filesystem::path>* named_files = nullptr)
      : node_(&node), named_files_(named_files) {}

  const YamlNode& node() const { return *node_; }
  /// With its parents': "gpu.sharing".
  const std::string& name() const { return name_; }

  [[noreturn]] void fail(std::string_view cause) const;
  [[noreturn]] void fail_at_key(std::string_view cause) const;
  /// Gives the place to an InputError that `action` throws.
  template <class Action>
  auto with_place(Action action) const {
    try {
      return action();
    } catch (const InputError& error) {
      fail(error.what());
    }
  }

  // A map. A key with no value is as good as absent.
  void allow_keys(std::span<const std::string_view> keys) const;
  std::optional<Setting> find(std::string_view key) const;
  Setting require(std::string_view key) const;
  std::vector<Setting> members() const;
  /// This map, in which `find` takes from `usual` the keys that it lacks. A list of several maps has none to give.
  Setting inheriting(const std::optional<Setting>& usual) const;

  bool is_list() const { return node_->kind == YamlNode::Kind::list; }
  /// Of a list. Any other value is a list of one.
  std::vector<Setting> items() const;

  const std::string& text() const;
  std::string lower_case_text() const;
  /// Which of `choices` it is, in any case. `what` is a noun for the message.
  std::string_view choice(std::string_view what, std::span<const std::string_view> choices) const;
  bool flag() const;
  std::int64_t integer(std::int64_t least, std::int64_t most) const;
  std::uint64_t any_unsigned() const;
  double number(double least, double most) const;
  /// A percentage above 0: "50%" is 0.5.
  double share(double most = 1) const;
  Time time(Time least = {}) const;
  Bytes bytes() const;
  Frequency frequency() const;
  Bandwidth bandwidth() const;
  /// Of a file or folder that exists. A relative one starts at `folder`.
  std::filesystem::path path(const std::filesystem::path& folder) const;
  std::filesystem::path file(const std::filesystem::path& folder) const;

 private:
  [[noreturn]] void fail_at(std::string_view place, std::string_view cause) const;
  Setting child(const YamlNode& node, std::string_view key) const;

  const YamlNode* node_;
  std::vector<std::filesystem::path>* named_files_;
  std::string name_;
  std::shared_ptr<const Setting> usual_;
};

/// Checks the `version` of a file, which is 1 if it has none.
void check_version(const Setting& root);

}  // namespace gpuvp::platform
