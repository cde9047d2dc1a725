#pragma once

#include <string>
#include <string_view>

/// The ways in which Slurm writes what a job holds. What cannot be read is an InputError.
namespace gpuvp::platform::cluster {

/// Each amount is zero if it is not given.
struct SlurmResources {
  double nodes = 0;
  double cpus = 0;
  double memory_bytes = 0;
  double gpus = 0;  ///< or MIG slices
  double shards = 0;
  double mps_percent = 0;
  std::string gpu_types;  ///< separated by bars
  std::string mig;

  bool has_gpus() const { return gpus > 0 || shards > 0 || mps_percent > 0; }
};

/// Of AllocTRES and ReqTRES: "cpu=32,gres/gpu:a100=1,gres/gpu=1,mem=128G,node=1".
SlurmResources parse_tres(std::string_view text);
/// Of ReqGRES and AllocGRES, which Slurm had until 20.11: "gpu:v100:2,mps:50". They count `times` times.
SlurmResources parse_gres(std::string_view text, double times);

/// "12", or "1.50K" for 1536.
double parse_slurm_count(std::string_view text);
/// In bytes, of ReqMem: "128G" for the job, "4000Mc" for each CPU, or "4Gn" for each node.
double parse_requested_memory(std::string_view text, double cpus, double nodes);

/// The "3g.40gb" in a name such as "nvidia_a100_3g.40gb". Empty if there is none.
std::string_view mig_profile_in(std::string_view name);

}  // namespace gpuvp::platform::cluster
