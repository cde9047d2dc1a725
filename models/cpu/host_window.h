#pragma once

#include <cstddef>
#include <cstdint>

#include "models/cpu/page_table.h"

namespace gpuvp::models {

/// A range of the host's addresses that mirrors a program's, so that a simulated load is one host load and the host's
/// MMU checks it. An access to a part that is not mirrored takes the slow path through the core.
class HostWindow {
 public:
  static constexpr unsigned address_bits = 39;

  HostWindow();
  HostWindow(const HostWindow&) = delete;
  HostWindow& operator=(const HostWindow&) = delete;
  ~HostWindow() { close(); }

  /// Null if the host had no room for the window, or it is closed.
  std::byte* start() const { return start_; }
  /// Mirrors `region`, whose bytes are at `dmi_pointer`. Only a shared mapping of the host's can be mirrored.
  void show(const Region& region, std::byte* dmi_pointer);
  void hide(std::uint64_t address, std::uint64_t size);
  /// Nothing is mirrored from now on.
  void close();

 private:
  std::byte* start_ = nullptr;
};

}  // namespace gpuvp::models
