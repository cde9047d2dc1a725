#include "apps/labs/6-kernel/starter/problem.h"
#include "apps/labs/marker.h"

namespace gpuvp::apps {
namespace {

/// The harness copies the words to the GPU and back. Any further copy would let the CPU do the kernel's work.
void require_done_on_gpu(const Trial& trial, int words) {
  require(
      trial.measured("tenants.main.kernels") > 0 && trial.measured("tenants.main.copied_bytes") < 8.0 * words + 1024,
      "The words are on the GPU already. Change them there, with a kernel, and leave the copies to the harness.");
}

void try_first_kernel(Marker& marker) {
  const int count = problem::word_count(marker.seed());
  const Trial& trial = marker.run_harness("scramble");
  require(trial.answers(problem::answer_of(problem::scrambled(problem::random_words(count, marker.seed())))),
          "Not all of {} words were scrambled once. Each thread needs an index of its own, and the grid enough blocks "
          "for a count that is no multiple of the block's size.",
          count);
  require_done_on_gpu(trial, count);
  const Time taken = trial.measured_time("tenants.main.kernel_seconds");
  require(taken < 100us, "The kernel takes {}. One GPU thread is slow: give each word its own.", to_text(taken));
}

void try_coalescing(Marker& marker) {
  constexpr int count = problem::rows * problem::columns;
  const Trial& trial = marker.run_harness("matrix");
  require(
      trial.answers(problem::answer_of(problem::with_row_numbers_added(problem::random_words(count, marker.seed())))),
      "The matrix came out wrong. It is not square, so the grid has to change with the indices.");
  require_done_on_gpu(trial, count);
  const double ratio = trial.measured("tenants.main.kernel_seconds") /
                       marker.run_harness("yardstick").measured("tenants.main.kernel_seconds");
  require(ratio < 1.5,
          "It takes {:.1f} times as long as the yardstick, which moves the same bytes. Memory comes in "
          "sectors of 32 bytes: how many do the 32 threads of one warp touch together?",
          ratio);
}

void try_offloading(Marker& marker) {
  const Trial& trial = marker.run_harness("offload");
  const int largest = problem::size_at(problem::sizes - 1, marker.seed());
  require(trial.answers(problem::answer_of(problem::scrambled(problem::random_words(largest, marker.seed())))),
          "This needs a first kernel that works, at every size.");
  for (int step = 0; step < problem::sizes; ++step) {
    const int count = problem::size_at(step, marker.seed());
    const std::string line = trial.printed(fmt::format("for {} words", count));
    double cpu = 0;
    double gpu = 0;
    std::sscanf(line.c_str(), "CPU %lf us, GPU %lf us", &cpu, &gpu);
    require(count < largest || gpu < cpu, "Even {} words are scrambled sooner on the CPU. Use more threads.", count);
    require(line.ends_with("GPU") ? gpu < 2 * cpu : cpu < 2 * gpu,
            "For {} words: {}. Copies and a launch cost time before the first word is touched.", count, line);
  }
}

}  // namespace

void check_kernel(Marker& marker) {
  marker.goal("A kernel scrambles all the words, in parallel", [&] { try_first_kernel(marker); });
  marker.goal("The matrix kernel's accesses coalesce", [&] { try_coalescing(marker); });
  marker.goal("Work goes to the GPU only where that pays", [&] { try_offloading(marker); });
}

}  // namespace gpuvp::apps
