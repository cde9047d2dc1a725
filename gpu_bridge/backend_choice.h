#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpu_bridge/backend.h"
#include "gpu_bridge/remote/remote_server.h"
#include "gpu_bridge/session_owner.h"

namespace gpuvp::bridge {

namespace replay {
class Recording;
}

/// What the user asked for with `--backend` and `--token-file`.
struct BackendRequest {
  enum class Kind : std::uint8_t { automatic, cpu, cuda, servers, replay };

  Kind kind = Kind::automatic;
  std::vector<ServerAddress> servers;
  std::optional<std::string> token_file;  ///< without one, the default file
  std::string recording;
};

/// Throws an InputError with the cause; the caller adds the place.
BackendRequest parse_backend(std::string_view text);

/// The back end that a run takes. It is a plain value, so it survives a fork.
struct BackendChoice {
  enum class Kind : std::uint8_t { cpu, cuda };

  Kind kind = Kind::cpu;   ///< what computes the kernels, here or on the servers
  std::string card;        ///< on `cuda`
  std::string why_no_gpu;  ///< where `auto` looked for a GPU and took `cpu`

  std::vector<RemoteServer> servers;  ///< none for this machine
  /// The tenants that are programs. They are dealt to the servers in this order, whenever they start.
  std::vector<std::string> tenants;

  /// If set, it answers in place of the back end that it was made on.
  std::shared_ptr<const replay::Recording> recording;

  /// "cpu", "cuda" or "replay".
  std::string_view name() const;
  /// For the user: `cuda (NVIDIA H100 80GB HBM3)`, or `cpu (no GPU: the NVIDIA driver is not installed)`.
  std::string description() const;
};

/// Looks for a GPU, or greets the servers. Throws an UnavailableError if `cuda` finds no GPU or a server is no use.
/// The caller gets no thread and no CUDA state, so it may fork.
BackendChoice resolve_backend(const BackendRequest& request, const std::atomic<bool>* stop = nullptr);

/// Opens the session of one simulated process. Once `*stop` is true, a call in progress throws Interrupted.
/// `stop` may be null, and otherwise outlives the session.
std::unique_ptr<Backend> open_session(const BackendChoice& choice, const std::atomic<bool>* stop,
                                      const SessionOwner& owner = {});

}  // namespace gpuvp::bridge
