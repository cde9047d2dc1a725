#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/units.h"
#include "models/gpu/description.h"

namespace gpuvp::models {

/// What a launch asks of the SMs.
struct KernelShape {
  std::uint64_t blocks = 1;
  std::uint32_t threads_per_block = 1;
  std::uint32_t registers_per_thread = 0;  ///< 0 if unknown
  Bytes shared_per_block;                  ///< static and dynamic
};

enum class CostSource : std::uint8_t { measured, recorded, estimated };

constexpr std::string_view source_name(CostSource source) {
  constexpr std::string_view names[] = {"measured", "recorded", "estimated"};
  return names[static_cast<std::size_t>(source)];
}

/// Stands in for a kernel's memory traffic where that is unknown, as it is in traces.
enum class KernelClass : std::uint8_t {
  other,
  matrix_product,  ///< also convolutions: bound by arithmetic
  attention,       ///< fused matrix products, whose operands stay on the chip
  streaming,       ///< bound by memory, as elementwise work on whole vectors and plain sums are
  elementwise,     ///< elementwise work with indexing or conversions, which keeps the SMs busy too
  reduction,       ///< with barriers or a second pass: norms, softmax, pooling
};

/// What one kernel costs with the GPU to itself.
struct KernelCost {
  std::string_view name;  ///< for the timeline; it must last until the kernel ends or its context closes
  Time duration{};        ///< without launch or event overhead
  KernelShape shape;
  std::optional<Bytes> dram_traffic;
  KernelClass kind = KernelClass::other;
  CostSource source = CostSource::estimated;
  std::optional<Time> gap;  ///< after the operation before it in its stream, if a trace shows it; else `kernel_gap`
  /// It holds its SMs until `GpuEngine::release_kernel`, as NCCL's do while they wait for others. `duration` is zero.
  bool is_open_ended = false;
};

/// How many blocks one SM holds at once, as cudaOccupancyMaxActiveBlocksPerMultiprocessor says. 0 if none fits.
std::uint32_t resident_blocks(const GpuDescription& gpu, const KernelShape& shape);

constexpr bool multiplies_matrices(KernelClass kind) {
  return kind == KernelClass::matrix_product || kind == KernelClass::attention;
}

/// The class that a kernel's name, mangled or not, suggests. It searches the name, so keep the answer.
KernelClass classify_kernel(std::string_view name);

}  // namespace gpuvp::models
