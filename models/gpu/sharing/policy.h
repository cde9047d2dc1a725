#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "base/units.h"
#include "models/gpu/description.h"
#include "models/gpu/operation.h"
#include "models/gpu/sharing/sharing.h"

namespace gpuvp::models {

/// What a policy lets one context do. It stands until the policy changes it.
struct Grant {
  static constexpr std::uint32_t unlimited = UINT32_MAX;

  bool may_run = true;  ///< false preempts its kernels at once; they later go on from where they were
  bool may_copy = true;
  std::uint32_t kernel_limit = unlimited;  ///< how many may be admitted at once, oldest first; 0 drains the context
  Time start_delay{};                      ///< the least time from a kernel's admission to its start
};

/// An open context, as a policy sees it. A kernel is `waiting` once its dependencies are met, and then `admitted`
/// until it ends. Fills and copies within the device count as kernels.
struct Contender {
  ContextId id{};
  SharingRequest request;
  std::uint32_t waiting = 0;
  std::uint32_t admitted = 0;
  std::uint64_t first_ticket = 0;  ///< the place of its oldest waiting kernel among all submissions to this GPU
  Time waiting_since{};            ///< of that kernel
  Time due = never;                ///< of its current request
  double footprint = 0;            ///< the share of the SMs' room that its started blocks take, running or preempted
  Grant grant;

  bool wants_gpu() const { return waiting + admitted > 0; }
};

struct Decision {
  Time wake = never;                ///< when to ask again, should nothing happen before
  std::optional<ContextId> holder;  ///< who has the whole GPU, or is about to
  bool switching = false;           ///< the GPU is changing over to `holder`
};

class SharingPolicy {
 public:
  virtual ~SharingPolicy() = default;

  /// Sets the grants. It is called whenever a contender changes, and at the time that it asked for.
  /// Contenders come in the order in which they were opened.
  virtual Decision decide(Time now, std::span<Contender> contenders) = 0;
};

/// For policies that only divide the SMs: every context may run all the time.
class SideBySide final : public SharingPolicy {
 public:
  SideBySide(const GpuDescription& /*gpu*/, const SharingOptions& /*options*/) {}
  Decision decide(Time /*now*/, std::span<Contender> /*contenders*/) override { return {}; }
};

/// One row of the table of policies in sharing.cpp, or what a plugin gives.
struct PolicyType {
  std::string_view name;
  std::array<std::string_view, 2> keys;  ///< the scenario keys that it heeds
  std::unique_ptr<SharingPolicy> (*make)(const GpuDescription&, const SharingOptions&) = nullptr;
  /// Without it, every tenant can use the whole GPU.
  Partition (*partition)(const GpuDescription&, const SharingRequest&) = nullptr;
  /// Gives a partition to each tenant that asks for none, and throws an InputError if they do not all fit.
  void (*plan)(const GpuDescription&, std::span<SharingRequest>) = nullptr;
};

template <class Policy>
std::unique_ptr<SharingPolicy> make_policy(const GpuDescription& gpu, const SharingOptions& options) {
  return std::make_unique<Policy>(gpu, options);
}

/// Throws an InputError with the nearest name if there is no such policy.
const PolicyType& find_policy(const SharingOptions& options);

}  // namespace gpuvp::models
