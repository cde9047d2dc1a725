#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "platform/debug/debug_information.h"

namespace gpuvp::platform {

class Process;
class Thread;

/// Tells which functions a process's threads are in. Making one reads the whole program.
class Backtracer {
 public:
  explicit Backtracer(const Process& process);

  /// One text for each frame worth showing, innermost first: "in f (main.cpp:3)", "called from main (main.cpp:9)".
  /// Files are named without their folders, since results hold no path of the host's.
  std::vector<std::string> describe(const Thread& thread);

 private:
  std::vector<std::uint64_t> addresses_of(const Thread& thread);
  std::vector<SourcePlace> frames_of(const Thread& thread);

  DebugInformation information_;
  std::map<std::uint64_t, std::vector<SourcePlace>> places_;  // threads and recursion repeat addresses
};

/// Where the innermost functions on the thread's stack are, by way of the frame pointers that AArch64 code keeps.
/// This is quick, but may name a function twice, or one that has returned.
std::vector<std::uint64_t> frame_pointer_chain(const Thread& thread, std::size_t most_frames);

}  // namespace gpuvp::platform
