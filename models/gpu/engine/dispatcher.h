#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/event_sink.h"
#include "models/gpu/engine/block_scheduler.h"
#include "models/gpu/engine/context.h"
#include "models/gpu/engine/copy_engines.h"
#include "models/gpu/engine/ledger.h"
#include "models/gpu/sharing/policy.h"

namespace gpuvp::models {

/// What is behind GpuEngine. It takes each operation from its stream, through the policy, to the SMs or a copy engine.
class Dispatcher {
 public:
  Dispatcher(GpuDescription gpu, const SharingOptions& sharing, EventSink& events, const std::string& name);

  const GpuDescription& gpu() const { return gpu_; }
  Context& context_of(ContextId id) const { return *contexts_[static_cast<std::size_t>(id)]; }
  bool is_open(ContextId id) const;

  ContextId open(const SharingRequest& request, GpuClient& client);
  void close(Context& context);
  std::uint64_t take_ticket() { return tickets_++; }
  /// Has the context's streams and its place with the policy looked at again, now.
  void revisit(Context& context);

  Time now() const { return now_; }
  Time next_call() const { return next_call_; }
  void advance_to(Time time);

  GpuStatistics statistics() const { return ledger_.statistics(now_); }
  Time busy_until(Time time) const { return ledger_.busy_until(time); }
  void flush_timeline();

 private:
  /// Handles all that happens now.
  void step();
  void complete(Job& job);
  void take_ready_jobs(Context& context);
  void prepare(Job& job);
  void describe(const Context& context, Contender& contender) const;
  void check_decision() const;
  void consult_policy();
  bool admit(Job& job, Contender& contender);
  void start_jobs(Context& context, Contender& contender);
  void keep_accounts();
  Activity activity_of(const Context& context, const Contender& contender) const;
  ContextId turn_is_with(const Context& context) const;
  void report_started_jobs(const Context& context);

  GpuDescription gpu_;
  SharingOptions sharing_;
  std::unique_ptr<SharingPolicy> policy_;
  BlockScheduler blocks_;
  CopyEngines copies_;
  Ledger ledger_;

  std::vector<std::unique_ptr<Context>> contexts_;  // by id; null once closed
  std::vector<Contender> contenders_;               // the open ones
  bool contenders_changed_ = false;
  Decision decision_;
  ContextId previous_holder_{};
  std::uint64_t tickets_ = 0;
  std::vector<Job*> ended_;

  Time now_{};
  Time next_step_ = never;
  Time next_call_ = never;  // no client is called sooner, so the steps before it can wait until then
};

}  // namespace gpuvp::models
