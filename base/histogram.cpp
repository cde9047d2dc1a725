#include "base/histogram.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace gpuvp {

void TimeHistogram::add(Time sample) {
  constexpr int significant_bits = 10;
  const auto picoseconds = static_cast<std::uint64_t>(sample.count());
  const int dropped_bits = std::max(0, static_cast<int>(std::bit_width(picoseconds)) - significant_bits);
  Bucket& bucket = buckets_[picoseconds >> dropped_bits << dropped_bits];
  ++bucket.count;
  bucket.largest = std::max(bucket.largest, sample);
  ++count_;
  total_picoseconds_ += sample.count();
}

Time TimeHistogram::mean() const {
  return count_ == 0 ? Time{} : Time{static_cast<std::int64_t>(total_picoseconds_ / count_)};
}

Time TimeHistogram::percentile(double fraction) const {
  const auto rank = static_cast<std::uint64_t>(std::ceil(fraction * static_cast<double>(count_)));
  std::uint64_t seen = 0;
  for (const auto& [least, bucket] : buckets_) {
    seen += bucket.count;
    if (seen >= rank) return bucket.largest;
  }
  return {};
}

std::vector<std::uint64_t> TimeHistogram::counts(std::size_t bins) const {
  std::vector<std::uint64_t> counts(bins);
  const __int128_t range = __int128_t{percentile(1).count()} + 1;
  for (const auto& [least, bucket] : buckets_)
    counts[static_cast<std::size_t>(bucket.largest.count() * __int128_t{bins} / range)] += bucket.count;
  return counts;
}

}  // namespace gpuvp
