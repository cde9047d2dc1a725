#pragma once

#include <string>
#include <string_view>

#include "base/units.h"
#include "gpu_bridge/cuda/driver_api.h"

namespace gpuvp::bridge::cuda {

/// NVIDIA's driver, opened at run time, and one of the cards that it shows. It starts threads, and stays loaded.
class Driver : public Api {
 public:
  /// Throws an UnavailableError that says why there is no card to use.
  explicit Driver(int ordinal = 0);

  Device device() const { return device_; }
  const std::string& card() const { return card_; }
  /// The same in every process that uses this card.
  std::string card_id() const;
  Bytes card_memory() const;
  int card_count() const;

  /// "out of memory (CUDA_ERROR_OUT_OF_MEMORY)".
  std::string describe(Status status) const;
  /// For calls that fail only if the card is lost. Throws an UnavailableError: "the GPU failed to `action`: ...".
  void check(Status status, std::string_view action) const;

 private:
  Device device_ = 0;
  std::string card_;
};

}  // namespace gpuvp::bridge::cuda
