#include "models/gpu/description.h"

#include <fmt/core.h>

#include <string_view>
#include <type_traits>

#include "base/error.h"

namespace gpuvp::models {
namespace {

constexpr std::uint32_t most_mig_slots = 16;

bool may_be_zero(std::string_view key) {
  return key == "compute_minor" || key == "mig_slots" || key == "shared_reserved_per_block";
}

void check_profile(const GpuDescription& gpu, const MigProfile& profile) {
  if (profile.sms == 0 || profile.sms > gpu.sms || profile.slots == 0 || profile.starts.empty()) {
    throw InputError(fmt::format("mig_profiles: {} needs 1 to {} SMs, a slot and a start", profile.name, gpu.sms));
  }
  for (const std::uint64_t start : profile.starts) {
    if (start + profile.slots > gpu.mig_slots) {
      throw InputError(
          fmt::format("mig_profiles: {} cannot start at slot {} of {}", profile.name, start, gpu.mig_slots));
    }
  }
}

}  // namespace

void check_description(const GpuDescription& gpu) {
  GpuDescription::for_each(gpu, []<class Field>(std::string_view key, const Field& field) {
    constexpr bool is_amount = std::is_arithmetic_v<Field> || std::is_same_v<Field, Bytes> ||
                               std::is_same_v<Field, Bandwidth> || std::is_same_v<Field, Frequency>;
    if constexpr (is_amount) {
      if (!(field > Field{}) && !may_be_zero(key)) throw InputError(fmt::format("{} must be more than zero", key));
    }
  });
  if (gpu.time_slice <= Time{}) throw InputError("time_slice must be more than zero");
  if (gpu.sms > most_sms) throw InputError(fmt::format("sms must be at most {}", most_sms));
  if (gpu.mig_slots > most_mig_slots) throw InputError(fmt::format("mig_slots must be at most {}", most_mig_slots));
  for (const MigProfile& profile : gpu.mig_profiles) check_profile(gpu, profile);
}

}  // namespace gpuvp::models
