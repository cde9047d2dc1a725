#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "base/units.h"
#include "platform/guest/cuda/address_picker.h"
#include "platform/guest/cuda/context.h"

namespace gpuvp::guest {

struct Allocation {
  enum class Kind : std::uint8_t { device, graph, variable, pinned, registered, managed, managed_variable };

  Kind kind = Kind::device;
  std::uint64_t address = 0, size = 0;
  Context* context = nullptr;
  unsigned flags = 0;
  /// Where kernels find it. Zero while it is not mapped: host memory stays so until a kernel needs it, since a mirror
  /// costs time at each launch.
  std::uint64_t device_address = 0;
  bool used_by_another_gpu = false;  ///< in a copy or a fill, which needs no peer access
  std::shared_ptr<MemoryPool> pool;

  bool is_on_device() const { return kind == Kind::device || kind == Kind::graph || kind == Kind::variable; }
  bool is_managed() const { return kind == Kind::managed || kind == Kind::managed_variable; }
  bool holds(std::uint64_t start, std::uint64_t count) const { return count <= size - (start - address); }
};

/// All the memory that the runtime knows. Any other pointer is to pageable host memory.
class Allocations {
 public:
  /// The first part of the addresses that only the device uses, where each module has a place by its number.
  static constexpr std::uint64_t module_rooms_start = driver::host_visible_window_end;
  static constexpr std::uint64_t module_rooms = 128;

  /// Null if there is none at `address`.
  Allocation* find(std::uint64_t address);

  /// For the kinds device and graph. It gives an address that is not mapped yet.
  std::uint64_t reserve(Context& context, Allocation::Kind kind, std::uint64_t size);
  // Both return whether it was not so already.
  bool map(std::uint64_t address);
  bool unmap(std::uint64_t address);

  /// For the kinds pinned and managed.
  std::uint64_t allocate_on_host(Context& context, Allocation::Kind kind, std::uint64_t size, unsigned flags);
  void register_host(Context& context, std::uint64_t address, std::uint64_t size, unsigned flags);
  void add_variable(Context& context, abi::Range range, bool managed);
  /// Room for a module's variables, which stays taken.
  std::uint64_t take_module_room(bool host_visible);
  /// Lets kernels use the host memory, and returns where they find `address`.
  std::uint64_t show_to_device(Allocation& allocation, std::uint64_t address);

  void release(std::uint64_t address);
  /// The same for device memory, which stays mapped until `mark` is reached. Its address is free at once, so that later
  /// ones do not depend on timing.
  void release_after(std::uint64_t address, const Mark& mark);
  /// Releases what is due, and returns the marks that the rest waits for.
  std::vector<Mark> release_due();
  /// What has to be reached, and then released, before this range can be mapped.
  std::vector<Mark> obstacles_to(abi::Range range) const;
  /// For a context that has been closed.
  void forget(const Context& context);

 private:
  /// For what cannot wait for an obstacle.
  std::uint64_t take_unmapped(std::uint64_t size);
  void give_back(const Allocation& allocation);

  std::map<std::uint64_t, Allocation> by_address_;
  std::vector<std::pair<Mark, Allocation>> leaving_;
  AddressPicker device_only_{module_rooms_start + module_rooms * abi::module_variable_room, abi::device_window_end,
                             (2_GiB).count};
  AddressPicker host_visible_{abi::device_window_start, driver::host_visible_window_end, (256_MiB).count};
};

}  // namespace gpuvp::guest
