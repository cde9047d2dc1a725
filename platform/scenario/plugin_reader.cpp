#include "platform/scenario/plugin_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "platform/plugins/load_plugin.h"

namespace gpuvp::platform {
namespace {

constexpr std::size_t most_plugins = 64;

/// The names of one kind of model, each with who gave it.
class Names {
 public:
  explicit Names(std::string_view kind) : kind_(kind) {}

  void reserve(std::string_view name) { givers_.emplace(name, "gpuvp"); }

  void add(std::string_view name, const Setting& plugin) {
    if (name.empty() || name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_") != std::string_view::npos) {
      plugin.fail(fmt::format("{} gives the {} \"{}\". Name it with small letters, digits, - and _", plugin.text(),
                              kind_, name));
    }
    if (const auto [earlier, is_new] = givers_.emplace(name, plugin.text()); !is_new) {
      plugin.fail(fmt::format("{} gives the {} \"{}\", which {} has given already. Rename it, or leave one out",
                              plugin.text(), kind_, name, earlier->second));
    }
  }

 private:
  std::string_view kind_;
  std::map<std::string, std::string> givers_;
};

}  // namespace

models::SharingOptions UsersModels::sharing(const Setting& name) const {
  std::vector<std::string_view> names = models::sharing_policy_names();
  for (const auto& type : policy_types) names.push_back(type->name);
  models::SharingOptions options{.policy = std::string(name.choice("policy", names))};
  for (const auto& type : policy_types) {
    if (type->name == options.policy) options.own_policy = type;
  }
  return options;
}

UsersModels read_plugins(const Setting& root, const std::filesystem::path& folder) {
  const std::optional<Setting> list = root.find("plugins");
  if (!list) return {};
  if (list->items().size() > most_plugins) list->fail(fmt::format("there may be at most {} plugins", most_plugins));
  Names devices("device type");
  Names policies("policy");
  for (const std::string_view name : models::sharing_policy_names()) policies.reserve(name);

  UsersModels given;
  for (const Setting& item : list->items()) {
    const std::filesystem::path file = item.file(folder);
    const models::Plugin plugin = item.with_place([&] { return load_plugin(file); });
    for (const models::DeviceType& type : plugin.device_types) {
      devices.add(type.name, item);
      if (!type.make || type.size == Bytes{}) item.fail(fmt::format("\"{}\" needs a size and a `make`", type.name));
      given.device_types.push_back(std::make_shared<models::DeviceType>(type));
    }
    for (const models::PolicyType& type : plugin.policy_types) {
      policies.add(type.name, item);
      if (type.make == nullptr) item.fail(fmt::format("\"{}\" needs a `make`, such as make_policy<T>", type.name));
      given.policy_types.push_back(std::make_shared<models::PolicyType>(type));
    }
  }
  return given;
}

}  // namespace gpuvp::platform
