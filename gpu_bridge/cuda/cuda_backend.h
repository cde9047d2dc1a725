#pragma once

#include <memory>
#include <span>

#include "gpu_bridge/backend.h"
#include "gpu_bridge/cuda/card_lock.h"
#include "gpu_bridge/cuda/driver.h"

namespace gpuvp::bridge {

/// A session on the real card. It takes over the whole process: its CUDA context, its device window and its standard
/// streams. Only the end of the process frees them, and stops an endless kernel, so it belongs in a worker.
///
/// `staging` is where most reads and writes will have their bytes, so that the card can reach it directly.
std::unique_ptr<Backend> make_cuda_backend(const cuda::Driver& driver, cuda::CardLock& lock,
                                           std::span<std::byte> staging);

}  // namespace gpuvp::bridge
