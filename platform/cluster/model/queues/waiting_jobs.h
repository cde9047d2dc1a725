#pragma once

#include <cstdint>
#include <vector>

#include "platform/cluster/model/inventory.h"

namespace gpuvp::platform::cluster {

/// The queue of `backfill`. It finds the oldest job that may start without a look at each: the log's jobs are the
/// leaves of a tree, in order of shape and estimate, and each branch knows the least that its waiting jobs need.
class WaitingJobs {
 public:
  /// A job may take what is `free` if its estimate is within `window`, and else only what is `spare`.
  struct Opening {
    const Inventory& free;
    const Inventory& spare;
    LogTime window{};
  };

  explicit WaitingJobs(const Workload& workload);

  std::size_t size() const { return size_; }
  /// `none` if no job waits.
  JobId oldest() const { return tree_[1].oldest; }
  JobId oldest_that_fits(const Opening& opening) const;

  void add(JobId job);
  void remove(JobId job);

 private:
  /// Each figure is the least among the jobs below, so no one job need have them all.
  struct Branch {
    JobId oldest = none;
    std::uint32_t nodes = 0;
    LogTime estimate{};
    LeastNeed part;
    std::int64_t all_cpus = 0;  ///< in thousandths, of all its parts
    std::int64_t all_gpus = 0;

    bool operator==(const Branch&) const = default;
  };

  static Branch joined(const Branch& a, const Branch& b);
  void set_leaf(JobId job, const Branch& leaf);
  bool may_fit(std::size_t at, const Inventory& inventory) const;
  void search(std::size_t at, const Opening& opening, bool may_fit_spare, JobId& found) const;

  const Workload& workload_;
  std::size_t first_leaf_;
  std::vector<std::uint32_t> leaf_of_;
  std::vector<Branch> tree_;
  std::size_t size_ = 0;
};

}  // namespace gpuvp::platform::cluster
