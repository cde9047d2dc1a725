#pragma once

#include <memory>
#include <vector>

#include "models/cache/sharing_log.h"
#include "models/cpu/host_window.h"
#include "models/cpu/instruction_engine.h"
#include "models/cpu/page_table.h"

namespace gpuvp::models {

/// One process's view of memory, with what the cores derive from it: translated code, and the mirror that makes loads
/// and stores fast. All cores share these, since an engine costs 20 MiB and only one core runs at a time.
class AddressSpace {
 public:
  const PageTable& pages() const { return pages_; }
  /// The region's range must be free.
  void map(const Region& region);
  /// Returns what the range held.
  std::vector<Region> unmap(std::uint64_t start, std::uint64_t size);

  /// Has cores run this space's code on `engine`, which must have no host window. Call it before any has run.
  void use_engine(std::unique_ptr<InstructionEngine> engine);

  /// The lines that cores with caches have fought over. Shared, so that it can outlast the process.
  const std::shared_ptr<SharingLog>& sharing_log() const { return sharing_log_; }

  // For cores.
  /// Stays the same for as long as nothing is unmapped. While one is held, no other is equal to it.
  const std::shared_ptr<const void>& mappings_token();
  InstructionEngine& engine(bool direct_memory);
  HostWindow& window() { return window_; }
  /// Drops the mirror if DMI pointers were withdrawn since the last call, which `withdrawals` counts.
  void follow_dmi(std::uint64_t withdrawals);

 private:
  PageTable pages_;
  HostWindow window_;
  std::unique_ptr<InstructionEngine> engine_;
  std::uint64_t dmi_withdrawals_ = 0;
  std::shared_ptr<const void> mappings_token_;
  std::shared_ptr<SharingLog> sharing_log_ = std::make_shared<SharingLog>();
};

}  // namespace gpuvp::models
