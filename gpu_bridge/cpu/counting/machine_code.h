#pragma once

#include <vector>

#include "gpu_bridge/cpu/counting/listing.h"

/// What NVIDIA's compiler makes of PTX, as far as time depends on it.
namespace gpuvp::bridge::cpu::counting {

/// Machine instructions of one warp, by the pipeline that they keep busy. Unrolling makes fractions of them.
struct Work {
  double plain = 0;          ///< those that take only a turn to issue: integer additions, branches, loads and stores
  double logic = 0;          ///< also shifts, comparisons and selections
  double multiply = 0;       ///< of integers
  double wide_multiply = 0;  ///< those that give a product's upper half, and take twice as long
  double fp32 = 0;
  double fp64 = 0;
  double special = 0;  ///< transcendental functions, conversions and bit counts
  double shuffles = 0;
  double barriers = 0;

  void add(const Work& other, double times = 1);
  double instructions() const {
    return plain + logic + multiply + wide_multiply + fp32 + fp64 + special + shuffles + barriers;
  }
};

/// What one statement becomes.
struct Translation {
  Work work;
  u32 latency = 0;        ///< in cycles, until its result can be used. For a load, that of a hit in the L1 cache
  bool branches = false;  ///< it has a slow path, so nothing is moved across it
  u32 access_size = 0;    ///< in bytes, of a memory access. 0 if a wider one next to it does its work
};

/// One for each statement, as if it stood alone.
std::vector<Translation> translate(const Listing& listing);

/// Makes one instruction of those that the machine does together.
void fuse(const Listing& listing, std::vector<Translation>& code);

/// Statements from `first` up to `end` that the compiler orders freely: a basic block, with the short branches that it
/// turns into predicates.
struct Region {
  u32 first = 0, end = 0;
  double memory_waits = 0;  ///< for global memory, one after the other, each time it runs
};

struct Schedule {
  std::vector<Region> regions;
  std::vector<PathLength> steps;  ///< what each statement adds to the time of a warp that runs alone
};

/// Also takes from `code` what predicates and unrolling save.
Schedule schedule(const Listing& listing, std::vector<Translation>& code);

}  // namespace gpuvp::bridge::cpu::counting
