#include "platform/cluster/logs/slurm_resources.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

#include "base/split.h"
#include "platform/input/row.h"

namespace gpuvp::platform::cluster {
namespace {

constexpr double mebibyte = 0x1p20;
/// Some releases write this, the digest of "gpu", in place of the name.
constexpr std::string_view gpu_digest = "7696487";

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool take_prefix(std::string_view& text, std::string_view prefix) {
  const bool is_there = text.starts_with(prefix);
  if (is_there) text.remove_prefix(prefix.size());
  return is_there;
}

/// A number with one of the suffixes K to P, which are powers of 1024. Without, it counts in `bare_unit`.
double parse_scaled(std::string_view text, double bare_unit) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  const std::string_view suffix(end, text.end());
  if (error == std::errc{} && number >= 0 && number < 0x1p60) {
    if (suffix.empty()) return number * bare_unit;
    const std::size_t power =
        std::string_view("KMGTP").find(static_cast<char>(std::toupper(static_cast<unsigned char>(suffix.front()))));
    if (suffix.size() == 1 && power != std::string_view::npos)
      return std::ldexp(number, 10 * static_cast<int>(power + 1));
  }
  throw InputError(fmt::format("{} is not an amount such as 12 or 1.50G", quoted_cell(text)));
}

/// Older drivers round the memory down, and call a 3g.40gb "3g.39gb".
std::string usual_name(std::string_view profile) {
  unsigned gigabytes = 0;
  std::from_chars(profile.begin() + 3, profile.end(), gigabytes);
  return fmt::format("{}g.{}gb", profile.front(), gigabytes % 10 == 9 ? gigabytes + 1 : gigabytes);
}

/// Slurm may count a resource twice: once for each type, and once in all.
class GresCounter {
 public:
  /// `name` is as "gpu" or "gpu:a100".
  void add(std::string_view name, double count, SlurmResources& resources) {
    const std::string_view kind = take_until(name, ':');
    const bool is_gpu = kind == "gpu" || kind == gpu_digest;
    Counts* counts = is_gpu ? &gpus_ : kind == "shard" ? &shards_ : kind == "mps" ? &mps_ : nullptr;
    if (counts == nullptr || count == 0) return;
    (name.empty() ? counts->in_all : counts->typed) += count;
    if (name.empty()) return;
    if (const std::string_view profile = mig_profile_in(name); !profile.empty()) {
      resources.mig = std::max(resources.mig, usual_name(profile));
    } else {
      resources.gpu_types.append(resources.gpu_types.empty() ? "" : "|").append(name);
    }
  }

  void finish(SlurmResources& resources) const {
    resources.gpus = std::max(gpus_.in_all, gpus_.typed);
    resources.shards = std::max(shards_.in_all, shards_.typed);
    resources.mps_percent = std::max(mps_.in_all, mps_.typed);
  }

 private:
  struct Counts {
    double in_all = 0;
    double typed = 0;
  };

  Counts gpus_, shards_, mps_;
};

}  // namespace

double parse_slurm_count(std::string_view text) {
  const double count = parse_scaled(text, 1);
  if (is_digit(text.back()) && (count != std::floor(count) || text.ends_with(".000"))) {
    throw InputError(fmt::format("{} is not a whole number", quoted_cell(text)));
  }
  return std::round(count);
}

SlurmResources parse_tres(std::string_view text) {
  SlurmResources resources;
  GresCounter gres;
  while (!text.empty()) {
    const std::string_view item = take_until(text, ',');
    std::string_view amount = item;
    std::string_view name = take_until(amount, '=');
    if (amount.empty()) throw InputError(fmt::format("{} is not a resource such as cpu=4", quoted_cell(item)));
    if (name == "cpu") resources.cpus = parse_slurm_count(amount);
    if (name == "node") resources.nodes = parse_slurm_count(amount);
    if (name == "mem") resources.memory_bytes = parse_scaled(amount, mebibyte);
    if (take_prefix(name, "gres/")) gres.add(name, parse_scaled(amount, 1), resources);
  }
  gres.finish(resources);
  return resources;
}

SlurmResources parse_gres(std::string_view text, double times) {
  SlurmResources resources;
  GresCounter gres;
  while (!text.empty()) {
    std::string_view name = take_until(text, ',');
    name = name.substr(0, name.find('('));  // as in "gpu:2(IDX:0-1)"
    const double each = take_prefix(name, "PER_JOB:") ? 1 : times;
    for (const std::string_view prefix : {"PER_NODE:", "gres:", "gres/"}) take_prefix(name, prefix);
    const std::size_t mark = name.find_last_of(":=");
    const bool has_count = mark != std::string_view::npos && is_number(name.substr(mark + 1));
    const double count = has_count ? parse_slurm_count(name.substr(mark + 1)) : 1;
    gres.add(has_count ? name.substr(0, mark) : name, count * each, resources);
  }
  gres.finish(resources);
  return resources;
}

double parse_requested_memory(std::string_view text, double cpus, double nodes) {
  if (text.empty() || text.ends_with('?')) return 0;
  const double times = text.ends_with('c') ? cpus : text.ends_with('n') ? nodes : 1;
  if (text.ends_with('c') || text.ends_with('n')) text.remove_suffix(1);
  return times * parse_scaled(text, mebibyte);
}

std::string_view mig_profile_in(std::string_view name) {
  for (std::size_t start = 0; start + 3 < name.size(); ++start) {
    if (name[start] < '1' || name[start] > '7' || !same_but_for_case(name.substr(start + 1, 2), "g.")) continue;
    const std::size_t end = std::min(name.find_first_not_of("0123456789", start + 3), name.size());
    if (end > start + 3 && same_but_for_case(name.substr(end, 2), "gb")) return name.substr(start, end + 2 - start);
  }
  return {};
}

}  // namespace gpuvp::platform::cluster
