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
/// Since 1970: "2025-09-12T14:06:12", "2025/09/12 14:06", "12.09.2025 14:06:12", or a number of seconds.
/// Without an offset such as "+02:00", it is taken as it stands.
LogTime date_in(const Row& row, const Column& column);
bool is_like_a_date(std::string_view text);

/// For people: "35 s", "2.5 h", "149 d".
std::string log_time_text(double seconds);

}  // namespace gpuvp::platform::cluster
