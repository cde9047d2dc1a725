#pragma once

#include <vector>

#include "platform/scenario/scenario.h"
#include "platform/scenario/tenant_reader.h"

namespace gpuvp::platform {

/// Fills `scenario.tenants`: reads the traces, makes the replicas, gives GPUs to those that name none, and checks that
/// each GPU can take its tenants.
void place_tenants(std::vector<TenantEntry> entries, Scenario& scenario);

}  // namespace gpuvp::platform
