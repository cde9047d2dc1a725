#pragma once

#include <map>
#include <optional>
#include <set>

#include "plan.h"

namespace gpuvp::dataflow {

/// The channels during one run, on rank 0. They keep a task's inputs until its output is there, so it can run again.
///
/// A channel is a window of `capacity` item numbers, from the oldest that a reader still needs. The oldest item of all
/// is within every window, so the graph cannot block itself, in whatever order tasks end.
class Channels {
 public:
  Channels(const Plan& plan, std::size_t items);

  bool are_drained() const;
  /// Calls each source that has room and the next sink that has an item, once. False if there was none.
  bool feed_and_deliver();

  /// The oldest item for which the stage has its inputs, and room.
  std::optional<std::size_t> ready_item(std::size_t stage) const;
  /// How many more items the stage can make before its readers have to take one.
  std::size_t outlook(std::size_t stage) const;

  /// Returns the inputs.
  std::vector<Item> start(std::size_t stage, std::size_t item);
  void finish(std::size_t stage, std::size_t item, Item output);
  /// Of a task that has started and will never finish.
  void put_back(std::size_t stage, std::size_t item) { channels_[stage].ready.insert(item); }

 private:
  struct Held {
    Item item;
    std::size_t readers_left = 0;
  };

  struct Window {
    std::vector<std::size_t> reading_stages;
    std::size_t readers = 0;  ///< those and the sinks
    std::size_t oldest = 0;
    std::map<std::size_t, Held> held;
    std::set<std::size_t> ready;  ///< not started, and with all their inputs
    std::size_t next_fresh = 0;   ///< of a stage without inputs: the first that has never started
  };

  bool deliver();
  void release(std::size_t channel, std::size_t item);
  void slide(std::size_t channel);

  const Plan& plan_;
  std::size_t items_;
  std::vector<Window> channels_;
  std::size_t deliveries_ = 0;
};

}  // namespace gpuvp::dataflow
