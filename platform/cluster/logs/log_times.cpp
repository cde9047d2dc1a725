#include "platform/cluster/logs/log_times.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace gpuvp::platform::cluster {
namespace {

namespace chrono = std::chrono;

constexpr double minute = 60;
constexpr double hour = 60 * minute;
constexpr double day = 24 * hour;

/// Takes numbers and marks off the front of a text. After a missing number it is never `done`.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool skip(char mark) {
    const bool is_there = rest_.starts_with(mark);
    if (is_there) rest_.remove_prefix(1);
    return is_there;
  }
  bool skip(std::string_view word) {
    const bool is_there = same_but_for_case(rest_.substr(0, word.size()), word);
    if (is_there) rest_.remove_prefix(word.size());
    return is_there;
  }
  void expect(char mark) { failed_ |= !skip(mark); }
  unsigned number(unsigned most) {
    unsigned value = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), value);
    failed_ |= error != std::errc{} || value > most;
    rest_ = {end, rest_.end()};
    return value;
  }
  /// Of a second, if one follows.
  double fraction() {
    double value = 0;
    if (!skip('.') && !skip(',')) return value;
    for (double scale = 0.1; !rest_.empty() && rest_.front() >= '0' && rest_.front() <= '9'; scale /= 10) {
      value += scale * (rest_.front() - '0');
      rest_.remove_prefix(1);
    }
    return value;
  }
  bool failed() const { return failed_; }
  bool done() const { return rest_.empty() && !failed_; }

 private:
  std::string_view rest_;
  bool failed_ = false;
};

std::optional<double> clock_span(std::string_view text) {
  constexpr unsigned most = 10'000'000;
  Scanner scanner(text);
  const double first = scanner.number(most);
  double seconds = 0;
  if (scanner.skip('-')) {
    seconds = first * day + scanner.number(23) * hour;
    if (scanner.skip(':')) seconds += scanner.number(59) * minute;
    if (scanner.skip(':')) seconds += scanner.number(59);
  } else {
    scanner.expect(':');
    seconds = first * 60 + scanner.number(59);
    if (scanner.skip(':')) seconds = seconds * 60 + scanner.number(59);
  }
  seconds += scanner.fraction();
  return scanner.done() ? std::optional(seconds) : std::nullopt;
}

/// 0 if no month's name comes next.
unsigned named_month(Scanner& scanner) {
  constexpr std::string_view names[] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                        "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
  for (unsigned month = 1; const std::string_view name : names) {
    if (scanner.skip(name)) return month;
    ++month;
  }
  return 0;
}

/// Not `ok` if the order of its day and month is unknown.
chrono::year_month_day calendar_day(Scanner& scanner, DateOrder order) {
  constexpr unsigned last_day = 31;
  const unsigned first = scanner.number(9999);
  const char mark = scanner.skip('.') ? '.' : scanner.skip('/') ? '/' : scanner.skip(' ') ? ' ' : '-';
  if (mark == '-') scanner.expect(mark);
  const unsigned named = named_month(scanner);
  const unsigned middle = named > 0 ? named : scanner.number(last_day);
  scanner.expect(mark);
  const unsigned last = scanner.number(first > last_day ? last_day : 9999);
  const auto date = [](unsigned year, unsigned month, unsigned its_day) {
    return chrono::year(static_cast<int>(year)) / chrono::month(month) / chrono::day(its_day);
  };
  if (first > last_day) return date(first, middle, last);
  if (mark == '.' || named > 0 || order == DateOrder::day_first) return date(last, middle, first);
  return date(last, order == DateOrder::month_first ? first : 0, middle);
}

/// In seconds ahead of UTC.
double zone_offset(Scanner& scanner) {
  const double sign = scanner.skip('+') ? 1 : scanner.skip('-') ? -1 : 0;
  if (scanner.skip('Z') || sign == 0) return 0;
  const unsigned digits = scanner.number(1400);
  if (scanner.skip(':')) return sign * (digits * hour + scanner.number(59) * minute);
  const unsigned hours = digits < 100 ? digits : digits / 100;
  return sign * (hours * hour + (digits < 100 ? 0 : digits % 100) * minute);
}

double time_of_day(Scanner& scanner) {
  unsigned hours = scanner.number(23);
  scanner.expect(':');
  double seconds = scanner.number(59) * minute;
  if (scanner.skip(':')) seconds += scanner.number(60);
  seconds += scanner.fraction();
  if (scanner.skip(" AM")) hours %= 12;
  if (scanner.skip(" PM")) hours = hours % 12 + 12;
  return hours * hour + seconds - zone_offset(scanner);
}

