#pragma once

#include <memory>
#include <string>

#include "gpu_bridge/backend.h"
#include "gpu_bridge/session_owner.h"

namespace gpuvp::bridge::replay {

/// Writes what the sessions of one run ask and are answered.
class Recorder {
 public:
  /// The descriptor is of an empty file, and stays the caller's. `backend` is "cpu" or "cuda".
  Recorder(int descriptor, std::string backend, std::string card);
  ~Recorder();

  /// The same session, recorded. The recorder outlives it.
  std::unique_ptr<Backend> record(std::unique_ptr<Backend> session, const SessionOwner& owner);
  /// Completes the file. A write that failed never disturbs the run, so this is where it is thrown, as an Error.
  void finish();

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace gpuvp::bridge::replay
