#include "gpu_bridge/remote/connection.h"

#include <algorithm>
#include <cstring>

namespace gpuvp::bridge {
namespace {

/// Input is read this far ahead, and that much of a payload may be copied twice.
constexpr std::size_t read_ahead = 16 << 10;
constexpr std::size_t full_batch = 64 << 10;

}  // namespace

template <class Message>
void Connection::queue_frame(const Message& message, std::span<const std::byte> payload) {
  const std::lock_guard lock(sending_);
  protocol::encode_frame(message, payload.size(), batch_);
  if (batch_.size() + payload.size() >= full_batch) return send_batch(payload);
  batch_.insert(batch_.end(), payload.begin(), payload.end());
}

void Connection::queue(const protocol::Request& request, std::span<const std::byte> payload) {
  queue_frame(request, payload);
}

void Connection::queue(const protocol::Reply& reply, std::span<const std::byte> payload) {
  queue_frame(reply, payload);
}

void Connection::flush() {
  const std::lock_guard lock(sending_);
  send_batch();
}

void Connection::show_life() {
  if (between_frames_) return;
  queue(protocol::Reply(protocol::Working{}));
  flush();
}

void Connection::send_batch(std::span<const std::byte> payload) {
  try {
    for (std::span<const std::byte> head = batch_; !head.empty() || !payload.empty();) {
      const std::size_t sent = socket_.send(head, payload), of_head = std::min(sent, head.size());
      head = head.subspan(of_head);
      payload = payload.subspan(sent - of_head);
      if (head.empty() && payload.empty()) break;
      if (socket_.await_room(side_ == Side::client)) take_in();
    }
  } catch (const ConnectionClosed&) {
    // The next wait for input finds it out.
  }
  batch_.clear();
}

Connection::Frame Connection::receive(Bytes limit) {
  between_frames_ = true;
  await(1);
  between_frames_ = false;
  protocol::FrameHeader header;
  std::memcpy(&header, take(sizeof header).data(), sizeof header);
  protocol::check(header, limit);
  return {take(header.message_size), header.payload_size};
}

void Connection::receive_payload(std::span<std::byte> payload) {
  const std::span<const std::byte> at_hand = take(std::min(payload.size(), unread_end_ - unread_start_));
  std::copy_n(at_hand.data(), at_hand.size(), payload.data());
  for (payload = payload.subspan(at_hand.size()); !payload.empty();)
    payload = payload.subspan(socket_.receive(payload));
}

void Connection::await(std::size_t count) {
  if (unread_end_ - unread_start_ < count) flush();
  while (unread_end_ - unread_start_ < count) take_in();
}

std::span<const std::byte> Connection::take(std::size_t count) {
  await(count);
  unread_start_ += count;
  return std::span(incoming_).subspan(unread_start_ - count, count);
}

void Connection::take_in() {
  const std::size_t unread = unread_end_ - unread_start_;
  if (unread > protocol::frame_limit.count) throw protocol::Violation("more has come than was asked for");
  if (unread_start_ > 0) std::memmove(incoming_.data(), incoming_.data() + unread_start_, unread);
  unread_start_ = 0;
  unread_end_ = unread;
  // Room grows with what has come, not with what the other side has announced.
  const std::size_t room = std::max(read_ahead, unread / 2);
  if (incoming_.size() < unread + room) incoming_.resize(unread + room);
  unread_end_ += socket_.receive(std::span(incoming_).subspan(unread, room));
}

}  // namespace gpuvp::bridge
