#include "apps/labs/lab.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"

namespace gpuvp::apps {

// Each is the check.cpp of a lab's folder.
void check_device(Marker& marker);
void check_driver(Marker& marker);
void check_quantum(Marker& marker);
void check_threads(Marker& marker);
void check_debugging(Marker& marker);
void check_kernel(Marker& marker);
void check_streams(Marker& marker);
void check_sharing(Marker& marker);

namespace {

namespace fs = std::filesystem;

constexpr Bytes largest_file = 256_MiB;

constexpr Lab table[] = {
    {"1-device", "A SystemC/TLM device on the bus", "gcd.cpp", check_device},
    {"2-driver", "Its driver: polling against interrupts", "driver.h", check_driver, "gcd.so"},
    {"3-quantum", "Quantum and DMI: speed against accuracy", "bus_port.h", check_quantum},
    {"4-threads", "Threads, speed-up and false sharing", "search.h", check_threads},
    {"5-debugging", "Find a race and a deadlock with GDB", "bank.h", check_debugging},
    {"6-kernel", "A first kernel, coalescing, and when offloading pays", "kernels.cuh", check_kernel},
    {"7-streams", "Streams and overlap", "pipeline.cuh", check_streams},
    {"8-sharing", "A 60 Hz display beside long kernels", "policy.cpp", check_sharing},
};

}  // namespace

std::span<const Lab> all_labs() { return table; }

std::vector<fs::path> Lab::files() const {
  const fs::path prefix = executable_folder().parent_path();
  const fs::path source = prefix / "share/gpuvp/labs" / folder;
  if (!is_directory(source / "starter")) {
    throw Error(fmt::format("the lab's files are not in {}. Build or install gpuvp again", source.string()));
  }
  std::vector<fs::path> found{fs::directory_iterator(source / "starter"), {}};
  // Someone may have run the starter where it lies, which leaves a results folder.
  std::erase_if(found, [](const fs::path& file) { return is_directory(file); });
  found.push_back(source / "README.md");
  if (!library.empty()) found.push_back(prefix / "lib/gpuvp" / library);
  std::ranges::sort(found, {}, &fs::path::filename);
  return found;
}

std::vector<std::string> hand_out(const Lab& lab, const fs::path& folder) {
  const std::vector<fs::path> files = lab.files();
  if (std::error_code failure; fs::create_directories(folder, failure), failure) {
    throw InputError(fmt::format("{}: cannot make the lab's folder: {}", folder.string(), failure.message()));
  }
  std::vector<std::string> copied;
  for (const fs::path& file : files) {
    if (exists(symlink_status(folder / file.filename()))) continue;
    replace_file(folder / file.filename(), read_file(file, largest_file));
    copied.push_back(file.filename());
  }
  return copied;
}

}  // namespace gpuvp::apps
