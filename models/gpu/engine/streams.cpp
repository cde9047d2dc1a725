#include "models/gpu/engine/streams.h"

#include <algorithm>

namespace gpuvp::models {

Streams::Streams(std::uint32_t hardware_queues) : hardware_queues_(hardware_queues) {
  create(default_stream, {});
  legacy_ = by_id_.at(default_stream);
}

void Streams::create(StreamId id, StreamOptions options) {
  const std::size_t queue = created_++ % hardware_queues_;
  if (queue == queues_.size()) queues_.emplace_back();
  by_id_[id] = std::make_shared<Stream>(Stream{.id = id, .options = options, .queue = queue});
}

void Streams::destroy(StreamId id) {
  const std::shared_ptr<Stream> stream = by_id_.at(id);
  by_id_.erase(id);
  if (stream->completed < stream->submitted) draining_[id] = stream;
}

std::shared_ptr<Stream> Streams::find(StreamId id) const {
  if (const auto live = by_id_.find(id); live != by_id_.end()) return live->second;
  const auto draining = draining_.find(id);
  return draining != draining_.end() ? draining->second : nullptr;
}

void Streams::open_gate(StreamId id) {
  if (const std::shared_ptr<Stream> stream = find(id)) ++stream->open_gates;
}

bool Streams::submit(StreamId id, const Operation& operation, std::uint64_t tag, std::uint64_t ticket, Time now) {
  const std::shared_ptr<Stream>& stream = by_id_.at(id);
  std::deque<Submission>& queue = queues_[stream->queue];
  Submission& submission = queue.emplace_back(Submission{stream, nullptr, operation, tag, ticket, now});
  if (auto* wait = std::get_if<WaitOperation>(&submission.operation)) {
    submission.awaited = find(wait->stream);
    if (submission.awaited) wait->count = std::min(wait->count, submission.awaited->submitted);
  }
  submission.index = stream->submitted++;
  if (stream == legacy_) {
    submission.earlier_across = blocking_submitted_;
  } else if (stream->options.blocking) {
    submission.earlier_across = legacy_->submitted;
    ++blocking_submitted_;
  }
  return &submission == &queue.front() && can_start(submission);
}

bool Streams::can_start(const Submission& submission) const {
  if (submission.stream->completed < submission.index) return false;
  // Counts are enough: nothing that came later on the other side can complete before this operation does.
  const std::uint64_t completed_across = submission.stream == legacy_ ? blocking_completed_ : legacy_->completed;
  if (completed_across < submission.earlier_across) return false;
  return !submission.awaited || submission.awaited->completed >= std::get<WaitOperation>(submission.operation).count;
}

std::shared_ptr<Stream> Streams::take_ready() {
  std::deque<Submission>* oldest = nullptr;
  for (std::deque<Submission>& queue : queues_) {
    if (queue.empty() || !can_start(queue.front())) continue;
    if (oldest == nullptr || queue.front().ticket < oldest->front().ticket) oldest = &queue;
  }
  if (oldest == nullptr) return nullptr;

  Submission& submission = oldest->front();
  std::shared_ptr<Stream> stream = std::move(submission.stream);
  stream->job = {.stream = stream.get(),
                 .operation = submission.operation,
                 .tag = submission.tag,
                 .ticket = submission.ticket,
                 .earliest_start = submission.time};
  oldest->pop_front();
  return stream;
}

void Streams::complete(Stream& stream) {
  ++stream.completed;
  if (&stream != legacy_.get() && stream.options.blocking) ++blocking_completed_;
  if (stream.completed < stream.submitted) return;
  const auto draining = draining_.find(stream.id);
  if (draining != draining_.end() && draining->second.get() == &stream) draining_.erase(draining);
}

}  // namespace gpuvp::models
