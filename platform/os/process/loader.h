#pragma once

#include <span>
#include <string>

#include "base/random.h"
#include "models/cpu/registers.h"
#include "platform/os/process/executable.h"
#include "platform/os/process/process_memory.h"

namespace gpuvp::platform {

/// Does what execve does to an empty address space, and returns the registers of the first thread.
models::Registers load_program(const Executable& program, std::span<const std::string> arguments,
                               std::span<const std::string> environment, RandomStream& random, ProcessMemory& memory);

}  // namespace gpuvp::platform
