#pragma once

namespace gpuvp::platform {

class Process;

/// Gives the process the files of /dev, /proc and /sys that programs and their libraries commonly open.
void add_special_files(Process& process);

}  // namespace gpuvp::platform
