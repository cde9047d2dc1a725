#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "gpu_bridge/backend.h"

namespace gpuvp::bridge {

/// What the user asked for with `--backend`.
enum class BackendRequest : std::uint8_t { automatic, cpu, cuda };

/// Throws an InputError with the cause; the caller adds the place.
BackendRequest parse_backend(std::string_view text);

/// The back end that a run takes. It is a plain value, so it survives a fork.
struct BackendChoice {
  enum class Kind : std::uint8_t { cpu, cuda };

  Kind kind = Kind::cpu;
  std::string card;        ///< on `cuda`
  std::string why_no_gpu;  ///< where `auto` looked for a GPU and took `cpu`

  /// "cpu" or "cuda".
  std::string_view name() const;
  /// For the user: `cuda (NVIDIA H100 80GB HBM3)`, or `cpu (no GPU: the NVIDIA driver is not installed)`.
  std::string description() const;
};

/// Looks for a GPU unless `cpu` was asked for, and throws an UnavailableError if `cuda` finds none.
/// A short-lived child process does the looking, so the caller gets no thread and no CUDA state, and may fork.
BackendChoice resolve_backend(BackendRequest request);

/// Opens the session of one simulated process. Once `*stop` is true, a call in progress throws Interrupted.
/// `stop` may be null, and otherwise outlives the session.
std::unique_ptr<Backend> open_session(const BackendChoice& choice, const std::atomic<bool>* stop);

}  // namespace gpuvp::bridge
