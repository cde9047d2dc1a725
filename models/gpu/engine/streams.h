#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "base/event_sink.h"
#include "models/gpu/engine/job.h"
#include "models/gpu/operation.h"
#include "models/gpu/timing/transfers.h"

namespace gpuvp::models {

struct Stream {
  StreamId id{};
  StreamOptions options;
  std::size_t queue = 0;
  std::uint64_t submitted = 0;
  std::uint64_t completed = 0;
  std::uint64_t open_gates = 0;
  std::optional<Time> last_end;  ///< of its latest operation that took time
  Channel last_channel = Channel::compute;
  std::optional<TrackId> track;
  Job job;
};

/// One context's streams, and the order that CUDA promises between their operations.
///
/// Streams are dealt round to a few hardware queues, and a queue hands out operations in the order of submission. So
/// streams beyond their number can hold each other up, as on the card.
class Streams {
 public:
  explicit Streams(std::uint32_t hardware_queues);

  void create(StreamId id, StreamOptions options);
  void destroy(StreamId id);

  /// Returns whether its dependencies are already met.
  bool submit(StreamId id, const Operation& operation, std::uint64_t tag, std::uint64_t ticket, Time now);
  /// Makes the oldest operation whose dependencies are met its stream's job, and returns that stream, if there is one.
  /// The job's `earliest_start` is the time of its submission.
  std::shared_ptr<Stream> take_ready();
  void complete(Stream& stream);
  void open_gate(StreamId id);

 private:
  struct Submission {
    std::shared_ptr<Stream> stream;
    std::shared_ptr<Stream> awaited;  ///< by a WaitOperation
    Operation operation;
    std::uint64_t tag = 0;
    std::uint64_t ticket = 0;
    Time time{};
    std::uint64_t index = 0;  ///< in its stream
    /// For the legacy default stream, how many operations of blocking streams came before it; and the reverse.
    std::uint64_t earlier_across = 0;
  };

  std::shared_ptr<Stream> find(StreamId id) const;
  bool can_start(const Submission& submission) const;

  std::uint32_t hardware_queues_;
  std::uint64_t created_ = 0;
  std::map<StreamId, std::shared_ptr<Stream>> by_id_;
  std::map<StreamId, std::shared_ptr<Stream>> draining_;  ///< destroyed, with operations left
  std::vector<std::deque<Submission>> queues_;
  std::shared_ptr<Stream> legacy_;
  std::uint64_t blocking_submitted_ = 0;
  std::uint64_t blocking_completed_ = 0;
};

}  // namespace gpuvp::models