std::optional<double> calendar_time(std::string_view text, DateOrder order) {
  Scanner scanner(text);
  const chrono::year_month_day date = calendar_day(scanner, order);
  if (!date.ok() || date.year() < chrono::year{1974}) return std::nullopt;
  double seconds = static_cast<double>(chrono::sys_days(date).time_since_epoch().count()) * day;
  if (scanner.skip('T') || scanner.skip(' ') || scanner.skip('-')) seconds += time_of_day(scanner);
  return scanner.done() ? std::optional(seconds) : std::nullopt;
}

/// Unix time, or if it is small, a spreadsheet's count of days.
double numbered_time(std::string text) {
  constexpr double days_to_1970 = 25'569;
  constexpr double most_days = 100'000;
  std::ranges::replace(text, ',', '.');
  double number = 0;
  if (is_number(text)) std::from_chars(text.data(), text.data() + text.size(), number);
  return number < most_days ? std::round((number - days_to_1970) * day) : number;
}

double seconds_per(std::string_view unit) { return to_seconds(parse_time(fmt::format("1{}", unit))); }

}  // namespace

LogTime log_time_of(double seconds) {
  if (seconds > seconds_of(longest_time)) throw InputError("it is over 1000 years");
  return LogTime{std::llrint(seconds * 1e6)};
}

LogTime parse_log_time(std::string_view text) {
  double number = 0;
  const std::string_view unit(std::from_chars(text.begin(), text.end(), number).ptr, text.end());
  // The shorter parser has the messages for what is no time at all.
  if (!(number > 1) || unit.find_first_of("smhd") > 1) return chrono::round<LogTime>(parse_time(text));
  return log_time_of(number * seconds_per(unit));
}

LogTime seconds_in(const Row& row, const Column& column) {
  return log_time_of(row.number(column, 0, seconds_of(longest_time)));
}

LogTime span_in(const Row& row, const Column& column) {
  const std::string_view text = row.text(column);
  if (text.find(':') == std::string_view::npos && (is_number(text) || text.find('-', 1) == std::string_view::npos)) {
    const std::pair<double, std::string_view> amount = row.quantity(column);
    return row.read(column, [&](std::string_view /*cell*/) {
      return log_time_of(amount.first * (amount.second.empty() ? 1 : seconds_per(amount.second)));
    });
  }
  return row.read(column, [](std::string_view cell) {
    if (const std::optional<double> seconds = clock_span(cell)) return log_time_of(*seconds);
    throw InputError(fmt::format("{} is not a length of time. Write one like 1-02:03:04", quoted_cell(cell)));
  });
}

DateOrder date_order_in(std::string_view text) {
  constexpr unsigned last_month = 12;
  bool has_day_first = false;
  bool has_month_first = false;
  for (std::size_t start = 0; (start = text.find_first_of(",;|\t\"\r\n", start)) != std::string_view::npos;) {
    Scanner scanner(text.substr(++start));
    const unsigned first = scanner.number(31);
    if (!scanner.skip('/')) continue;
    const unsigned second = scanner.number(31);
    if (!scanner.skip('/') || scanner.number(9999) < 1000 || scanner.failed()) continue;
    has_day_first |= first > last_month;
    has_month_first |= second > last_month;
  }
  if (has_day_first == has_month_first) return DateOrder::unknown;
  return has_day_first ? DateOrder::day_first : DateOrder::month_first;
}

LogTime date_in(const Row& row, const Column& column, DateOrder order) {
  return row.read(column, [&](std::string_view cell) {
    const std::optional<double> of_calendar = calendar_time(cell, order);
    const double seconds = of_calendar ? *of_calendar : numbered_time(std::string(cell));
    if (seconds >= seconds_of(earliest_date)) return log_time_of(seconds);
    throw InputError(fmt::format(
        "{} is not a date that can be read one way only. Write it like 2025-09-12T14:06:12, as sacct does without "
        "SLURM_TIME_FORMAT",
        quoted_cell(cell)));
  });
}

bool is_like_a_date(std::string_view text) {
  const std::size_t first = text.find_first_of("-/. ");
  return first != std::string_view::npos && text.find(text[first], first + 1) != std::string_view::npos;
}

std::string log_time_text(double seconds) {
  constexpr std::pair<double, std::string_view> units[] = {{day, "d"}, {hour, "h"}, {minute, "min"}};
  for (const auto& [length, name] : units) {
    if (seconds >= 1000 * length) return fmt::format("{:.0f} {}", seconds / length, name);
    if (seconds >= 2 * length) return fmt::format("{:.3g} {}", seconds / length, name);
  }
  return fmt::format("{:.3g} s", seconds);
}

}  // namespace gpuvp::platform::cluster
