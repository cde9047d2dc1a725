#include "gpu_bridge/cpu/instructions/printf_format.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdio>
#include <optional>

namespace gpuvp::bridge::cpu {
namespace {

constexpr int largest_width = 1 << 16;

/// Takes the characters at the start of `text` that are among `allowed`.
std::string_view take_while(std::string_view& text, std::string_view allowed) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(allowed));
  text.remove_prefix(taken.size());
  return taken;
}

/// A width or a precision: digits, or a star that stands for an argument.
int take_amount(std::string_view& text, PrintfArguments& arguments) {
  int amount = 0;
  if (text.starts_with('*')) {
    text.remove_prefix(1);
    amount = static_cast<int>(arguments.next(4));
  } else {
    const std::string_view digits = take_while(text, "0123456789");
    std::from_chars(digits.data(), digits.data() + digits.size(), amount);
  }
  return std::clamp(amount, -largest_width, largest_width);
}

struct Conversion {
  std::string flags;
  int width = 0;
  int precision = -1;
  std::string length;
  char letter = '\0';

  /// The host's printf gets a format that is put together here, from characters that were checked.
  template <class Value>
  std::string print(const std::string& type, Value value) const {
    const std::string format = "%" + flags + "*.*" + type;
    std::string text(std::max(0, std::snprintf(nullptr, 0, format.c_str(), width, precision, value)), '\0');
    std::snprintf(text.data(), text.size() + 1, format.c_str(), width, precision, value);
    return text;
  }

  std::optional<std::string> print_next(PrintfArguments& arguments) const {
    const auto is_one_of = [&](std::string_view letters) { return letters.find(letter) != std::string_view::npos; };
    if (letter == '%') return "%";
    if (is_one_of("fFeEgGaA")) return print({letter}, std::bit_cast<double>(arguments.next(8)));
    if (letter == 'c') return print("c", static_cast<int>(arguments.next(4)));
    if (letter == 'p') {
      const unsigned long long address = arguments.next(8);
      return address == 0 ? print("s", "(nil)") : Conversion{flags + "#", width}.print("llx", address);
    }
    if (letter == 's') {
      const std::uint64_t address = arguments.next(8);
      return print("s",
                   address == 0 ? "(null)" : arguments.text_at(address, precision < 0 ? SIZE_MAX : precision).c_str());
    }
    if (!is_one_of("diouxX")) return std::nullopt;
    if (length.empty() || length == "h" || length == "hh")
      return print(length + letter, static_cast<int>(arguments.next(4)));
    return print(std::string("ll") + letter, static_cast<long long>(arguments.next(8)));
  }
};

/// Takes what follows a percent sign.
Conversion take_conversion(std::string_view& text, PrintfArguments& arguments) {
  Conversion conversion{.flags = std::string(take_while(text, "-+ #0")), .width = take_amount(text, arguments)};
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    conversion.precision = take_amount(text, arguments);
  }
  conversion.length = take_while(text, "hlLzjt");
  if (!text.empty()) {
    conversion.letter = text.front();
    text.remove_prefix(1);
  }
  return conversion;
}

}  // namespace

std::string format_printf(std::string_view format, PrintfArguments& arguments) {
  std::string text;
  for (std::size_t percent = format.find('%'); percent != std::string_view::npos; percent = format.find('%')) {
    text += format.substr(0, percent);
    const std::string_view from_percent = format.substr(percent);
    format.remove_prefix(percent + 1);
    const std::optional<std::string> printed = take_conversion(format, arguments).print_next(arguments);
    text += printed ? std::string_view(*printed) : from_percent.substr(0, from_percent.size() - format.size());
  }
  return text += format;
}

}  // namespace gpuvp::bridge::cpu
