#include "platform/cluster/model/choices.h"

#include "base/choices.h"
#include "base/error.h"
#include "platform/cluster/model/placement.h"
#include "platform/cluster/model/queue.h"

namespace gpuvp::platform::cluster {

extern const QueueType fifo_queue, backfill_queue, shortest_queue, fair_share_queue;
extern const PlacementType first_fit_placement, random_placement, best_fit_placement, fgd_placement,
    interference_placement;

namespace {

constexpr const QueueType* queues[] = {&fifo_queue, &backfill_queue, &shortest_queue, &fair_share_queue};
constexpr const PlacementType* placements[] = {&first_fit_placement, &random_placement, &best_fit_placement,
                                               &fgd_placement, &interference_placement};

std::vector<std::string_view> names_in(const auto& table) {
  std::vector<std::string_view> names;
  for (const auto* row : table) names.push_back(row->name);
  return names;
}

const auto& row_named(std::string_view name, const auto& table, std::string_view what) {
  for (const auto* row : table) {
    if (row->name == name) return *row;
  }
  throw InputError(unknown_choice(what, name, names_in(table)));
}

}  // namespace

std::vector<std::string_view> queue_names() { return names_in(queues); }
std::vector<std::string_view> placement_names() { return names_in(placements); }

std::unique_ptr<Queue> make_queue(const QueueContext& context) {
  return row_named(context.workload.study().queue, queues, "queue").make(context);
}

std::unique_ptr<Placement> make_placement(const PlacementContext& context) {
  return row_named(context.workload.study().placement, placements, "placement").make(context);
}

}  // namespace gpuvp::platform::cluster
