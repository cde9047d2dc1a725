#pragma once

#include <atomic>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace gpuvp::platform::sweep {

/// Turns the NAME=VALUE of an --sbatch into sbatch's own option. Throws an InputError for one that a sweep cannot use.
std::string parse_sbatch_option(const std::string& option);

struct JobArray {
  std::string name;
  std::size_t size = 0;
  std::optional<std::size_t> most_at_once;
  std::filesystem::path script;
  std::vector<std::string> arguments;
};

/// One task of a job array, as the controller has it.
struct ArrayTask {
  std::string array_name;
  std::size_t index = 0;
  std::string id;      ///< "71_3"
  std::string state;   ///< "PENDING", "TIMEOUT"
  std::string reason;  ///< why it is pending

  bool has_ended() const;
};

/// Slurm's commands. None of them needs accounting. They throw an UnavailableError if the cluster does not answer, and
/// Interrupted once `*stop` is true.
class Slurm {
 public:
  Slurm(std::vector<std::string> sbatch_options, const std::atomic<bool>* stop)
      : sbatch_options_(std::move(sbatch_options)), stop_(stop) {}

  std::size_t largest_array() const;
  /// The job's id, or none if a limit on submitted jobs has no room for so many. Any other refusal is an InputError.
  std::optional<std::string> submit(const JobArray& array) const;
  /// The user's, of arrays with these names. The controller forgets a task some minutes after its end.
  std::vector<ArrayTask> tasks_of(const std::vector<std::string>& array_names) const;
  void cancel(const std::vector<std::string>& task_ids) const;

 private:
  std::string output_of(const std::vector<std::string>& words) const;

  std::vector<std::string> sbatch_options_;
  const std::atomic<bool>* stop_;
};

}  // namespace gpuvp::platform::sweep
