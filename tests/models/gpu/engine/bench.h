#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "base/event_sink.h"
#include "models/gpu/engine.h"
#include "platform/scenario/gpu_description.h"

namespace gpuvp::tests {

inline const models::GpuDescription& h100() {
  static const models::GpuDescription gpu = platform::builtin_gpu("h100");
  return gpu;
}

/// Each block takes a whole SM, and touches no memory.
inline models::KernelCost arithmetic(Time duration, std::uint64_t blocks = 132) {
  return {.name = "arithmetic", .duration = duration, .shape = {blocks, 1024, 64}, .dram_traffic = Bytes{}};
}

/// Fills the memory's bandwidth.
inline models::KernelCost streaming(Time duration) {
  return {
      .name = "streaming", .duration = duration, .shape = {1 << 17, 128, 32}, .kind = models::KernelClass::streaming};
}

class RecordingSink : public EventSink {
 public:
  struct Span {
    std::string name;
    Time start, end;
  };

  TrackId track(std::string_view /*group*/, std::string_view name) override {
    names_.emplace_back(name);
    return static_cast<TrackId>(names_.size() - 1);
  }
  void span(TrackId track, std::string_view name, Time start, Time end, std::initializer_list<SpanDetail>) override {
    tracks[names_[static_cast<std::size_t>(track)]].push_back({std::string(name), start, end});
  }
  void notice(std::string_view text) override { notices += std::string(text) + '\n'; }

  std::map<std::string, std::vector<Span>> tracks;
  std::string notices;

 private:
  std::vector<std::string> names_;
};

/// A context that notes when each of its operations became ready and completed.
class Tenant : public models::GpuClient {
 public:
  struct Record {
    models::KernelCost cost;
    Time ready = never;
    Time completed = never;
    int calls = 0;
  };

  Tenant(models::GpuEngine& engine, const models::SharingRequest& request)
      : id(engine.open_context(request, *this)), engine_(engine) {}

  const Record& submit(const models::Operation& operation, unsigned stream = 0, const models::KernelCost& cost = {}) {
    records.push_back({cost});
    engine_.submit(id, models::StreamId{stream}, operation, records.size() - 1);
    return records.back();
  }
  const Record& launch(const models::KernelCost& cost, unsigned stream = 0) {
    return submit(models::KernelOperation{}, stream, cost);
  }
  void create_stream(unsigned stream, models::StreamOptions options = {}) {
    engine_.create_stream(id, models::StreamId{stream}, options);
  }
  models::ContextStatistics statistics() const { return engine_.statistics().contexts[static_cast<std::size_t>(id)]; }

  const models::ContextId id;
  std::deque<Record> records;

 private:
  models::KernelCost kernel_ready(models::StreamId stream, std::uint64_t tag) override {
    operation_ready(stream, tag);
    return records[tag].cost;
  }
  void operation_ready(models::StreamId /*stream*/, std::uint64_t tag) override {
    records[tag].ready = engine_.now();
    ++records[tag].calls;
  }
  void operation_completed(models::StreamId /*stream*/, std::uint64_t tag) override {
    records[tag].completed = engine_.now();
    ++records[tag].calls;
  }

  models::GpuEngine& engine_;
};

/// An H100's engine with its timeline and its tenants.
struct Bench {
  explicit Bench(const models::SharingOptions& sharing = {}) : engine(h100(), sharing, timeline, "GPU") {}

  Tenant& open(const models::SharingRequest& request) { return tenants.emplace_back(engine, request); }
  void finish() {
    while (engine.next_event() != never) engine.advance_to(engine.next_event());
  }

  RecordingSink timeline;
  models::GpuEngine engine;
  std::deque<Tenant> tenants;
};

}  // namespace gpuvp::tests
