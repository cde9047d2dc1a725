#include "models/gpu/kernel_cost.h"

#include <algorithm>
#include <string>

#include "base/lower_case.h"

namespace gpuvp::models {
namespace {

constexpr std::uint64_t warp_size = 32;
constexpr std::uint64_t register_files_per_sm = 4;
constexpr std::uint64_t register_unit = 256;  // a warp gets registers in these steps

struct NameRule {
  std::string_view part;
  KernelClass kind;
  std::string_view also{};  ///< a second part that the name must have
};

// The first rule that matches decides.
constexpr NameRule name_rules[] = {
    // torch.compile names a kernel after its form: pointwise, template, or one of two reductions.
    {"triton_poi", KernelClass::streaming},
    {"triton_tem", KernelClass::matrix_product},
    {"triton_red", KernelClass::reduction},
    {"triton_per", KernelClass::reduction},
    // On 16-bit numbers, these functions cost more than moving the data does.
    {"vectorized_elementwise_kernel<8", KernelClass::elementwise, "gelu"},
    {"vectorized_elementwise_kernel<8", KernelClass::elementwise, "silu"},
    {"vectorized_elementwise", KernelClass::streaming},
    {"multi_tensor_apply", KernelClass::streaming},
    {"elementwise", KernelClass::elementwise},
    {"nchwtonhwc", KernelClass::elementwise},
    {"nhwctonchw", KernelClass::elementwise},
    // Reductions that read each byte once, with no barrier in the way.
    {"reduce_kernel<", KernelClass::streaming},
    {"softmax_warp", KernelClass::streaming},
    {"reduce", KernelClass::reduction},
    // A product with a vector, or with tiles a few columns wide, only streams the other matrix.
    {"gemv", KernelClass::streaming},
    {"nvjet", KernelClass::streaming, "x8_64x"},
    {"nvjet", KernelClass::streaming, "x16_64x"},
    {"nvjet", KernelClass::streaming, "x32_64x"},
    {"flash", KernelClass::attention},
    {"fmha", KernelClass::attention},
    {"gemm", KernelClass::matrix_product},
    {"nvjet", KernelClass::matrix_product},
    {"cutlass", KernelClass::matrix_product},
    {"xmma", KernelClass::matrix_product},
    {"matmul", KernelClass::matrix_product},
    {"convolve", KernelClass::matrix_product},
    {"winograd", KernelClass::matrix_product},
    {"scudnn", KernelClass::matrix_product},
    {"grad_engine", KernelClass::matrix_product},
    {"wgrad_alg", KernelClass::matrix_product},
    // cuDNN's batch norms in training.
    {"bn_fw_tr", KernelClass::reduction},
    {"bn_bw", KernelClass::reduction},
    {"norm", KernelClass::reduction},
    {"softmax", KernelClass::reduction},
    {"pool", KernelClass::reduction},
};

}  // namespace

std::uint32_t resident_blocks(const GpuDescription& gpu, const KernelShape& shape) {
  const std::uint64_t warps = std::max<std::uint64_t>(1, divide_up(shape.threads_per_block, warp_size));
  std::uint64_t blocks = std::min<std::uint64_t>(gpu.blocks_per_sm, gpu.threads_per_sm / warp_size / warps);
  if (shape.registers_per_thread > 0) {
    const std::uint64_t per_warp = round_up(shape.registers_per_thread * warp_size, register_unit);
    blocks = std::min(blocks, gpu.registers_per_sm / register_files_per_sm / per_warp * register_files_per_sm / warps);
  }
  if (shape.shared_per_block > gpu.shared_per_sm) return 0;
  const std::uint64_t shared_unit = gpu.compute_major >= 8 ? 128 : 256;
  const std::uint64_t shared = round_up((shape.shared_per_block + gpu.shared_reserved_per_block).count, shared_unit);
  if (shared > 0) blocks = std::min(blocks, gpu.shared_per_sm.count / shared);
  return static_cast<std::uint32_t>(blocks);
}

KernelClass classify_kernel(std::string_view name) {
  const std::string lower = lower_case(std::string(name));
  const auto has = [&](std::string_view part) { return lower.find(part) != std::string::npos; };
  for (const NameRule& rule : name_rules) {
    if (has(rule.part) && has(rule.also)) return rule.kind;
  }
  return KernelClass::other;
}

}  // namespace gpuvp::models
