#include "platform/traces/pytorch_event.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <utility>

namespace gpuvp::platform {
namespace {

using Category = PytorchEvent::Category;
using Arguments = PytorchEvent::Arguments;

// The names with capitals are those of PyTorch 1.8 to 1.12.
constexpr std::pair<std::string_view, Category> categories[] = {
    {"kernel", Category::kernel},     {"Kernel", Category::kernel},           {"gpu_memcpy", Category::copy},
    {"Memcpy", Category::copy},       {"gpu_memset", Category::memset},       {"Memset", Category::memset},
    {"cuda_runtime", Category::call}, {"cuda_driver", Category::call},        {"Runtime", Category::call},
    {"cuda_sync", Category::wait},    {"cuda_event", Category::event_record}, {"user_annotation", Category::host_range},
    {"cpu_op", Category::host_range}, {"Operator", Category::host_range},     {"cpu_instant_event", Category::unknown},
};

constexpr std::pair<std::string_view, std::int64_t Arguments::*> integer_arguments[] = {
    {"correlation", &Arguments::correlation},
    {"device", &Arguments::device},
    {"stream", &Arguments::stream},
    {"priority", &Arguments::priority},
    {"registers per thread", &Arguments::registers},
    {"shared memory", &Arguments::bytes},
    {"bytes", &Arguments::bytes},
    {"wait_on_stream", &Arguments::awaited_stream},
    {"wait_on_cuda_event_record_corr_id", &Arguments::awaited_record},
    {"wait_on_cuda_event_id", &Arguments::event},
    {"event_id", &Arguments::event},
    {"Device Type", &Arguments::memory_device_type},
    {"Total Reserved", &Arguments::memory_reserved},
};

Category category_named(std::string_view text) {
  const auto* found = std::ranges::find(categories, text, &std::pair<std::string_view, Category>::first);
  return found == std::end(categories) ? Category::ignored : found->second;
}

/// Microseconds since 1970 with three decimals are 19 digits, and a double holds only 16.
std::optional<Timestamp> parse_microseconds(std::string_view text) {
  constexpr std::uint64_t largest = largest_timestamp.count() / 1000;
  const int sign = text.starts_with('-') ? -1 : 1;
  if (sign < 0) text.remove_prefix(1);
  const char* const end = text.data() + text.size();
  std::uint64_t whole = 0;
  auto [next, error] = std::from_chars(text.data(), end, whole);
  if (error != std::errc{} || whole > largest) return std::nullopt;

  std::uint64_t nanoseconds = whole * 1000;
  if (next != end && *next == '.') {
    ++next;
    for (int weight = 100; weight > 0 && next != end && *next >= '0' && *next <= '9'; weight /= 10) {
      nanoseconds += weight * (*next++ - '0');
    }
  }
  if (next == end) return sign * Timestamp(nanoseconds);

  // More decimals or an exponent: the trace went through some other program.
  const std::string copy(text);
  char* parsed_end = nullptr;
  const long double microseconds = std::strtold(copy.c_str(), &parsed_end);
  if (*parsed_end != '\0' || microseconds > largest) return std::nullopt;
  return sign * Timestamp(std::llrint(microseconds * 1000));
}

/// Older traces have "5555" and "stream 7" where newer ones have numbers.
std::int64_t number_in(std::string_view text) {
  return leading_integer(text.substr(std::min(text.size(), text.find_first_of("-0123456789"))));
}

void append_dimension(std::array<std::uint32_t, 3>& dimensions, std::size_t& size, std::string_view text) {
  if (size == 0) dimensions = {1, 1, 1};
  if (size < dimensions.size()) dimensions[size++] = std::clamp<std::int64_t>(leading_integer(text), 0, INT32_MAX);
}

}  // namespace

std::int64_t leading_integer(std::string_view text, std::int64_t otherwise) {
  std::from_chars(text.data(), text.data() + text.size(), otherwise);
  return otherwise;
}

void PytorchEvent::set_field(std::string_view key, std::string_view text) {
  if (category == Category::ignored) return;  // such as flow arrows, which are half of all events
  if (key == "ph") {
    phase = text.empty() ? '\0' : text[0];
  } else if (key == "cat") {
    category = category_named(text);
  } else if (key == "name") {
    name = text;
  } else if (key == "pid") {
    process = number_in(text);
  } else if (key == "tid") {
    thread = number_in(text);
  } else if (key == "ts") {
    start = parse_microseconds(text);
  } else if (key == "dur") {
    duration = parse_microseconds(text);
  }
}

void PytorchEvent::set_argument(std::string_view key, std::string_view text) {
  if (category == Category::ignored) return;
  if (name.empty() || name.starts_with("nccl") || name == "record_param_comms") {  // the name may be yet to come
    (collective ? *collective : collective.emplace()).set(key, text);
  }
  if (category == Category::host_range) return;
  if (key == "grid") return append_dimension(arguments.grid, arguments.grid_size, text);
  if (key == "block") return append_dimension(arguments.block, arguments.block_size, text);
  for (const auto& [known, member] : integer_arguments) {
    if (key != known) continue;
    arguments.*member = leading_integer(text, arguments.*member);
    return;
  }
}

Interval PytorchEvent::times() const {
  return start && duration ? Interval{*start, *start + *duration} : Interval{Timestamp::max(), Timestamp::min()};
}

void PytorchEvent::clear() {
  name.clear();
  *this = {.name = std::move(name)};
}

}  // namespace gpuvp::platform
