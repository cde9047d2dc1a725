#include "platform/scenario/tenant_reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/choices.h"
#include "base/split.h"
#include "platform/scenario/node_reader.h"
#include "platform/scenario/number_list.h"

namespace gpuvp::platform {
namespace {

constexpr std::string_view tenant_keys[] = {
    "program",   "trace",      "args",     "env",      "stdin",    "files",
    "step_time", "gpu_memory", "arrivals", "period",   "native",   "replicas",
    "ranks",     "start",      "node",     "gpus",     "affinity", "gpu_memory_limit",
    "sm_share",  "mig",        "weight",   "priority", "deadline", "collectives"};
constexpr std::string_view program_keys[] = {"args", "env", "stdin", "files", "collectives"};
constexpr std::string_view algorithms[] = {"auto", "ring", "tree", "pairwise", "naive"};  // as mpi_abi::Algorithm
constexpr std::string_view trace_keys[] = {"step_time", "gpu_memory", "arrivals", "period"};
constexpr std::size_t longest_name = 100;
constexpr double highest_arrival_rate = 1e6;

void check_name(const Setting& tenant) {
  const std::string& name = tenant.node().key;
  const auto is_unfit = [](unsigned char letter) { return letter < ' ' || letter == '/' || letter == '\\'; };
  if (name.empty() || name.starts_with('.') || name.size() > longest_name || std::ranges::any_of(name, is_unfit)) {
    tenant.fail_at_key(fmt::format(
        "a tenant's name is also that of its result files, so it has 1 to {} characters, no slash, and no dot at first",
        longest_name));
  }
}

void refuse_keys(const Setting& tenant, std::span<const std::string_view> keys, std::string_view owner) {
  for (const std::string_view key : keys) {
    const auto setting = tenant.find(key);
    if (!setting) continue;
    setting->fail_at_key(fmt::format("only a tenant with a {} has this key. {}", owner,
                                     key == "gpu_memory" ? "Did you mean \"gpu_memory_limit\"?" : "Leave it out"));
  }
}

std::vector<std::string> read_args(const Setting& args) {
  if (!args.is_list()) {
    if (args.text().find_first_of("\"'\\") == std::string::npos) return split_words(args.text(), " \t\n");
    args.fail("no shell reads these quotes. Write a list, as in [-n, 5, \"two words\"]");
  }
  std::vector<std::string> words;
  for (const Setting& word : args.items()) words.push_back(word.text());
  return words;
}

std::vector<std::string> read_env(const Setting& env) {
  const bool is_map = env.node().kind == YamlNode::Kind::map;
  std::vector<std::string> variables;
  for (const Setting& variable : is_map ? env.members() : env.items()) {
    variables.push_back(is_map ? fmt::format("{}={}", variable.node().key, variable.text()) : variable.text());
    const std::size_t equals = variables.back().find('=');
    if (equals == 0 || equals == std::string::npos) variable.fail("write variables like {OMP_NUM_THREADS: 4}");
  }
  return variables;
}

bool is_named_like_trace(std::string_view file) {
  constexpr std::string_view endings[] = {".json", ".json.gz", ".sqlite", ".nsys-rep"};
  return std::ranges::any_of(endings, [&](std::string_view ending) { return file.ends_with(ending); });
}

ProgramSpec read_program(const Setting& tenant, const std::filesystem::path& folder) {
  if (const Setting name = tenant.require("program"); is_named_like_trace(name.text())) {
    name.fail(fmt::format(
        "{0} is a trace, not a program. Run a scenario file that has tenants: {{NAME: {{trace: {0}}}}}", name.text()));
  }
  refuse_keys(tenant, trace_keys, "trace");
  ProgramSpec program{.path = tenant.require("program").file(folder),
                      .working_folder = std::filesystem::canonical(folder.empty() ? "." : folder)};
  if (const auto args = tenant.find("args")) program.args = read_args(*args);
  if (const auto env = tenant.find("env")) program.env = read_env(*env);
  if (const auto input = tenant.find("stdin")) program.standard_input = input->file(folder);
  if (const auto files = tenant.find("files")) {
    for (const Setting& file : files->items()) program.files.push_back(file.path(folder));
  }
  if (const auto collectives = tenant.find("collectives")) {
    program.collectives = static_cast<mpi_abi::Algorithm>(
        std::ranges::find(algorithms, collectives->choice("algorithm", algorithms)) - algorithms);
  }
  return program;
}

bool has_no_unit(const Setting& setting) {
  return !setting.text().empty() && setting.text().find_first_not_of("0123456789.") == std::string::npos;
}

Frequency read_arrivals(const Setting& arrivals) {
  if (has_no_unit(arrivals)) arrivals.fail(fmt::format(R"("{0}" has no unit. Did you mean "{0}/s"?)", arrivals.text()));
  const Frequency rate = arrivals.frequency();
  if (rate.hertz <= 0 || rate.hertz > highest_arrival_rate) arrivals.fail("must be above 0/s, and at most 1000000/s");
  return rate;
}

std::vector<std::filesystem::path> read_trace_files(const Setting& trace, const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files;
  for (const Setting& file : trace.items()) files.push_back(file.file(folder));
  if (files.empty()) trace.fail("name a file, or one for each rank");
  return files;
}

TraceSpec read_trace_keys(const Setting& tenant) {
  refuse_keys(tenant, program_keys, "program");
  TraceSpec spec;
  if (const auto step_time = tenant.find("step_time")) spec.step_time = step_time->time(1us);
  if (const auto arrivals = tenant.find("arrivals")) spec.arrivals = read_arrivals(*arrivals);
  if (const auto period = tenant.find("period")) {
    if (spec.arrivals) period->fail_at_key("requests come by arrivals or by period, not by both. Keep one");
    spec.period = period->time(1us);
  }
  return spec;
}

models::SharingRequest read_request(const Setting& tenant) {
  models::SharingRequest request;
  if (const auto share = tenant.find("sm_share")) request.sm_share = share->share();
  if (const auto mig = tenant.find("mig")) request.mig = mig->lower_case_text();
  if (const auto weight = tenant.find("weight")) request.weight = weight->number(0.001, 1e6);
  if (const auto priority = tenant.find("priority")) {
    request.priority = static_cast<int>(priority->integer(-1'000'000, 1'000'000));
  }
  if (const auto deadline = tenant.find("deadline")) request.deadline = deadline->time(1ns);
  if (const auto memory = tenant.find("gpu_memory")) request.gpu_memory = memory->bytes();
  return request;
}

void read_placement(const Setting& setting, const Scenario& hardware, TenantEntry& entry) {
  TenantSpec& tenant = entry.tenant;
  if (const auto nodes = setting.find("node")) {
    entry.nodes = read_numbers(*nodes, "node", "nodes", hardware.nodes.size());
    if (entry.nodes.empty()) nodes->fail("name at least one node, or leave the key out");
  }
  if (const auto gpus = setting.find("gpus")) {
    if (!gpus->is_list() && has_no_unit(*gpus)) {
      gpus->fail(fmt::format("{0} could be a count or a GPU's number. List the numbers, as in [{0}]", gpus->text()));
    }
    entry.gpus = read_numbers(*gpus, "GPU", "gpu.count", most_gpus_on_a_node(hardware));
  }
  if (const auto affinity = setting.find("affinity")) {
    const auto cores = [](const NodeSpec& node) { return node.cpu.cores; };
    tenant.affinity = read_numbers(*affinity, "core", "cpu.cores", cores(std::ranges::max(hardware.nodes, {}, cores)));
    if (tenant.affinity.empty()) affinity->fail("name at least one core, or leave the key out");
    std::ranges::sort(tenant.affinity);
  }
}

TenantEntry read_tenant(const Setting& setting, const std::filesystem::path& folder, const Scenario& hardware) {
  check_name(setting);
  setting.allow_keys(tenant_keys);
  if (setting.find("program").has_value() == setting.find("trace").has_value()) {
    setting.fail_at_key("a tenant has either a program or a trace");
  }

  TenantEntry entry{setting, {.name = setting.node().key, .sharing = read_request(setting)}};
  TenantSpec& tenant = entry.tenant;
  if (setting.find("program")) {
    tenant.work = read_program(setting, folder);
  } else {
    tenant.work = read_trace_keys(setting);
    entry.trace_files = read_trace_files(setting.require("trace"), folder);
  }
  if (const auto native = setting.find("native")) tenant.native = read_args(*native);
  if (const auto replicas = setting.find("replicas")) entry.replicas = replicas->integer(1, most_processes);
  if (const auto ranks = setting.find("ranks")) entry.ranks = ranks->integer(1, most_processes);
  if (const auto start = setting.find("start")) tenant.start = start->time();
  if (const auto limit = setting.find("gpu_memory_limit")) tenant.gpu_memory_limit = limit->bytes();
  read_placement(setting, hardware, entry);
  return entry;
}

/// An override with a mistyped name makes a new tenant, which has nothing to run.
void refuse_mistyped_tenants(const Setting& tenants) {
  const auto has_work = [](const YamlNode& tenant) { return tenant.find("program") || tenant.find("trace"); };
  std::vector<std::string_view> names;
  for (const YamlNode& tenant : tenants.node().children) {
    if (has_work(tenant)) names.push_back(tenant.key);
  }
  for (const Setting& tenant : tenants.members()) {
    const YamlNode& node = tenant.node();
    if (node.is_made_by_override && !has_work(node)) tenant.fail_at_key(unknown_choice("tenant", node.key, names));
  }
}

}  // namespace

void check_process_count(std::span<const TenantEntry> entries) {
  std::int64_t count = 0;
  for (const TenantEntry& entry : entries) {
    count += std::int64_t{entry.replicas} * entry.ranks;
    if (count <= most_processes) continue;
    entry.setting.fail_at_key(fmt::format("with their replicas and ranks, at most {} tenants fit", most_processes));
  }
}

std::vector<TenantEntry> read_tenants(const Setting& tenants, const std::filesystem::path& folder,
                                      const Scenario& hardware) {
  refuse_mistyped_tenants(tenants);
  std::vector<TenantEntry> entries;
  for (const Setting& tenant : tenants.members()) {
    entries.push_back(read_tenant(tenant, folder, hardware));
    check_process_count(entries);
  }
  if (entries.empty()) tenants.fail("name at least one tenant, as in {solver: {program: solver.cu}}");
  return entries;
}

}  // namespace gpuvp::platform
