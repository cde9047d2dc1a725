#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "base/units.h"

namespace gpuvp {

/// The distribution of any number of durations, in bounded memory. The mean is exact; a percentile is within 0.2%.
class TimeHistogram {
 public:
  void add(Time sample);

  std::uint64_t count() const { return count_; }
  Time mean() const;
  /// The least sample that `fraction` of all samples do not exceed. Zero if there are none.
  Time percentile(double fraction) const;
  /// The samples in each of `bins` equal parts of the range from zero to the longest.
  std::vector<std::uint64_t> counts(std::size_t bins) const;

 private:
  struct Bucket {
    std::uint64_t count = 0;
    Time largest{};
  };

  std::map<std::uint64_t, Bucket> buckets_;  // by the least duration that each can hold
  std::uint64_t count_ = 0;
  __int128_t total_picoseconds_ = 0;
};

}  // namespace gpuvp
