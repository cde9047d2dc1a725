#pragma once

#include <cstdint>

#include "base/units.h"
#include "models/gpu/kernel_cost.h"
#include "models/gpu/operation.h"

namespace gpuvp::models {

struct Context;
struct Stream;

/// An operation whose dependencies are met. A stream has one at most, so it lives in its stream.
struct Job {
  enum class Phase : std::uint8_t {
    waiting,    ///< for the policy to admit it, or for the host to open its gate
    launching,  ///< admitted, and on its way until `earliest_start`
    queued,     ///< with the block scheduler or the copy engines
  };

  Context* context = nullptr;
  Stream* stream = nullptr;
  Operation operation;
  std::uint64_t tag = 0;
  std::uint64_t ticket = 0;  ///< its place among all submissions to the GPU

  Phase phase = Phase::waiting;
  bool on_sms = false;       ///< a kernel, or what the driver runs as one
  bool is_released = false;  ///< of an open-ended kernel
  KernelCost cost;           ///< of a copy, only the name and the duration count
  Time ready{};
  Time earliest_start{};
  Time started = never;
};

}  // namespace gpuvp::models
