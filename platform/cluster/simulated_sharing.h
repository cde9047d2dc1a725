#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "platform/cluster/model/sharing_model.h"

namespace gpuvp::platform {
struct Replay;
struct Results;
struct RunPlan;
struct Trace;
}  // namespace gpuvp::platform

namespace gpuvp::platform::cluster {

/// Slowdowns from the GPU model: it plays the traces of a mix on one GPU, as a scenario with those tenants would.
class SimulatedSharing final : public SharingModel {
 public:
  /// Reads the log's traces. Throws an InputError for one that cannot be used.
  SimulatedSharing(const Study& study, const std::atomic<bool>& stop);

  std::vector<double> slowdowns(std::span<const Sharer> mix) override;
  const std::vector<std::string>& notices() const { return notices_; }

 private:
  RunPlan plan_for(std::span<const Sharer> mix);
  Results play(const RunPlan& plan) const;
  Time logged_step(Sharer sharer);
  std::string names_of(std::span<const Sharer> mix) const;
  void notice(std::string text);

  const Study& study_;
  const std::atomic<bool>& stop_;
  std::vector<std::shared_ptr<const Trace>> traces_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::shared_ptr<const Replay>> replays_;  // by GPU type and trace
  std::map<Sharer, Time> logged_steps_;
  std::vector<std::string> notices_;
};

}  // namespace gpuvp::platform::cluster
