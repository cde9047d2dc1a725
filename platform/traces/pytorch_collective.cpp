#include "platform/traces/pytorch_collective.h"

#include <algorithm>
#include <utility>

#include "base/lower_case.h"
#include "platform/traces/nccl_kernels.h"
#include "platform/traces/pytorch_event.h"

namespace gpuvp::platform {
namespace {

using Kind = TraceCollective::Kind;

constexpr std::int64_t largest_group = 1 << 17;

// The first that a name contains counts. "dtype" has names such as BFloat16, and "Input type" those of C++.
constexpr std::pair<std::string_view, unsigned> element_sizes[] = {
    {"complexdouble", 16}, {"complex<double", 16},
    {"complex", 8},        {"float8", 1},
    {"float16", 2},        {"half", 2},
    {"float", 4},          {"double", 8},
    {"long", 8},           {"int64", 8},
    {"short", 2},          {"int16", 2},
    {"int8", 1},           {"int", 4},
    {"char", 1},           {"byte", 1},
    {"bool", 1},
};

/// Of a text like "[0, 1, 2]". PyTorch cuts a long list short with "...", and so does this.
std::vector<std::int64_t> numbers_in(std::string_view list) {
  std::vector<std::int64_t> numbers;
  for (std::size_t at = list.find_first_not_of("[, "); at < list.size(); at = list.find_first_not_of(", ", at)) {
    const std::int64_t number = leading_integer(list.substr(at));
    if (number < 0) break;
    numbers.push_back(number);
    at = list.find(',', at);
  }
  return numbers;
}

}  // namespace

void CollectiveArguments::set(std::string_view key, std::string_view text) {
  if (key == "Collective name") name_ = text;
  if (key == "dtype") type_ = text;
  if (key == "In msg nelems") elements_in_ = leading_integer(text);
  if (key == "Out msg nelems") elements_out_ = leading_integer(text);
  if (key == "In split size") splits_ = text;
  if (key == "Group size") group_size_ = leading_integer(text);
  if (key == "Process Group Name") group_name_ = text;
  if (key == "Process Group Ranks") group_ranks_ = text;
  if (key == "Src Rank" || key == "Dst Rank") peer_ = leading_integer(text);
  if (key == "Input Dims") input_elements_ = input_elements_.value_or(1) * static_cast<double>(leading_integer(text));
  if (key == "Input type" && inputs_++ == 0 && type_.empty()) type_ = text;
}

std::optional<Bytes> CollectiveArguments::bytes_of(double elements) const {
  const std::string type = lower_case(type_);
  for (const auto& [part, size] : element_sizes) {
    if (type.find(part) == std::string::npos) continue;
    const double bytes = elements * size;
    if (bytes >= 0 && bytes <= largest_collective.count) return Bytes{static_cast<std::uint64_t>(bytes)};
    break;
  }
  return std::nullopt;
}

/// A list that was cut short goes on as it began.
std::vector<std::uint32_t> CollectiveArguments::group_ranks() const {
  std::vector<std::int64_t> ranks = numbers_in(group_ranks_);
  const auto is_possible = [](std::int64_t rank) { return rank >= 0 && rank < largest_group; };
  while (ranks.size() >= 2 && std::ssize(ranks) < std::min(group_size_, largest_group)) {
    if (!is_possible(ranks.back()) || !is_possible(ranks[0]) || !is_possible(ranks[1])) break;
    ranks.push_back(ranks.back() + ranks[1] - ranks[0]);
  }
  if (std::ssize(ranks) < group_size_ || !std::ranges::all_of(ranks, is_possible)) return {};
  return {ranks.begin(), ranks.end()};
}

std::optional<TraceCollective> CollectiveArguments::described(ProfilerLog& log) const {
  TraceCollective collective{.kind = name_.empty() ? Kind::unknown : collective_named(name_)};
  if (collective.kind == Kind::unknown || group_size_ == 1) return std::nullopt;
  collective.group = log.group_index({group_name_, group_ranks()});
  const bool is_all_to_all = collective.kind == Kind::all_to_all;
  collective.size = bytes_of(static_cast<double>(is_all_to_all ? elements_in_ : std::max(elements_in_, elements_out_)));
  const std::vector<std::uint32_t>& ranks = log.groups[collective.group].ranks;
  if (const auto peer = std::ranges::find(ranks, peer_); peer != ranks.end()) collective.peer = peer - ranks.begin();
  if (const std::vector<std::int64_t> splits = numbers_in(splits_); is_all_to_all && collective.size) {
    // They count rows, and a row may have many elements.
    double rows = 0;
    for (const std::int64_t split : splits) rows += static_cast<double>(split);
    if (rows == 0 || std::ssize(splits) != group_size_) return collective;
    for (const std::int64_t split : splits) {
      const double bytes = static_cast<double>(collective.size->count) * static_cast<double>(split) / rows;
      collective.splits.push_back({static_cast<std::uint64_t>(bytes)});
    }
  }
  return collective;
}

TraceCollective CollectiveArguments::of_range(std::string_view name) const {
  TraceCollective collective{.kind = collective_named(name)};
  // The dimensions of several inputs cannot be told apart here.
  if (inputs_ == 1) collective.size = bytes_of(input_elements_.value_or(1));
  collective.is_one_share = collective.kind == Kind::all_gather;
  return collective;
}

}  // namespace gpuvp::platform
