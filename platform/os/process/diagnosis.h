#pragma once

#include <string>

#include "models/cpu/cpu.h"

/// Says in words why a process ends. Each text follows `tenant "x" failed: `.
namespace gpuvp::platform {

class Process;
class Thread;

std::string describe_fault(const Thread& thread, const models::Trap& trap);
std::string describe_signal(const Thread& thread, int signal);
/// Such as "waits for thread 2 to end". It is empty for a thread that can run.
std::string describe_wait(const Thread& thread);
/// Names each thread, and what it waits for.
std::string describe_deadlock(const Process& process);

}  // namespace gpuvp::platform
