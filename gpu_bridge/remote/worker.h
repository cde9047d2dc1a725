#pragma once

#include <atomic>
#include <filesystem>
#include <memory>
#include <string_view>

#include "gpu_bridge/remote/client.h"

namespace gpuvp::bridge {

// What a worker finds open when it starts.
inline constexpr int worker_socket = 3;
inline constexpr int worker_shared_memory = 4;

/// gpuvp-bridge, which lies beside the running program.
std::filesystem::path worker_program();

/// Starts `program` as a child process that serves one session on `backend`, "cpu" or "cuda".
/// The process ends with the session.
std::unique_ptr<Client> open_worker(const std::filesystem::path& program, std::string_view backend,
                                    const std::atomic<bool>* stop);

}  // namespace gpuvp::bridge
