#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "base/units.h"

namespace gpuvp::models {

/// Where an access was made.
struct CodeSite {
  std::uint64_t pc = 0;
  std::uint64_t return_address = 0;  ///< the link register, which names the caller of a leaf function

  auto operator<=>(const CodeSite&) const = default;
};

/// How cores have fought over one line.
class SharedLine {
 public:
  /// A bit for each 64th of a line, or for each byte of a shorter one.
  using Parts = std::uint64_t;
  static constexpr std::uint64_t part_size(Bytes line) { return divide_up(line.count, 64); }

  std::uint64_t transfers = 0;
  /// Those after which the core used data that another had written, or overwrote data that another had read.
  std::uint64_t true_transfers = 0;
  Time stalled{};
  std::uint64_t cores = 0;  ///< a bit for each
  Parts parts_used = 0;
  std::map<CodeSite, std::uint64_t> sites;  ///< samples of its accesses

  void record(unsigned core, Parts parts, bool write, bool transfer);
  /// Finding an access's site is costly, so samples grow rarer. After a yes, the next answer is no.
  bool take_sample();

 private:
  struct Use {
    Parts read = 0;
    Parts written = 0;
  };
  struct Sharer {
    unsigned core = 0;
    Use since_transfer;   // by the other cores, since this one last fetched the line
    Use before_transfer;  // the same, up to that fetch
    std::uint64_t unproven_transfers = 0;
    bool needed_transfer = false;
  };

  std::vector<Sharer> sharers_;
  std::uint64_t accesses_ = 0;
  std::uint64_t next_sample_ = 0;
};

/// The contended lines of one address space, by virtual address.
class SharingLog {
 public:
  /// Starts a record if there is none. When there are too many, the quieter half is forgotten.
  SharedLine& at(std::uint64_t address);
  SharedLine* find(std::uint64_t address);
  const std::map<std::uint64_t, SharedLine>& lines() const { return lines_; }

 private:
  void forget_quiet_lines();

  std::map<std::uint64_t, SharedLine> lines_;
};

}  // namespace gpuvp::models
