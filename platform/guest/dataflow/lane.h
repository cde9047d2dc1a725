#pragma once

#include "protocol.h"

namespace gpuvp::dataflow {

/// Does one task at a time, with buffers of its own. It belongs to one thread.
class Lane {
 public:
  virtual ~Lane() = default;

  /// Gets the memory for a task. That is rarely needed and slow, so it is no part of the task's measured time.
  virtual void make_room(const Task& task) = 0;
  /// Returns the output, with room for a Receipt behind it. It stays until the next task.
  virtual std::byte* run(const Stage& stage, const Task& task) = 0;
};

std::unique_ptr<Lane> make_cpu_lane();
std::unique_ptr<Lane> make_gpu_lane(int device);

/// Of the calling thread. Negative if there is no GPU, or no CUDA runtime in the program.
int current_gpu();

}  // namespace gpuvp::dataflow
