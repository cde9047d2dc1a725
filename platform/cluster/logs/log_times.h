#pragma once

#include <string_view>

#include "platform/cluster/study.h"
#include "platform/input/row.h"

/// The ways in which logs write time. What cannot be read is an InputError.
namespace gpuvp::platform::cluster {

/// Seconds that reach this are taken for Unix time: it is 1973, and no log is three years old at its first job.
inline constexpr LogTime earliest_date = std::chrono::seconds{100'000'000};

LogTime log_time_of(double seconds);
/// Such as "90min" or "200d": as `parse_time`, but it may be longer.
LogTime parse_log_time(std::string_view text);

LogTime seconds_in(const Row& row, const Column& column);
/// Seconds, a number with a unit, or as Slurm writes it: "1-02:03:04", "02:03:04", "03:04.500".
LogTime span_in(const Row& row, const Column& column);
/// Of dates such as 9/12/2025, which spreadsheets write.
enum class DateOrder : std::uint8_t { unknown, day_first, month_first };
/// What the cells in a table's `text` show, by a day above 12.
DateOrder date_order_in(std::string_view text);

/// Since 1970: "2025-09-12T14:06:12", "2025/09/12 14:06", "12.09.2025 14:06:12", "12 Sep 2025", "9/12/2025 2:06 PM", a
/// number of seconds, or a spreadsheet's number of days. Without an offset such as "+02:00", it is taken as it stands.
LogTime date_in(const Row& row, const Column& column, DateOrder order);
bool is_like_a_date(std::string_view text);

/// For people: "35 s", "2.5 h", "149 d".
std::string log_time_text(double seconds);

}  // namespace gpuvp::platform::cluster
