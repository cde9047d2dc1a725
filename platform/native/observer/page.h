#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>

/// What `gpuvp measure` shares with the observer, the library that it preloads into each tenant.
namespace gpuvp::platform::observer {

/// Names the file that holds the Page. In the task `time_kernels`, the kernels' times go to that name plus the suffix:
/// for each stream that has kernels, a line with its `launch_digest` and then the nanoseconds of each.
inline constexpr char page_variable[] = "GPUVP_OBSERVER_PAGE";
inline constexpr char kernel_file_suffix[] = ".kernels";

/// The same clock in every process.
using Clock = std::chrono::steady_clock;
using Instant = Clock::time_point;

enum class Task : std::uint8_t {
  time_kernels,  ///< of a program that is alone: run each kernel by itself, and count the operations of each stream
  time_span,     ///< of a program: add nothing but an event before the first operation and after each stream's last
  count_steps,   ///< of a trace's command: count its waits for the GPU
};

/// The numbers of operations that a program's streams get. With them, a later run knows the last when it comes.
struct StreamLengths {
  std::uint32_t count = 0;
  std::array<std::uint64_t, 256> lengths{};
};

/// The calls of one kind that returned within the window.
struct Waits {
  std::atomic<std::uint64_t> count;
  std::atomic<Instant> first, last;
};

struct Page {
  Task task = Task::time_kernels;

  // A program is held at its first operation until the window opens, and a command at each wait outside the window.
  std::atomic<Instant> opens = Instant::max(), closes = Instant::max();
  std::atomic<bool> arrived = false;  ///< it has come to be held

  // Of a program. It is held again at its exit, since ending a context would disturb the others.
  StreamLengths streams;
  Instant first_start = Instant::max(), last_end = Instant::min();
  std::atomic<bool> finished = false, may_exit = false;

  // Of a command.
  std::atomic<Instant> counts_from = Instant::max();
  Waits device_waits, stream_waits;

  std::array<char, 256> failure{};  ///< why the observer ended the process
};

/// Adds a launch to the digest of its stream, which tells whether two runs launched the same.
constexpr std::uint64_t launch_digest(std::uint64_t digest, std::uint64_t blocks, std::uint64_t threads_per_block) {
  constexpr std::uint64_t odd = 0x100000001b3;
  return (digest * odd + blocks) * odd + threads_per_block;
}

}  // namespace gpuvp::platform::observer
