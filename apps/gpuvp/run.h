#pragma once

#include <filesystem>
#include <memory>

#include "apps/gpuvp/command_line.h"
#include "platform/os/files/file_uses.h"

namespace gpuvp::apps {

/// By its name. Any other file is a program.
bool is_scenario(const std::filesystem::path& file);

/// `gpuvp run`, which tells `uses` of the files that the programs open.
int run_noting_files(CommandLine& line, std::shared_ptr<platform::FileUses> uses);

}  // namespace gpuvp::apps
