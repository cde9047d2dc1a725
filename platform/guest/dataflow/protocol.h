#pragma once

#include <mpi.h>

#include <cstdint>

#include "pace.h"
#include "plan.h"

/// The messages between rank 0 and the others. All ranks run one program, so structures travel as their bytes.
///
///   rank -> 0   a Greeting when it starts, and another when it has stopped
///   0 -> rank   an Order, and then each input of the task
///   rank -> 0   the output with a Receipt behind it, under the order's `result_tag`
namespace gpuvp::dataflow {

enum Tag { greeting_tag, order_tag, input_tag, first_result_tag };

/// Each place in a channel has a tag, and MPI promises only 32,768 of them.
inline constexpr std::size_t most_capacity = 32'000;
/// MPI counts bytes in an int.
inline constexpr std::size_t most_item_bytes = 2'000'000'000;

struct Greeting {
  std::uint64_t digest = 0;  ///< of its graph
  Lanes lanes{};
};

struct Order {
  static constexpr std::size_t stop = SIZE_MAX;

  std::size_t stage = stop;
  std::size_t item = 0;
  std::size_t output_bytes = 0;
  int result_tag = 0;
  bool may_rehearse = false;
};

struct Receipt {
  Processor processor = cpu;
  Capacity capacity;  ///< by this the rank pulls its next tasks
};

struct Task {
  Order order;
  std::vector<Item> inputs;
  bool is_rehearsal = false;  ///< a copy that runs only to be timed
};

}  // namespace gpuvp::dataflow
