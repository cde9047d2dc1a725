#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>

#include "platform/guest/cuda/allocations.h"
#include "platform/guest/cuda/graphs/schedule.h"

namespace gpuvp::guest {

class Call;

/// What an allocation node hands out. Its address is fixed when the node is made.
struct GraphAllocation {
  Context& context;
  std::uint64_t address = 0, size = 0;
  bool is_allocated = false;  ///< by a launch, and not freed since
  std::optional<Mark> last_use;
};

/// The memory of allocation nodes. It is mapped at the first launch, and stays so until it is trimmed, or is both free
/// and out of every graph's reach.
class GraphMemory {
 public:
  struct Account {
    std::uint64_t mapped = 0, most_mapped = 0;
  };

  explicit GraphMemory(Allocations& allocations) : allocations_(allocations) {}

  std::shared_ptr<GraphAllocation> reserve(Call& call, Context& context, std::uint64_t size);
  /// Null unless one starts at `address`.
  std::shared_ptr<GraphAllocation> find(std::uint64_t address) const;
  Account& account(const Context& context) { return accounts_[context.device()]; }

  /// Checks that the schedule's allocations and frees are in turn, and maps its memory.
  void prepare_launch(Call& call, const Schedule& schedule, bool frees_first);
  static void note_launch(const Schedule& schedule, const Mark& end);
  /// For cudaFree and cudaFreeAsync.
  void free(std::uint64_t address, const std::optional<Mark>& after);

  /// Unmaps what is free, once the work that used it has completed.
  void trim(Call& call, const Context& context);
  /// Lets go of what is free and in no graph.
  void release_orphans();
  /// For a context that has been closed.
  void forget(const Context& context);

 private:
  void map(const GraphAllocation& allocation);

  Allocations& allocations_;
  std::map<std::uint64_t, std::shared_ptr<GraphAllocation>> by_address_;
  std::map<int, Account> accounts_;  // by device
};

}  // namespace gpuvp::guest
