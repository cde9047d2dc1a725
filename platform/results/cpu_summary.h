#pragma once

#include <span>
#include <string>

#include "base/json_writer.h"
#include "platform/results/results.h"

// The parts of the summary that tell of cores and caches.
namespace gpuvp::platform {

void write_cores(JsonWriter& json, std::span<const CoreResult> cores);
void write_contended_lines(JsonWriter& json, std::span<const ContendedLine> lines);
/// A row for each core that was used, and the worst lines. Nothing if the caches were off.
std::string cache_table(const Results& results);

}  // namespace gpuvp::platform
