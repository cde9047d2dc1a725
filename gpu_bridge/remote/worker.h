#pragma once

#include <atomic>
#include <filesystem>
#include <memory>
#include <string_view>

#include "gpu_bridge/remote/client.h"
#include "gpu_bridge/remote/worker_process.h"

namespace gpuvp::bridge {

/// Starts `program` as a child process that serves one session on `backend`, "cpu" or "cuda".
/// The process ends with the session.
std::unique_ptr<Client> open_worker(const std::filesystem::path& program, std::string_view backend,
                                    const std::atomic<bool>* stop);

}  // namespace gpuvp::bridge
