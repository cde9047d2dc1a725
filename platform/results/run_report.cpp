// The parts of a run's report that no file of the results has. page/types.d.ts describes them.

#include <utility>

#include "base/json_writer.h"
#include "platform/results/report.h"
#include "platform/results/summary.h"
#include "platform/scenario/scenario.h"

namespace gpuvp::platform {
namespace {

void write_link(JsonWriter& json, std::string_view key, const models::LinkDescription& link) {
  json.key(key).begin_object().field("bytes_per_second", link.bandwidth.bytes_per_second);
  json.field("latency_seconds", to_seconds(link.latency)).end_object();
}

void write_card(JsonWriter& json, const models::GpuDescription& card) {
  json.begin_object().field("sms", card.sms).field("memory_bytes", card.memory.count);
  json.field("pcie_bytes_per_second", card.pinned_to_device.bytes_per_second).end_object();
}

}  // namespace

void Report::add_setup(const Scenario& scenario) {
  JsonWriter json(JsonWriter::Layout::compact);
  json.begin_object().key("tenants").begin_array();
  for (const TenantSpec& tenant : scenario.tenants) {
    json.begin_object().field("name", tenant.name);
    if (tenant.sharing.deadline) json.field("deadline_seconds", to_seconds(*tenant.sharing.deadline));
    json.end_object();
  }
  json.end_array().key("gpus").begin_array();
  for (const GpuSpec& gpu : scenario.gpus) write_card(json, gpu.description);
  write_link(json.end_array(), "network", scenario.network.links.link);
  json.field("nodes_per_switch", scenario.network.links.nodes_per_switch);
  if (scenario.network.nvlink) write_link(json, "nvlink", *scenario.network.nvlink);
  add("setup.json", json.end_object().take());
}

void Report::add_run(Results& results) {
  add("summary.json", summary_json(results));
  add("spans.json", std::exchange(results.spans_json, {}));
  add("nodes.csv", std::exchange(results.activity_csv, {}));

  JsonWriter json(JsonWriter::Layout::compact);
  json.begin_object();
  for (const TenantResult& tenant : results.tenants) {
    if (!tenant.steps) continue;
    json.key(tenant.name).begin_array();
    for (const std::uint64_t count : tenant.steps->latency.histogram) json.value(count);
    json.end_array();
  }
  add("latencies.json", json.end_object().take());
}

}  // namespace gpuvp::platform
