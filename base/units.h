#pragma once

#include <chrono>
#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace gpuvp {

/// Simulated time, as a point or a span. Whole picoseconds add up exactly, and reach 106 days.
using Time = std::chrono::duration<std::int64_t, std::pico>;
inline constexpr Time never = Time::max();
using namespace std::chrono_literals;

constexpr double to_seconds(Time time) { return static_cast<double>(time.count()) / 1e12; }
/// Rounds to the nearest picosecond. What Time cannot hold becomes `never`.
Time from_seconds(double seconds);
/// `start + span`, or `never` if that is out of reach.
constexpr Time later_by(Time start, Time span) { return span >= never - start ? never : start + span; }

struct Bytes {
  std::uint64_t count = 0;

  auto operator<=>(const Bytes&) const = default;
  constexpr Bytes& operator+=(Bytes other) { return *this = {count + other.count}; }
  constexpr Bytes& operator-=(Bytes other) { return *this = {count - other.count}; }
  friend constexpr Bytes operator+(Bytes a, Bytes b) { return a += b; }
  friend constexpr Bytes operator-(Bytes a, Bytes b) { return a -= b; }
};
constexpr Bytes operator""_KiB(unsigned long long n) { return {n << 10}; }
constexpr Bytes operator""_MiB(unsigned long long n) { return {n << 20}; }
constexpr Bytes operator""_GiB(unsigned long long n) { return {n << 30}; }

struct Frequency {
  double hertz = 0;

  auto operator<=>(const Frequency&) const = default;
  Time time_of(double cycles) const { return from_seconds(cycles / hertz); }
  double cycles_in(Time time) const { return to_seconds(time) * hertz; }
};

struct Bandwidth {
  double bytes_per_second = 0;

  auto operator<=>(const Bandwidth&) const = default;
  Time time_of(Bytes bytes) const { return from_seconds(static_cast<double>(bytes.count) / bytes_per_second); }
};

constexpr std::uint64_t divide_up(std::uint64_t value, std::uint64_t unit) { return (value + unit - 1) / unit; }
constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t unit) { return divide_up(value, unit) * unit; }
constexpr std::uint64_t round_down(std::uint64_t value, std::uint64_t unit) { return value / unit * unit; }

// Each reads a quantity that is not negative, as people write it: "10ms", "2.5 GHz", "30GiB", "200/s", "50%".
// Each throws an InputError with the cause; the caller adds the place.
Time parse_time(std::string_view text);
Bytes parse_bytes(std::string_view text);
Frequency parse_frequency(std::string_view text);
Bandwidth parse_bandwidth(std::string_view text);
/// "50%" is 0.5.
double parse_percentage(std::string_view text);

// For people: at most four digits, and the unit that suits them.
std::string to_text(Time time);
std::string to_text(Bytes bytes);

}  // namespace gpuvp
