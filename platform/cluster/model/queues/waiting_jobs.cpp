#include "platform/cluster/model/queues/waiting_jobs.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <tuple>

namespace gpuvp::platform::cluster {
namespace {

/// Puts shapes that fit in the same places side by side.
std::vector<std::uint32_t> rank_shapes(std::span<const Shape> shapes) {
  std::vector<std::uint32_t> order(shapes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::uint32_t index) {
    const Request& request = shapes[index].request;
    return std::tuple(request.gpu_types, request.mig, request.gpus, request.gpu_share, request.parts,
                      request.milli_cpus, request.memory);
  });
  std::vector<std::uint32_t> ranks(shapes.size());
  for (std::uint32_t rank = 0; rank < order.size(); ++rank) ranks[order[rank]] = rank;
  return ranks;
}

}  // namespace

WaitingJobs::WaitingJobs(const Workload& workload)
    : workload_(workload),
      first_leaf_(std::bit_ceil(workload.size())),
      leaf_of_(workload.size()),
      tree_(2 * first_leaf_) {
  const std::vector<std::uint32_t> ranks = rank_shapes(workload.shapes());
  std::vector<std::tuple<std::uint32_t, LogTime, JobId>> order;
  order.reserve(workload.size());
  for (JobId job = 0; job < workload.size(); ++job) {
    order.emplace_back(ranks[workload.shape(job).index], workload.estimate(job), job);
  }
  std::ranges::sort(order);
  for (std::uint32_t leaf = 0; leaf < order.size(); ++leaf) leaf_of_[std::get<2>(order[leaf])] = leaf;
}

void WaitingJobs::add(JobId job) {
  const Shape& shape = workload_.shape(job);
  const std::int64_t parts = shape.request.parts;
  set_leaf(job, {.oldest = job,
                 .nodes = shape.request.parts_share_nodes ? 1 : shape.request.parts,
                 .estimate = workload_.estimate(job),
                 .part = shape.least,
                 .all_cpus = parts * shape.least.milli_cpus,
                 .all_gpus = parts * shape.least.gpus * shape.least.gpu_share});
  ++size_;
}

void WaitingJobs::remove(JobId job) {
  set_leaf(job, {});
  --size_;
}

JobId WaitingJobs::oldest_that_fits(const Opening& opening) const {
  JobId found = none;
  search(1, opening, true, found);
  return found;
}

WaitingJobs::Branch WaitingJobs::joined(const Branch& a, const Branch& b) {
  if (a.oldest == none) return b;
  if (b.oldest == none) return a;
  return {.oldest = std::min(a.oldest, b.oldest),
          .nodes = std::min(a.nodes, b.nodes),
          .estimate = std::min(a.estimate, b.estimate),
          .part = {.memory = std::min(a.part.memory, b.part.memory),
                   .gpu_types = a.part.gpu_types | b.part.gpu_types,
                   .milli_cpus = std::min(a.part.milli_cpus, b.part.milli_cpus),
                   .gpus = std::min(a.part.gpus, b.part.gpus),
                   .gpu_share = std::min(a.part.gpu_share, b.part.gpu_share)},
          .all_cpus = std::min(a.all_cpus, b.all_cpus),
          .all_gpus = std::min(a.all_gpus, b.all_gpus)};
}

void WaitingJobs::set_leaf(JobId job, const Branch& leaf) {
  Branch value = leaf;
  for (std::size_t at = first_leaf_ + leaf_of_[job]; at != 0 && tree_[at] != value; at /= 2) {
    tree_[at] = value;
    value = joined(value, tree_[at ^ 1]);
  }
}

/// Exact for a leaf.
bool WaitingJobs::may_fit(std::size_t at, const Inventory& inventory) const {
  const Branch& branch = tree_[at];
  if (branch.all_cpus > inventory.free_cpus() || branch.all_gpus > inventory.free_gpus()) return false;
  if (at >= first_leaf_) return inventory.fits(workload_.shape(branch.oldest));
  return inventory.may_hold(branch.part, branch.nodes);
}

void WaitingJobs::search(std::size_t at, const Opening& opening, bool may_fit_spare, JobId& found) const {
  if (tree_[at].oldest >= found) return;
  // A branch with an empty half says no more than its other half does.
  while (at < first_leaf_ && (tree_[2 * at].oldest == none || tree_[2 * at + 1].oldest == none)) {
    at = tree_[2 * at].oldest == none ? 2 * at + 1 : 2 * at;
  }
  may_fit_spare = may_fit_spare && may_fit(at, opening.spare);
  if (!may_fit_spare && !(tree_[at].estimate <= opening.window && may_fit(at, opening.free))) return;
  if (at >= first_leaf_) {
    found = tree_[at].oldest;
    return;
  }
  const std::size_t older = tree_[2 * at].oldest < tree_[2 * at + 1].oldest ? 2 * at : 2 * at + 1;
  search(older, opening, may_fit_spare, found);
  search(older ^ 1, opening, may_fit_spare, found);
}

}  // namespace gpuvp::platform::cluster
