#include "channels.h"

#include <algorithm>

namespace gpuvp::dataflow {

Channels::Channels(const Plan& plan, std::size_t items) : plan_(plan), items_(items), channels_(plan.stages.size()) {
  for (std::size_t stage = 0; stage < channels_.size(); ++stage) {
    if (plan.stages[stage].inputs.empty() && items > 0) channels_[stage].ready.insert(0);
    for (const std::size_t input : plan.stages[stage].inputs) {
      channels_[input].reading_stages.push_back(stage);
      ++channels_[input].readers;
    }
  }
  for (const Sink& sink : plan.sinks) ++channels_[sink.channel].readers;
}

bool Channels::are_drained() const {
  return std::all_of(channels_.begin(), channels_.end(), [&](const Window& each) { return each.oldest == items_; });
}

bool Channels::feed_and_deliver() {
  bool has_moved = deliver();
  for (std::size_t number = 0; number < channels_.size(); ++number) {
    const Stage& stage = plan_.stages[number];
    const std::optional<std::size_t> item = stage.source ? ready_item(number) : std::nullopt;
    if (!item) continue;
    start(number, *item);
    finish(number, *item, guarded(stage, *item, [&] { return stage.source(*item); }));
    has_moved = true;
  }
  return has_moved;
}

bool Channels::deliver() {
  if (plan_.sinks.empty()) return false;
  const Sink& sink = plan_.sinks[deliveries_ % plan_.sinks.size()];
  const std::size_t item = deliveries_ / plan_.sinks.size();
  const auto found = channels_[sink.channel].held.find(item);
  if (found == channels_[sink.channel].held.end()) return false;
  guarded(sink, item, [&] { sink.take(item, found->second.item.bytes); });
  ++deliveries_;
  release(sink.channel, item);
  return true;
}

std::optional<std::size_t> Channels::ready_item(std::size_t stage) const {
  const Window& channel = channels_[stage];
  if (channel.ready.empty() || *channel.ready.begin() >= channel.oldest + plan_.stages[stage].capacity) return {};
  return *channel.ready.begin();
}

std::size_t Channels::outlook(std::size_t stage) const {
  const Window& channel = channels_[stage];
  return std::min(items_ - channel.oldest, plan_.stages[stage].capacity) - channel.held.size();
}

std::vector<Item> Channels::start(std::size_t stage, std::size_t item) {
  Window& channel = channels_[stage];
  channel.ready.erase(item);
  std::vector<Item> inputs;
  for (const std::size_t input : plan_.stages[stage].inputs) inputs.push_back(channels_[input].held.at(item).item);
  if (inputs.empty() && item == channel.next_fresh && ++channel.next_fresh < items_)
    channel.ready.insert(channel.next_fresh);
  return inputs;
}

void Channels::finish(std::size_t stage, std::size_t item, Item output) {
  Window& channel = channels_[stage];
  channel.held[item] = {std::move(output), channel.readers};
  for (const std::size_t reader : channel.reading_stages) {
    const std::vector<std::size_t>& inputs = plan_.stages[reader].inputs;
    const auto has_it = [&](std::size_t input) { return channels_[input].held.count(item) > 0; };
    if (std::all_of(inputs.begin(), inputs.end(), has_it)) channels_[reader].ready.insert(item);
  }
  slide(stage);
  for (const std::size_t input : plan_.stages[stage].inputs) release(input, item);
}

void Channels::release(std::size_t channel, std::size_t item) {
  Held& held = channels_[channel].held.at(item);
  if (--held.readers_left > 0) return;
  held.item = {};
  slide(channel);
}

void Channels::slide(std::size_t number) {
  Window& channel = channels_[number];
  for (auto first = channel.held.begin();
       first != channel.held.end() && first->first == channel.oldest && first->second.readers_left == 0;
       ++channel.oldest) {
    first = channel.held.erase(first);
  }
}

}  // namespace gpuvp::dataflow
