#pragma once

#include <atomic>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/files.h"
#include "gpu_bridge/cuda/card_lock.h"

namespace gpuvp::platform {

/// The real GPU, for as long as something is timed on it: the first that CUDA_VISIBLE_DEVICES names, or else the first
/// that nvidia-smi lists. gpuvp's own workers wait meanwhile. Its settings are never changed.
class HostCard {
 public:
  /// Throws an UnavailableError if there is none, or it is in use.
  explicit HostCard(const std::atomic<bool>* stop);
  HostCard(const HostCard&) = delete;
  HostCard& operator=(const HostCard&) = delete;
  ~HostCard();

  const std::string& name() const { return name_; }
  const std::string& driver() const { return driver_; }
  /// 90 for a compute capability of 9.0.
  int architecture() const { return architecture_; }
  /// Whether its compute mode lets several processes use it without MPS.
  bool takes_many_contexts() const { return takes_many_contexts_; }

  /// For each process that is to use the card. It keeps them from any MPS daemon but ours.
  std::vector<std::string> environment() const;
  /// Throws an UnavailableError if any process is using the card.
  void require_idle() const;

  /// Starts a daemon of our own, which lasts until `stop_mps` or the end of this object.
  void start_mps();
  /// Throws an UnavailableError unless clients have reached the daemon.
  void require_mps_in_use() const;
  void stop_mps();

 private:
  std::string tell_mps(const std::string& order) const;

  const std::atomic<bool>* stop_;
  std::string uuid_, name_, driver_;
  int architecture_ = 0;
  bool takes_many_contexts_ = true;
  std::optional<bridge::cuda::CardLock> lock_;
  TemporaryFolder mps_folder_;
  bool runs_mps_ = false;
};

/// "2026-12-31", to say when a card was measured.
std::string today();

}  // namespace gpuvp::platform
