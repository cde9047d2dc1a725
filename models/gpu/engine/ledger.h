#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/event_sink.h"
#include "models/gpu/engine/context.h"
#include "models/gpu/engine/job.h"
#include "models/gpu/sharing/policy.h"
#include "models/gpu/statistics.h"

namespace gpuvp::models {

/// What a context is doing. ContextStatistics explains the kinds.
struct Activity {
  enum class Kind : std::uint8_t { idle, launching, waiting, copying, running, closed };

  Kind kind = Kind::idle;
  WaitCause cause = WaitCause::turn;
  ContextId behind{};

  bool operator==(const Activity&) const = default;
};

/// Keeps the statistics of one GPU, and tells the timeline of its streams and slices.
class Ledger {
 public:
  Ledger(EventSink& events, std::string group) : events_(events), group_(std::move(group)) {}

  /// Returns the context's label: the tenant's name, with a number if another context has had it.
  std::string open(const std::string& tenant, Time now);
  void set_activity(ContextId context, Activity activity, Time now) {
    Account& account = accounts_[static_cast<std::size_t>(context)];
    if (account.activity != activity) account.change_to(activity, now);
  }
  Time busy_until(Time time) const { return gpu_.busy + (gpu_.is_busy ? time - gpu_.since : Time{}); }
  void set_gpu(bool busy, double occupancy, const Decision& decision, Time now);

  void count_completed(const Job& job, Time now);
  /// Puts a job that has started on its stream's row, up to `now`.
  void report(const Job& job, Time now);
  /// Ends the current slice's span at `now`.
  void report_slice(Time now);

  GpuStatistics statistics(Time now) const;

 private:
  struct Account {
    std::string label;
    ContextStatistics totals;
    std::map<ContextId, Time> behind;
    Activity activity;
    Time since{};

    void change_to(Activity next, Time now);
  };

  struct GpuAccount {
    Time busy{};
    Time switching{};
    double occupied_picoseconds = 0;
    bool is_busy = false;
    bool is_switching = false;
    double occupancy = 0;
    Time since{};

    void settle(Time now);
  };

  EventSink& events_;
  std::string group_;
  std::vector<Account> accounts_;
  std::map<std::string, std::uint32_t> contexts_by_tenant_;
  GpuAccount gpu_;
  std::uint64_t switches_ = 0;

  std::optional<TrackId> slice_track_;
  std::optional<ContextId> holder_;
  Time slice_start_{};
};

}  // namespace gpuvp::models
