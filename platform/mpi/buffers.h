#pragma once

#include <span>
#include <vector>

#include "models/network/transport.h"
#include "platform/mpi/rank.h"

/// The bytes that a request names, in its process's memory or on its GPU. A buffer that cannot be used throws an Error.
namespace gpuvp::platform::mpi {

bool is_on_gpu(const Posted& request);
models::Endpoint endpoint_of(const Rank& rank, const Posted& request);

/// Only host memory can be checked before it is used.
void check_buffer(const Rank& rank, const Posted& request);

std::vector<std::byte> read_buffer(const Rank& rank, const Posted& send);
/// Each fills as much of the receive's buffer as there is room or bytes for.
void write_buffer(const Rank& rank, const Posted& receive, std::span<const std::byte> bytes);
void copy_buffer(const Rank& receiver, const Posted& receive, const Rank& sender, const Posted& send);

}  // namespace gpuvp::platform::mpi
