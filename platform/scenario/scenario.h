#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "base/units.h"
#include "models/gpu/description.h"
#include "models/gpu/sharing/sharing.h"
#include "platform/mpi/abi.h"
#include "platform/scenario/cpu_spec.h"
#include "platform/scenario/network_spec.h"

namespace gpuvp::models {
struct DeviceType;
}

namespace gpuvp::platform {

struct Trace;
struct TraceJob;

struct GpuSpec {
  models::GpuDescription description;
  models::SharingOptions sharing;
  Time watchdog = 10s;  ///< the longest that one kernel may run
  std::uint32_t node = 0;
};

struct NodeSpec {
  CpuSpec cpu;
  std::uint32_t first_gpu = 0;  ///< in Scenario::gpus
};

/// A TLM target that a plugin gives. Its addresses and its line are its alone.
struct DeviceSpec {
  // The part of the bus that is kept for such devices.
  static constexpr std::uint64_t lowest_address = 0x100'0000'0000;
  static constexpr std::uint64_t address_limit = 0x200'0000'0000;

  std::shared_ptr<const models::DeviceType> type;
  std::uint64_t address = 0;
  std::optional<unsigned> irq;  ///< none if the type has no interrupt
};

/// Its paths exist. Each but `working_folder` is as the user would name it from the current folder.
struct ProgramSpec {
  std::filesystem::path path;                ///< a source file or a built program
  std::vector<std::string> args;             ///< without the program's own name
  std::vector<std::string> env;              ///< NAME=VALUE
  std::filesystem::path standard_input;      ///< empty if the scenario names none
  std::vector<std::filesystem::path> files;  ///< what it may reach besides its working folder
  std::filesystem::path working_folder;      ///< absolute
  mpi_abi::Algorithm collectives{};
};

/// With neither `arrivals` nor `period`, each step starts when the one before it ends.
struct TraceSpec {
  std::filesystem::path path;          ///< of the first rank
  std::shared_ptr<const Trace> trace;  ///< of the first rank; read once for all tenants that name the file
  std::optional<Time> step_time;
  std::optional<Frequency> arrivals;
  std::optional<Time> period;
  /// Each rank's trace, and the collectives that join them. None if there is one rank, and it joins nothing.
  std::shared_ptr<const TraceJob> job;
};

/// Where one process of a tenant runs.
struct RankSpec {
  std::uint32_t node = 0;
  /// In Scenario::gpus. A trace has one for each of Trace::gpus; they repeat if it was given fewer than it used.
  std::vector<std::uint32_t> gpus;
};

/// One tenant, or one replica: those of "service" are "service-0", "service-1" and so on.
struct TenantSpec {
  std::string name;  ///< unique, and safe as a file name
  Time start{};
  std::vector<RankSpec> ranks;          ///< at least one
  std::vector<std::uint32_t> affinity;  ///< the cores that it may use, in order; empty for all
  std::optional<Bytes> gpu_memory_limit;
  /// Also holds `deadline`, and `gpu_memory`: the scenario's, or else the trace's own if it is known.
  models::SharingRequest sharing;
  std::variant<ProgramSpec, TraceSpec> work;
  std::vector<std::string> native;  ///< the command that stands for its work on a real GPU; may be empty

  /// The tenant's own for its first rank, and then as "solver/1".
  std::string rank_name(std::size_t rank) const { return rank == 0 ? name : name + "/" + std::to_string(rank); }
};

/// What to simulate, checked: whatever it names exists, and each GPU's tenants are as `plan_sharing` gave them.
struct Scenario {
  std::uint64_t seed = 1;
  std::optional<Time> duration;
  std::vector<NodeSpec> nodes;  ///< at least one
  std::vector<GpuSpec> gpus;    ///< of all the nodes, in their order; may be none
  NetworkSpec network = default_network();
  std::vector<NodeEvent> events;     ///< in order of time
  std::vector<DeviceSpec> devices;   ///< of each node; programs find them as /dev/uio0 and so on
  std::vector<TenantSpec> tenants;   ///< in the file's order; at least one
  std::vector<std::string> notices;  ///< for the user; those of the traces too

  std::span<const GpuSpec> gpus_of(std::uint32_t node) const;
  /// As its node numbers them.
  std::vector<std::uint32_t> local_gpus(const RankSpec& rank) const;
  /// Whether it has several nodes, a tenant of several ranks, or a trace with collectives between its GPUs.
  bool uses_network() const;
};

// `overrides` are the KEY=VALUE of each --set, in order. These throw an InputError that starts with the place.

Scenario read_scenario(const std::filesystem::path& path, std::span<const std::string> overrides = {});

/// The scenario of `gpuvp run PROGRAM -- ARGS`: one tenant, "main", that works in the current folder.
Scenario program_scenario(const std::filesystem::path& program, std::span<const std::string> args,
                          std::span<const std::string> overrides = {});

}  // namespace gpuvp::platform
