#include "platform/native/measurable.h"

#include <fmt/core.h>

#include "base/error.h"

namespace gpuvp::platform {
namespace {

void check_policy(const models::SharingOptions& sharing) {
  if (sharing.policy == "mps") return;
  if (sharing.policy == "time-slice") {
    if (!sharing.time_slice) return;
    throw InputError(
        "gpu.time_slice cannot be applied to a real GPU, whose driver chooses the slice. Leave the key out");
  }
  std::string_view reason = "NVIDIA's driver has no such policy";
  if (sharing.policy == "mig") reason = "that would change the card's layout";
  if (sharing.policy == "green-context") reason = "only a program itself can make a green context";
  throw InputError(
      fmt::format("gpu.sharing: the policy \"{}\" cannot be applied to a real GPU: {}. Use time-slice or mps",
                  sharing.policy, reason));
}

void check_tenant(const TenantSpec& tenant, const TenantSpec& first) {
  const auto refuse = [&](std::string_view cause) {
    throw InputError(fmt::format("tenant \"{}\" cannot be measured: {}", tenant.name, cause));
  };
  if (tenant.ranks.size() > 1) refuse("it has several ranks, and a measurement starts one process for each tenant");
  if (const auto& gpus = tenant.ranks.front().gpus; gpus.size() != 1 || gpus != first.ranks.front().gpus)
    refuse("a measurement has one GPU, which all tenants use. Set gpu.count to 1");
  if (const auto* trace = std::get_if<TraceSpec>(&tenant.work)) {
    if (tenant.native.empty())
      refuse("a trace cannot run on a real GPU. Give its command, as in native: python train.py");
    if (trace->arrivals || trace->period)
      refuse("a real command cannot be sent requests by `arrivals` or `period`. Leave the key out");
  } else if (tenant.native.empty() && std::get<ProgramSpec>(tenant.work).path.extension() != ".cu") {
    refuse("its program is no .cu file. Build it for this host, with -cudart shared, and name that as `native`");
  }
}

}  // namespace

void check_measurable(const Scenario& scenario) {
  if (scenario.nodes.size() > 1 || !scenario.events.empty()) {
    throw InputError("a measurement is of one real node, to which nothing happens. Leave `nodes` and `events` out");
  }
  for (const TenantSpec& tenant : scenario.tenants) check_tenant(tenant, scenario.tenants.front());
  check_policy(shared_gpu(scenario).sharing);
}

}  // namespace gpuvp::platform
