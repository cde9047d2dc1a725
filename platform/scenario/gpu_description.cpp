#include "platform/scenario/gpu_description.h"

#include <fmt/core.h>

#include <cstdint>
#include <optional>
#include <string>

#include "base/choices.h"
#include "base/error.h"
#include "platform/scenario/setting.h"

namespace gpuvp::platform {
namespace {

using models::GpuDescription;
using models::MigProfile;

struct BuiltinGpu {
  std::string_view name;
  std::string_view yaml;
};

constexpr BuiltinGpu builtin_gpus[] = {
#include "builtin_gpus.inc"
};

constexpr std::string_view top_keys[] = {"name", "version", "measured", "data_sheet", "assumed"};
/// The section of a value says where it comes from.
constexpr auto sections = std::span(top_keys).last<3>();

void read_into(std::string& field, const Setting& setting) { field = setting.text(); }
void read_into(std::uint32_t& field, const Setting& setting) { field = setting.integer(0, INT32_MAX); }
void read_into(double& field, const Setting& setting) { field = setting.number(0, 1e9); }
void read_into(Time& field, const Setting& setting) { field = setting.time(); }
void read_into(Bytes& field, const Setting& setting) { field = setting.bytes(); }
void read_into(Frequency& field, const Setting& setting) { field = setting.frequency(); }
void read_into(Bandwidth& field, const Setting& setting) { field = setting.bandwidth(); }
void read_into(MigProfile& profile, const Setting& setting);

template <class Item>
void read_into(std::vector<Item>& field, const Setting& setting) {
  for (const Setting& item : setting.items()) read_into(field.emplace_back(), item);
}

template <class Record>
std::vector<std::string_view> keys_of(const Record& record) {
  std::vector<std::string_view> keys;
  Record::for_each(record, [&](std::string_view key, const auto& /*field*/) { keys.push_back(key); });
  return keys;
}

void read_into(MigProfile& profile, const Setting& setting) {
  setting.allow_keys(keys_of(profile));
  MigProfile::for_each(profile, [&](std::string_view key, auto& field) { read_into(field, setting.require(key)); });
}

std::optional<Setting> find_in_sections(const Setting& root, std::string_view key) {
  std::optional<Setting> found;
  for (const std::string_view name : sections) {
    const std::optional<Setting> section = root.find(name);
    std::optional<Setting> value = section ? section->find(key) : std::nullopt;
    if (!value) continue;
    if (found) value->fail_at_key(fmt::format("the key is also at {}. Keep one", found->node().key_place));
    found = std::move(value);
  }
  if (!found && key != "mig_profiles") {
    root.fail(fmt::format("the key \"{}\" is missing. Add it under measured, data_sheet or assumed", key));
  }
  return found;
}

GpuDescription description_in(const YamlNode& document) {
  const Setting root(document);
  check_version(root);
  root.allow_keys(top_keys);
  GpuDescription gpu{.name = root.require("name").text()};
  for (const std::string_view name : sections) {
    if (const auto section = root.find(name)) section->allow_keys(keys_of(gpu));
  }
  GpuDescription::for_each(gpu, [&](std::string_view key, auto& field) {
    if (const auto setting = find_in_sections(root, key)) read_into(field, *setting);
  });
  root.with_place([&] { models::check_description(gpu); });
  return gpu;
}

}  // namespace

std::vector<std::string_view> builtin_gpu_names() {
  std::vector<std::string_view> names;
  for (const BuiltinGpu& gpu : builtin_gpus) names.push_back(gpu.name);
  return names;
}

GpuDescription builtin_gpu(std::string_view name) {
  for (const BuiltinGpu& gpu : builtin_gpus) {
    if (gpu.name == name) return description_in(parse_yaml(std::string(gpu.yaml), fmt::format("{}.yaml", name)));
  }
  throw InputError(unknown_choice("GPU model", name, builtin_gpu_names()));
}

GpuDescription read_gpu_description(const std::filesystem::path& path) { return description_in(read_yaml(path)); }

}  // namespace gpuvp::platform
