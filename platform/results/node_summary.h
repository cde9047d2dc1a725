#pragma once

#include <span>
#include <string>

#include "base/json_writer.h"
#include "platform/results/results.h"

/// What the results say of nodes and ranks.
namespace gpuvp::platform {

/// A tenant's `node` and `gpus`, which are its first rank's, and `ranks` if it has several.
void write_ranks(JsonWriter& json, std::span<const RankResult> ranks);
/// `nodes` and `load_imbalance`, if the run had any use for a network.
void write_nodes(JsonWriter& json, const Results& results);
/// The same, for people.
std::string node_table(const Results& results);

/// A row for each node and each span between two samples.
std::string activity_csv(std::span<const ActivitySample> samples);

}  // namespace gpuvp::platform
