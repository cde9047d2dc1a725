#include "platform/traces/player/other_cards.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <tuple>

#include "base/scaled_time.h"
#include "platform/traces/nccl_kernels.h"

namespace gpuvp::platform {
namespace {

using models::GpuDescription;
using models::KernelClass;

/// "NVIDIA A100-SXM4-40GB" has the word "a100", and "NVIDIA L40S" has no "l4".
bool has_word(std::string_view product, std::string_view word) {
  std::string words = " ";
  for (const unsigned char letter : product)
    words += std::isalnum(letter) != 0 ? static_cast<char>(std::tolower(letter)) : ' ';
  return (words + ' ').find(' ' + std::string(word) + ' ') != std::string::npos;
}

double ratio(Bandwidth a, Bandwidth b) { return a.bytes_per_second / b.bytes_per_second; }

/// How much of a kernel's time goes with the memory's bandwidth, and not with the SMs, if it fills the card.
double memory_bound_share(KernelClass kind) {
  if (kind == KernelClass::streaming) return 1;
  if (kind == KernelClass::reduction) return 0.6;
  return multiplies_matrices(kind) ? 0.15 : 0.4;
}

/// The rate of the arithmetic that the kernel's name points to.
double teraflops(const GpuDescription& gpu, KernelClass kind, std::string_view name) {
  const auto names = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
  if (!multiplies_matrices(kind)) return gpu.sms * gpu.clock.hertz / 1e12;
  if (names("dgemm") || names("f64f64")) return gpu.fp64_teraflops;
  return names("sgemm") || names("scudnn") || names("ffma") ? gpu.fp32_teraflops : gpu.tensor_teraflops;
}

/// A kernel's time on `to` over its time on `from`. One with few blocks gains nothing from more SMs or bandwidth.
double kernel_ratio(const Replay& replay, const TraceOperation& kernel, const GpuDescription& from,
                    const GpuDescription& to) {
  const KernelClass kind = replay.classes[kernel.name];
  const std::string_view name = replay.trace->names[kernel.name];
  if (is_nccl_kernel(name)) return 1;  // its time is that of the links and the other ranks
  const auto blocks = static_cast<double>(shape_of(kernel).blocks);
  const auto share_used = [&](const GpuDescription& gpu) { return std::min(1.0, blocks / gpu.sms); };
  const double arithmetic =
      teraflops(from, kind, name) * share_used(from) / (teraflops(to, kind, name) * share_used(to));
  const double memory_bound = memory_bound_share(kind) * share_used(from);
  return memory_bound * ratio(from.memory_bandwidth, to.memory_bandwidth) + (1 - memory_bound) * arithmetic;
}

double transfer_ratio(const TraceOperation& transfer, const GpuDescription& from, const GpuDescription& to) {
  Bandwidth GpuDescription::*rate = &GpuDescription::memory_bandwidth;
  if (transfer.kind == TraceOperation::Kind::copy) {
    if (transfer.direction == TraceOperation::Direction::between_devices) return 1;
    if (transfer.direction == TraceOperation::Direction::to_device) {
      rate = transfer.pageable ? &GpuDescription::pageable_to_device : &GpuDescription::pinned_to_device;
    } else if (transfer.direction == TraceOperation::Direction::to_host) {
      rate = transfer.pageable ? &GpuDescription::pageable_to_host : &GpuDescription::pinned_to_host;
    }
  }
  return ratio(from.*rate, to.*rate);
}

}  // namespace

RecordingCard identify_card(const TraceGpu& recorded, std::span<const GpuDescription> known,
                            const GpuDescription& target) {
  const auto resized = [&](const GpuDescription& model) {
    GpuDescription card = model;
    if (recorded.sms > 0) card.sms = std::min(recorded.sms, models::most_sms);
    const double share = static_cast<double>(card.sms) / model.sms;
    card.fp32_teraflops *= share;
    card.fp64_teraflops *= share;
    card.tensor_teraflops *= share;
    return card;
  };
  for (const GpuDescription& model : known) {
    if (has_word(recorded.name, model.name)) return {resized(model), RecordingCard::Match::model};
  }
  if (!recorded.name.empty() && recorded.name == target.product) return {resized(target), RecordingCard::Match::model};
  if (recorded.compute_major == 0 || recorded.sms == 0 || known.empty()) return {target, RecordingCard::Match::none};

  const auto distance = [&](const GpuDescription& model) {
    return std::pair(std::abs(std::int64_t{model.compute_major} - recorded.compute_major),
                     std::abs(std::int64_t{model.compute_minor} - recorded.compute_minor));
  };
  const GpuDescription& nearest = *std::ranges::min_element(known, {}, distance);
  GpuDescription card = resized(nearest);
  card.memory_bandwidth.bytes_per_second *= static_cast<double>(card.sms) / nearest.sms;
  return {card, RecordingCard::Match::similar};
}

bool runs_alike(const GpuDescription& a, const GpuDescription& b) {
  const auto rates = [](const GpuDescription& gpu) {
    return std::tie(gpu.sms, gpu.clock, gpu.fp32_teraflops, gpu.fp64_teraflops, gpu.tensor_teraflops,
                    gpu.memory_bandwidth, gpu.pinned_to_device, gpu.pinned_to_host, gpu.pageable_to_device,
                    gpu.pageable_to_host);
  };
  return rates(a) == rates(b);
}

void scale_to_card(Replay& replay, std::uint32_t gpu, const GpuDescription& from, const GpuDescription& to) {
  for (ReplayOperation& operation : replay.operations) {
    const TraceOperation& recorded = *operation.recorded;
    if (replay.trace->streams[recorded.stream].gpu != gpu) continue;
    const bool is_kernel = recorded.kind == TraceOperation::Kind::kernel;
    const Time fixed = std::min(operation.duration, is_kernel ? from.empty_kernel : from.copy_setup);
    const double factor = is_kernel ? kernel_ratio(replay, recorded, from, to) : transfer_ratio(recorded, from, to);
    operation.duration = later_by(fixed, scaled(operation.duration - fixed, factor));
    operation.is_estimate = true;
  }
}

}  // namespace gpuvp::platform
