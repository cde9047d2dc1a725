#include "platform/scenario/node_reader.h"

#include <fmt/core.h>

#include "platform/scenario/cpu_reader.h"
#include "platform/scenario/device_reader.h"
#include "platform/scenario/gpu_description.h"

namespace gpuvp::platform {
namespace {

constexpr std::string_view gpu_keys[] = {"model", "count", "sharing", "time_slice", "permits", "watchdog"};
constexpr std::string_view network_keys[] = {"preset", "gpudirect", "bandwidth", "latency"};
constexpr std::string_view default_gpu = "h100";
constexpr std::int64_t most_gpus = 64;
constexpr std::int64_t most_permits = 4096;

models::GpuDescription read_model(const Setting& model, const std::filesystem::path& folder) {
  const bool is_file = model.text().find_first_of("./") != std::string::npos;
  return is_file ? read_gpu_description(model.file(folder))
                 : builtin_gpu(model.choice("GPU model", builtin_gpu_names()));
}

void add_gpus(const Setting& group, const std::filesystem::path& folder, const UsersModels& given, Scenario& scenario) {
  group.allow_keys(gpu_keys);
  const auto model = group.find("model");
  GpuSpec gpu{.description = model ? read_model(*model, folder) : builtin_gpu(default_gpu)};
  if (const auto sharing = group.find("sharing")) gpu.sharing = given.sharing(*sharing);
  if (const auto slice = group.find("time_slice")) gpu.sharing.time_slice = slice->time(1us);
  if (const auto permits = group.find("permits")) gpu.sharing.permits = permits->integer(1, most_permits);
  if (const auto watchdog = group.find("watchdog")) gpu.watchdog = watchdog->time(1us);
  for (const std::string_view key : {"time_slice", "permits"}) {
    const auto option = group.find(key);
    if (!option || models::policy_uses(gpu.sharing, key)) continue;
    scenario.notices.push_back(fmt::format("{} is not used by the policy \"{}\"", option->name(), gpu.sharing.policy));
  }

  const auto count = group.find("count");
  scenario.gpus.insert(scenario.gpus.end(), count ? count->integer(0, most_gpus) : 1, gpu);
  if (scenario.gpus.size() > most_gpus) group.fail(fmt::format("a node has at most {} GPUs in all", most_gpus));
}

void check_network(const Setting& network, Scenario& scenario) {
  network.allow_keys(network_keys);
  for (const Setting& option : network.members()) {
    const std::string& key = option.node().key;
    if (key == "preset" ? option.lower_case_text() == "infiniband" : key == "gpudirect" && option.flag()) continue;
    option.fail_as_unreleased("networks", "Leave the key out");
  }
  scenario.notices.emplace_back("network is not used, since there is one node");
}

}  // namespace

void read_node(const Setting& root, const std::filesystem::path& folder, Scenario& scenario) {
  if (const auto nodes = root.find("nodes"); nodes && nodes->node().text != "1") {
    nodes->fail_as_unreleased("several nodes and lists of nodes", "Write nodes: 1, and describe it with cpu and gpu");
  }
  if (const auto network = root.find("network")) check_network(*network, scenario);
  if (const auto cpu = root.find("cpu")) scenario.cpu = read_cpu(*cpu, scenario.notices);
  const UsersModels given = read_plugins(root, folder);
  if (const auto gpu = root.find("gpu")) {
    for (const Setting& group : gpu->items()) add_gpus(group, folder, given, scenario);
  } else {
    scenario.gpus.push_back({.description = builtin_gpu(default_gpu)});
  }
  scenario.devices = read_devices(root, given, scenario.gpus.size());
}

}  // namespace gpuvp::platform
